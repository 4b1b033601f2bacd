"""The passes over the lattice of one segment: every way to cut it into pieces.

Only operations that IEEE 754 rounds alike on every machine are used, in a fixed order. `exp` and
`log` are not among them, so a table stands for both.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from itertools import accumulate
from operator import mul, neg
from typing import NamedTuple

_MAX_COST = 8191
_ONE_COST = 0.9922179382602435  # exp(-1 / COSTS_PER_NAT)
_PROBABILITY = list(accumulate([_ONE_COST] * _MAX_COST, mul, initial=1.0))


def probability_of(cost: int) -> float:
    return _PROBABILITY[min(cost, _MAX_COST)]


def cost_of(probability: float) -> int:
    """Rounded up, so that the probabilities of a vocabulary never add up to more than 1."""
    return bisect_left(_PROBABILITY, -probability, hi=_MAX_COST, key=neg)


class Edge(NamedTuple):
    piece: str
    start: int
    end: int


Lattice = list[list[Edge]]
"""The edges that start at each position, longest first. There is always the single character."""


class PathCost(NamedTuple):
    """The lower is the better: by cost, and then by tokens."""

    cost: int = 0
    tokens: int = 0

    def plus(self, cost: int, tokens: int = 1) -> "PathCost":
        return PathCost(self.cost + cost, self.tokens + tokens)


def build(segment: str, pieces: Mapping[str, int], longest: int) -> Lattice:
    return [
        [
            Edge(segment[start:end], start, end)
            for end in range(min(start + longest, len(segment)), start, -1)
            if segment[start:end] in pieces
        ]
        for start in range(len(segment))
    ]


def expected_uses(
    lattice: Lattice, costs: Mapping[str, int], weight: int
) -> Iterator[tuple[str, int]]:
    """Forward-backward: each edge's share of `weight`, by the probability of its paths."""
    # From each position to the end: the least cost, and all paths' probability over that one's.
    least, mass = [0] * (len(lattice) + 1), [0.0] * len(lattice) + [1.0]

    def share(edge: Edge) -> float:
        extra = costs[edge.piece] + least[edge.end] - least[edge.start]
        return probability_of(extra) * mass[edge.end]

    for start, edges in reversed(list(enumerate(lattice))):
        least[start] = min(costs[edge.piece] + least[edge.end] for edge in edges)
        for edge in edges:
            mass[start] += share(edge)

    flow = [weight] + [0] * len(lattice)
    for start, edges in enumerate(lattice):
        for edge in edges:
            part = int(flow[start] / mass[start] * share(edge))
            flow[edge.end] += part
            yield edge.piece, part


def best_paths(lattice: Lattice, costs: Mapping[str, int]) -> tuple[list[PathCost], list[PathCost]]:
    """Viterbi both ways: the best path up to each position, and the best from there on."""
    before, after = {0: PathCost()}, [PathCost()] * (len(lattice) + 1)
    for start, edges in enumerate(lattice):
        for piece, _, end in edges:
            path = before[start].plus(costs[piece])
            before[end] = min(before.get(end, path), path)
    for start, edges in reversed(list(enumerate(lattice))):
        after[start] = min(after[end].plus(costs[piece]) for piece, _, end in edges)
    return [before[at] for at in range(len(after))], after


def detours(
    lattice: Lattice, costs: Mapping[str, int]
) -> tuple[PathCost, list[tuple[str, PathCost]]]:
    """The best path; and its pieces, but for characters, with the best path that avoids each."""
    before, after = best_paths(lattice, costs)

    def through(edge: Edge) -> PathCost:
        return before[edge.start].plus(costs[edge.piece]).plus(*after[edge.end])

    covering: list[list[Edge]] = [[] for _ in lattice]
    for edges in lattice:
        for edge in edges:
            for at in range(edge.start, edge.end):
                covering[at].append(edge)

    found, start = [], 0
    while start < len(lattice):
        token = min(lattice[start], key=through)
        if len(token.piece) > 1:
            # A path avoids a token exactly when another edge covers the token's first character.
            others = (edge for edge in covering[start] if edge != token)
            found.append((token.piece, min(map(through, others))))
        start = token.end
    return after[0], found


def gains(lattice: Lattice, seeds: Lattice) -> Iterator[tuple[str, int]]:
    """Each edge of `seeds` that would shorten the shortest path, with the tokens it would save."""
    before, after = best_paths(lattice, {edge.piece: 0 for edges in lattice for edge in edges})
    for edges in seeds:
        for piece, start, end in edges:
            if (saved := after[0].tokens - (before[start].tokens + 1 + after[end].tokens)) > 0:
                yield piece, saved
