"""The kernel's form of each splitter."""

import sys
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Any

from tokkit.engine.native.finders import automaton_tables, compile_finder, literal_of
from tokkit.engine.native.python_stages import PythonStages
from tokkit.engine.native.scanners import leading_scanner
from tokkit.stages import splitters as core
from tokkit.stages.base import Splitter
from tokkit.stages.characters import MARKER, WHITESPACE, punctuation_ranges
from tokkit.stages.space_runs import cuts_before_space_runs
from tokkit.support.frozen import frozen
from tokkit.support.kernel import kernel
from tokkit.text import unicode
from tokkit.text.patterns.automaton import Cutting
from tokkit.text.unicode import sets
from tokkit.text.unicode.sets import Ranges

_MAX_FUSED = 4

# Bit 2 * previous + next says whether two parts stay together, where 1 is a delimiter.
_JOINS = {
    "isolated": 0b0000,
    "removed": 0b0000,
    "merged_with_previous": 0b0010,
    "merged_with_next": 0b0100,
    "contiguous": 0b1001,
}


@frozen
class _Delimiters:
    """A rule that cuts at single characters, so that several can share one pass."""

    chars: Ranges
    behavior: str

    def joins(self, previous: int, following: int) -> bool:
        return bool((_JOINS[self.behavior] | 1) >> (2 * previous + following) & 1)


def compile_splitters(stages: Sequence[Splitter], python: PythonStages) -> list[Any]:
    compiled: list[Any] = []
    while stages:
        if simple := list(takewhile(lambda stage: type(stage) in _DELIMITERS, stages)):
            rules = [rule for stage in simple for rule in _DELIMITERS[type(stage)](stage)]
            compiled += [
                _fuse(rules[at : at + _MAX_FUSED]) for at in range(0, len(rules), _MAX_FUSED)
            ]
            count = len(simple)
        else:
            fused = leading_scanner(stages) or _leading_space_runs(stages)
            splitter, count = fused or (_compile(stages[0], python), 1)
            compiled.append(splitter)
        stages = stages[count:]
    return compiled


def only_cuts(stage: Splitter) -> bool:
    """Whether the stage's words are surely plain parts of its text."""
    return type(stage) in (*_DELIMITERS, core.Split, core.FixedLength)


def _leading_space_runs(stages: Sequence[Splitter]) -> tuple[Any, int] | None:
    """One pass that both marks spaces and cuts before their runs, and how many stages that is."""
    first = stages[0]
    if type(first) is not core.Metaspace or first.marker != MARKER or first.cut:
        return None
    if not any(map(cuts_before_space_runs, stages[1:2])):
        return None
    return kernel.metaspace(MARKER, first.prepend, True, True), 2


def _compile(stage: Splitter, python: PythonStages) -> Any:
    if type(stage) is core.Split:
        return _split(stage, python)
    if type(stage) is core.Metaspace:
        return kernel.metaspace(stage.marker, stage.prepend, stage.cut, False)
    if type(stage) is core.PrefixSpace:
        return kernel.metaspace(" ", "always", False, False)
    if type(stage) is core.FixedLength:
        return kernel.fixed_length(min(stage.length, sys.maxsize))
    if type(stage) is core.ByteLevel:
        return kernel.byte_level()
    return python.splitter(stage)


def _split(stage: core.Split, python: PythonStages) -> Any:
    joins, drops = _JOINS[stage.behavior], stage.behavior == "removed"
    if not literal_of(stage.pattern):
        # A part is a match or a gap. `invert` says which of them is the delimiter.
        parts = {is_match: is_match != stage.invert for is_match in (False, True)}
        cutting = Cutting(
            frozenset(part for part, is_delimiter in parts.items() if not (drops and is_delimiter)),
            frozenset(
                (a, b) for a in parts for b in parts if joins >> (2 * parts[a] + parts[b]) & 1
            ),
        )
        if not isinstance(tables := automaton_tables(stage.pattern, cutting), str):
            return kernel.automaton_splitter(tables)
    return kernel.split(compile_finder(stage.pattern, python), joins, drops, stage.invert)


def _fuse(rules: Sequence[_Delimiters]) -> Any:
    """One splitter, in which bit i of a character's class says that it is rule i's delimiter."""
    classes = range(1 << len(rules))
    removed = sum(1 << bit for bit, rule in enumerate(rules) if rule.behavior == "removed")

    def joins(previous: int, following: int) -> bool:
        return all(
            rule.joins(previous >> bit & 1, following >> bit & 1) for bit, rule in enumerate(rules)
        )

    return kernel.class_splitter(
        [rule.chars for rule in rules],
        sum(1 << kind for kind in classes if kind & removed),
        [sum(joins(previous, kind) << kind for kind in classes) for previous in classes],
    )


_WHITESPACE = _Delimiters(sets.of_points(map(ord, WHITESPACE)), "removed")

_DELIMITERS: dict[type, Callable[[Any], list[_Delimiters]]] = {
    core.Whitespace: lambda _: [_WHITESPACE],
    core.WordRuns: lambda stage: [
        _WHITESPACE,
        _Delimiters(unicode.ranges("Word", stage.unicode), "contiguous"),
    ],
    core.Punctuation: lambda stage: [
        _Delimiters(punctuation_ranges(stage.unicode), stage.behavior)
    ],
    core.Digits: lambda stage: [
        _Delimiters(
            unicode.ranges("N", stage.unicode), "isolated" if stage.individual else "contiguous"
        )
    ],
}
