"""Makes the two tables of an `Automaton`."""

from collections.abc import Callable, Hashable, Iterable
from functools import cache
from typing import NamedTuple, TypeVar

from tokkit.text.patterns.automaton import Automaton, Cutting, NoAutomatonError, Table
from tokkit.text.patterns.parser import parse
from tokkit.text.patterns.program import ACCEPT, Kind, Program

MAX_SYMBOLS = 256
MAX_STATES = 4096
# These two keep the time to compile, or to give up, to about a second.
MAX_CELLS = 500_000
MAX_SETTLED_STEPS = 1_500_000

State = TypeVar("State", bound=Hashable)


class _Rest(NamedTuple):
    """A backward state: the text from one character on."""

    reach: int
    """That of each READ step, in a byte each. See `Program.settle`."""
    first: int | None
    """The character, as far as look-behinds can tell it from others."""
    is_end: bool = False


class _Place(NamedTuple):
    """A forward state: where the character just read has left the walk."""

    step: int | None = None
    """The next step of the match under way."""
    before: int | None = None
    part: bool | None = None
    """What the character belongs to. None at the start of the text."""
    starts: bool = False
    ends: bool = False


def compile_pattern(pattern: str, dialect: str, unicode: int, cutting: Cutting) -> Automaton:
    """Raises `NoAutomatonError` for what tables cannot match, or would be too large for."""
    return _Compiler(Program(parse(pattern, dialect, unicode)), cutting).automaton()


class _Compiler:
    def __init__(self, program: Program, cutting: Cutting) -> None:
        if program.alphabet.size > MAX_SYMBOLS:
            raise NoAutomatonError(f"it tells apart more than {MAX_SYMBOLS} kinds of character")
        self.program, self.cutting = program, cutting
        self.settled: dict[tuple[int, int | None], tuple[bytes, list[int]]] = {}
        symbols = range(program.alphabet.size)
        self.readers = [
            sum(0xFF << 8 * at for at, step in program.reads.items() if symbol in step.symbols)
            for symbol in symbols
        ]
        # One symbol stands for all that look the same from behind, and None for those like none.
        behind = {step.symbols for step in program.steps if step.kind is Kind.BEHIND}
        alike: dict[frozenset[frozenset[int]], int | None] = {frozenset(): None}
        self.from_behind = [
            alike.setdefault(frozenset(members for members in behind if symbol in members), symbol)
            for symbol in symbols
        ]

    def automaton(self) -> Automaton:
        rests, backward = _explore(_Rest(0, None, is_end=True), self.rests_before)
        move = cache(self.move)

        @cache
        def row(step: int | None, before: int | None, part: bool | None) -> list[_Place]:
            return [move(*self.ways(step, before, rest), part, rest[1:]) for rest in rests]

        places, forward = _explore(_Place(), lambda at: row(at.step, at.before, at.part))
        # In this order, the states that start a span are one range, and so are those that end one.
        ranks = [2 * place.ends + (place.starts != place.ends) for place in places]
        order = sorted(range(len(places)), key=ranks.__getitem__)
        number = {old: new for new, old in enumerate(order)}
        plain = ranks.count(0)
        return Automaton(
            self.program.alphabet,
            backward,
            [[number[state] for state in forward[old]] for old in order],
            starting=range(plain, len(places) - ranks.count(3)),
            ending=range(plain + ranks.count(1), len(places)),
        )

    def settle(self, rest: _Rest, before: int | None) -> tuple[bytes, list[int]]:
        if (key := (rest.reach, before)) not in self.settled:
            size = len(self.program.steps)
            if len(self.settled) * size > MAX_SETTLED_STEPS:
                raise NoAutomatonError("it needs too many states")
            self.settled[key] = self.program.settle(rest.reach.to_bytes(size, "little"), before)
        return self.settled[key]

    def rests_before(self, rest: _Rest) -> list[_Rest]:
        """What `rest` becomes with each symbol put before it."""
        onward = {}
        for before in set(self.from_behind):
            reaches = self.settle(rest, before)[0]
            after_reading = bytes([reaches[step.then] for step in self.program.steps])
            onward[before] = int.from_bytes(after_reading, "little")
        return [
            _Rest(onward[first] & readers, first)
            for first, readers in zip(self.from_behind, self.readers, strict=True)
        ]

    def ways(self, step: int | None, before: int | None, rest: _Rest) -> tuple[int | None, bool]:
        """The READ or ACCEPT that comes next, if any, and whether it is in the match under way."""
        reaches, goals = self.settle(rest, before)
        if step is not None and reaches[step] and goals[step] != ACCEPT:
            return goals[step], True
        start = self.program.start
        return (goals[start] if reaches[start] else None), False

    def move(
        self, goal: int | None, goes_on: bool, part: bool | None, seen: tuple[int | None, bool]
    ) -> _Place:
        first, is_end = seen
        step = self.program.steps[goal].then if goal else None
        if goes_on:
            return _Place(step, first, True)
        kept, joined, keeps_empty = self.cutting
        # An empty match counts unless it touches the match before it.
        is_empty = goal == ACCEPT and not part
        new_part = step is not None
        is_cut = is_empty or (part, new_part) not in joined | {(False, False)}
        ends = (is_cut or is_end) and part in kept
        starts = is_cut and not is_end and new_part in kept
        if is_empty and keeps_empty:
            starts = ends = True
        return _Place(step, first, None if is_end else new_part, starts, ends)


def _explore(first: State, row: Callable[[State], Iterable[State]]) -> tuple[list[State], Table]:
    """All the states that `row` leads to from `first`, and the table of their numbers."""
    states, numbers, table = [first], {first: 0}, []
    for state in states:
        following = list(row(state))
        for new in dict.fromkeys(following):
            if new not in numbers:
                numbers[new] = len(states)
                states.append(new)
        if len(states) > MAX_STATES or len(states) * len(following) > MAX_CELLS:
            raise NoAutomatonError("it needs too many states")
        table.append([numbers[new] for new in following])
    return states, table
