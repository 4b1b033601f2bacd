"""The kernel's form of a pattern."""

from functools import lru_cache
from typing import Any

from tokkit.engine.native.python_stages import PythonStages
from tokkit.stages.pattern import Pattern
from tokkit.support.kernel import kernel
from tokkit.text.patterns.automaton import MATCHES, Cutting, NoAutomatonError


def literal_of(pattern: Pattern) -> str | None:
    """The text that `pattern` stands for, if it is plain text and not empty."""
    is_literal = type(pattern) is Pattern and pattern.dialect == "literal"
    return pattern.source if is_literal and pattern.source else None


def compile_finder(pattern: Pattern, python: PythonStages) -> Any:
    if literal := literal_of(pattern):
        return kernel.literal_finder(literal)
    tables = automaton_tables(pattern, MATCHES)
    if isinstance(tables, str):
        return python.finder(pattern, reason=tables)
    return kernel.automaton_finder(tables)


def automaton_tables(pattern: Pattern, cutting: Cutting) -> Any:
    """The kernel's `AutomatonTables`, or a string that says why there are none."""
    if type(pattern) is not Pattern:
        return "it is a subclass of Pattern"
    return _automaton_tables(pattern, cutting)


@lru_cache(maxsize=32)
def _automaton_tables(pattern: Pattern, cutting: Cutting) -> Any:
    from tokkit.text.patterns.compiler import compile_pattern

    try:
        made = compile_pattern(pattern.source, pattern.dialect, pattern.unicode, cutting)
    except NoAutomatonError as error:
        return str(error)
    return kernel.AutomatonTables(
        made.alphabet.starts,
        made.alphabet.symbols,
        made.backward,
        made.forward,
        (made.starting.start, made.starting.stop),
        (made.ending.start, made.ending.stop),
        _needed_bytes(pattern, cutting),
    )


def _needed_bytes(pattern: Pattern, cutting: Cutting) -> tuple[int, int]:
    """The first and last of a range of bytes. A text with none of them is one span."""
    from tokkit.text.patterns import tree
    from tokkit.text.patterns.parser import parse

    root = parse(pattern.source, pattern.dialect, pattern.unicode)
    sets = [node.ranges for node in tree.walk(root) if isinstance(node, tree.Chars) and node.ranges]
    if sets and False in cutting.kept and not tree.can_be_empty(root):
        first, last = min(spans[0][0] for spans in sets), max(spans[-1][1] for spans in sets)
        return chr(first).encode(errors="surrogatepass")[0], 0xFE if last >= 0x80 else last
    return 0, 0xFE
