"""A compiled pattern: two tables, each walked once over the text. Twin: kernel/split/automaton.cpp.

The first walk goes from right to left. Its state at a character sums up all that the pattern could
want to know of the text from there on: which of its ways would match. The second goes from left to
right, reads those states, and takes the preferred way among those that match. It never has to turn
back or start again, so the time is linear whatever the pattern looks ahead for.
"""

from typing import NamedTuple

from tokkit.support.frozen import frozen
from tokkit.text.patterns.alphabet import Alphabet

Table = list[list[int]]
"""The next state, as `table[state][input]`. A walk begins in state 0."""


class NoAutomatonError(Exception):
    """The pattern is sound, but cannot be made into tables. The message says why."""


class Cutting(NamedTuple):
    """Which spans to make of a text's parts. A part is a match (True) or a gap between (False)."""

    kept: frozenset[bool]
    joined: frozenset[tuple[bool, bool]] = frozenset()
    """The neighbours that share a span."""
    keeps_empty: bool = False


MATCHES = Cutting(frozenset([True]), keeps_empty=True)


@frozen
class Automaton:
    alphabet: Alphabet
    backward: Table
    """Its inputs are symbols. State 0 stands for the end of the text, and for nothing else."""
    forward: Table
    """Its inputs are the states of `backward`."""
    starting: range
    """The states of `forward` in which a span starts, before the character that led to them."""
    ending: range

    def spans(self, text: str) -> list[tuple[int, int]]:
        ahead = [0]
        for char in reversed(text):
            ahead.append(self.backward[ahead[-1]][self.alphabet[ord(char)]])
        starts, ends, state = [], [], 0
        for at, rest in enumerate(reversed(ahead)):
            state = self.forward[state][rest]
            if state in self.starting:
                starts.append(at)
            if state in self.ending:
                ends.append(at)
        return list(zip(starts, ends, strict=True))
