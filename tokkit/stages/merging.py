"""The loop that every kind of BPE shares."""

from collections.abc import Callable
from heapq import heapify, heappop, heappush

from tokkit.stages.base import Match

Join = Callable[[Match, Match], tuple[float, int] | None]
"""For two neighbours: the rank of their merge and the id that it gives, or None."""


def merge_all(symbols: list[Match], join: Join) -> list[Match]:
    """Join neighbours until none can be: lowest rank first, leftmost on a tie. O(n log n)."""
    live: dict[int, Match] = dict(enumerate(symbols))
    following = list(range(1, len(symbols) + 1))
    preceding = list(range(-1, len(symbols)))

    def candidate(at: int) -> list[tuple[float, int, int, Match, Match]]:
        if at not in live or following[at] not in live:
            return []
        left, right = live[at], live[following[at]]
        rule = join(left, right)
        return [] if rule is None else [(rule[0], at, rule[1], left, right)]

    queue = [entry for at in live for entry in candidate(at)]
    heapify(queue)
    while queue:
        _, at, merged, left, right = heappop(queue)
        if live.get(at) != left or live.get(following[at]) != right:
            continue  # one of the two has been merged since
        live[at] = merged, left[1], right[2]
        del live[following[at]]
        following[at] = following[following[at]]
        preceding[following[at]] = at
        for entry in candidate(preceding[at]) + candidate(at):
            heappush(queue, entry)
    return list(live.values())
