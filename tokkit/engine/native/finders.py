"""The kernel's form of a pattern."""

import sys
from typing import Any

from tokkit.engine.native.python_stages import PythonStages
from tokkit.stages.pattern import Pattern
from tokkit.support.kernel import kernel


def literal_of(pattern: Pattern) -> str | None:
    """The text that `pattern` stands for, if it is plain text and not empty."""
    is_literal = type(pattern) is Pattern and pattern.dialect == "literal"
    return pattern.source if is_literal and pattern.source else None


def compile_finder(pattern: Pattern, python: PythonStages) -> Any:
    if literal := literal_of(pattern):
        return kernel.literal_finder(literal)
    if type(pattern) is Pattern and pattern.dialect != "literal":
        from tokkit.text.patterns.parser import parse
        from tokkit.text.patterns.tree import Chars, Repeat

        match parse(pattern.source, pattern.dialect, pattern.unicode):
            case Chars(ranges):
                return kernel.run_finder(ranges, 1, 1)
            case Repeat(Chars(ranges), low, high, lazy=False) if low:
                return kernel.run_finder(ranges, low, high or sys.maxsize)
    return python.finder(pattern)
