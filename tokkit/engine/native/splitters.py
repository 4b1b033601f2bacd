"""The kernel's form of each splitter."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import Any

from tokkit.engine.native.finders import compile_finder
from tokkit.engine.native.python_stages import PythonStages
from tokkit.stages import splitters as core
from tokkit.stages.base import Splitter
from tokkit.stages.characters import MARKER, WHITESPACE, punctuation_ranges
from tokkit.stages.pattern import Pattern
from tokkit.stages.space_runs import cuts_before_space_runs
from tokkit.support.kernel import kernel
from tokkit.text import unicode
from tokkit.text.unicode import sets
from tokkit.text.unicode.sets import Ranges

_MAX_FUSED = 4
_SCANNED = ("gpt2", "cl100k", "o200k", "llama3", "qwen2")

# Bit 2 * previous + next says whether two parts stay together, where 1 is a delimiter.
_JOINS = {
    "isolated": 0b0000,
    "removed": 0b0000,
    "merged_with_previous": 0b0010,
    "merged_with_next": 0b0100,
    "contiguous": 0b1001,
}


@dataclass(frozen=True)
class _Delimiters:
    """A rule that cuts at single characters, so that several can share one pass."""

    chars: Ranges
    behavior: str

    def joins(self, previous: int, following: int) -> bool:
        return bool((_JOINS[self.behavior] | 1) >> (2 * previous + following) & 1)


def compile_splitters(stages: Sequence[Splitter], python: PythonStages) -> list[Any]:
    compiled: list[Any] = []
    for are_simple, run in groupby(stages, lambda stage: type(stage) in _DELIMITERS):
        if not are_simple:
            compiled += _compile_each(list(run), python)
            continue
        rules = [rule for stage in run for rule in _DELIMITERS[type(stage)](stage)]
        compiled += [_fuse(rules[at : at + _MAX_FUSED]) for at in range(0, len(rules), _MAX_FUSED)]
    return compiled


def only_cuts(stage: Splitter) -> bool:
    """Whether the stage's words are surely plain parts of its text."""
    return type(stage) in (*_DELIMITERS, core.Split, core.FixedLength)


def _compile_each(stages: list[Splitter], python: PythonStages) -> Iterator[Any]:
    while stages:
        stage = stages.pop(0)
        runs_follow = any(map(cuts_before_space_runs, stages[:1]))
        if (
            runs_follow
            and type(stage) is core.Metaspace
            and stage.marker == MARKER
            and not stage.cut
        ):
            del stages[0]  # one pass does both, with no regex
            yield kernel.metaspace(MARKER, stage.prepend, True, True)
        else:
            yield _compile(stage, python)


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
    drops = stage.behavior == "removed"
    # The matches of a known pattern cover the text, so there is nothing between them to drop.
    keeps_matches = stage.behavior == "isolated" or (drops and stage.invert)
    if (
        keeps_matches
        and type(stage.pattern) is Pattern
        and (name := stage.pattern.name) in _SCANNED
    ):
        return _scanner(name, stage.pattern.unicode)
    finder = compile_finder(stage.pattern, python)
    return kernel.split(finder, _JOINS[stage.behavior], drops, stage.invert)


@cache
def _scanner(name: str, version: int) -> Any:
    classes = [["L"], ["N"], ["White_Space"]]
    if name == "o200k":
        classes += [["Lu", "Lt", "Lm", "Lo", "M"], ["Ll", "Lm", "Lo", "M"]]
    members = [
        [span for part in parts for span in unicode.ranges(part, version)] for parts in classes
    ]
    return kernel.scanner(name, members)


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
