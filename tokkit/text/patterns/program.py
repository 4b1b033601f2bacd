"""A pattern as a graph of steps, with its repeats written out. compiler.py makes tables of it."""

from enum import Enum, auto
from graphlib import TopologicalSorter
from typing import NamedTuple

from tokkit.text.patterns import tree
from tokkit.text.patterns.alphabet import Alphabet
from tokkit.text.patterns.automaton import NoAutomatonError

MAX_STEPS = 4000
ACCEPT = 0
"""The step at which the pattern, or the body of a lookahead, has matched."""


class Kind(Enum):
    ACCEPT = auto()
    READ = auto()  # one character of `symbols`
    FORK = auto()  # `then` if that way matches, else `other`
    ENTER = auto()  # an atomic group
    LEAVE = auto()
    AHEAD = auto()  # `other` must match here
    BEHIND = auto()  # the character before must be one of `symbols`


class Step(NamedTuple):
    kind: Kind
    then: int = ACCEPT
    other: int = ACCEPT
    symbols: frozenset[int] = frozenset()
    negated: bool = False


class Program:
    def __init__(self, root: tree.Node) -> None:
        nodes = list(tree.walk(root))
        if any(isinstance(node, tree.Backreference) for node in nodes):
            raise NoAutomatonError("it has a backreference")
        self.alphabet = Alphabet(node.ranges for node in nodes if isinstance(node, tree.Chars))
        self.steps = [Step(Kind.ACCEPT)]
        self.start = self._add_node(root, ACCEPT)
        self.reads = {at: step for at, step in enumerate(self.steps) if step.kind is Kind.READ}
        needs = {
            at: (step.then, step.other)
            for at, step in enumerate(self.steps)
            if at != ACCEPT and at not in self.reads
        }
        order = TopologicalSorter(needs).static_order()
        self._others = [(at, self.steps[at]) for at in order if at in needs]

    def settle(self, reach: bytes, before: int | None) -> tuple[bytes, list[int]]:
        """Each step's reach at one place in a text, and the READ or ACCEPT that it goes on to.

        A step's *reach* counts the groups that a backtracking engine would get out of from there:
        the atomic groups around the step, and then the pattern. So 0 means "try another way".
        `reach` has that of each READ step, and `before` is the symbol before the place.
        """
        reaches, goals = bytearray(reach), list(range(len(reach)))
        reaches[ACCEPT] = 1
        for at, (kind, then, other, symbols, negated) in self._others:
            if kind is Kind.FORK and not reaches[then]:
                then = other
            found, goals[at] = reaches[then], goals[then]
            if kind is Kind.ENTER:
                found = max(found - 1, 0)
            elif kind is Kind.LEAVE:
                found += 1
            elif kind is not Kind.FORK:
                is_there = bool(reaches[other]) if kind is Kind.AHEAD else before in symbols
                found = 0 if is_there == negated else found
            reaches[at] = found
        return bytes(reaches), goals

    def _add(self, step: Step) -> int:
        if len(self.steps) == MAX_STEPS:
            raise NoAutomatonError(f"its repeats unroll to more than {MAX_STEPS:,} steps")
        self.steps.append(step)
        return len(self.steps) - 1

    def _add_node(self, node: tree.Node, then: int) -> int:
        """Add the steps that match `node` and go on to `then`. Returns the first."""
        match node:
            case tree.Chars():
                return self._add(Step(Kind.READ, then, symbols=self._symbols(node)))
            case tree.Sequence(parts):
                for part in reversed(parts):
                    then = self._add_node(part, then)
                return then
            case tree.Choice(parts):
                first = self._add_node(parts[-1], then)
                for part in reversed(parts[:-1]):
                    first = self._add(Step(Kind.FORK, self._add_node(part, then), first))
                return first
            case tree.Repeat():
                return self._add_repeat(node, then)
            case tree.Atomic(body):
                leave = self._add(Step(Kind.LEAVE, then))
                return self._add(Step(Kind.ENTER, self._add_node(body, leave)))
            case tree.Look(body, behind=False, negated=negated):
                ahead = self._add_node(body, ACCEPT)
                return self._add(Step(Kind.AHEAD, then, ahead, negated=negated))
            case tree.Look(tree.Chars() as chars, negated=negated):
                symbols = self._symbols(chars)
                return self._add(Step(Kind.BEHIND, then, symbols=symbols, negated=negated))
            case tree.Look(body, negated=negated):
                return self._add_node(tree.Look(_as_assertions(body), negated=negated), then)
        raise AssertionError(node)

    def _add_repeat(self, node: tree.Repeat, then: int) -> int:
        def fork(again: int) -> Step:
            return Step(Kind.FORK, then, again) if node.lazy else Step(Kind.FORK, again, then)

        first = then
        if node.high != node.low and node.high != 1 and tree.can_be_empty(node.body):
            raise NoAutomatonError("it repeats something that can match nothing")
        if node.high is None:
            loop = self._add(Step(Kind.FORK))
            body = self._add_node(node.body, loop)
            self.steps[loop] = fork(body)
            first = body if node.low else loop
        else:
            for _ in range(node.high - node.low):
                first = self._add(fork(self._add_node(node.body, first)))
        for _ in range(node.low - (node.high is None)):
            first = self._add_node(node.body, first)
        return first

    def _symbols(self, node: tree.Chars) -> frozenset[int]:
        return self.alphabet.symbols_of[node.ranges]


def _as_assertions(behind: tree.Node) -> tree.Node:
    r"""A look-behind's body, such as `^|\s`, as tests that read nothing: `^|(?<=\s)`."""
    if isinstance(behind, tree.Chars):
        return tree.Look(behind, behind=True)
    if isinstance(behind, tree.Choice):
        return tree.choice(map(_as_assertions, behind.parts))
    if not _reads_nothing(behind):
        raise NoAutomatonError("it looks behind at other than one character or an anchor")
    return behind


def _reads_nothing(node: tree.Node) -> bool:
    if isinstance(node, tree.Chars | tree.Look):
        return isinstance(node, tree.Look)
    return all(map(_reads_nothing, tree.children(node)))
