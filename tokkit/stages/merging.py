"""The loop that every kind of BPE shares."""

from collections.abc import Callable, Mapping
from heapq import heapify, heappop, heappush
from math import inf

from tokkit.stages.base import Match, OnMerge

Join = Callable[[Match, Match], tuple[float, int] | None]
"""For two neighbours: the rank of their merge and the id that it gives, or None."""

_SHORT_PIECE = 64


def merge_all(symbols: list[Match], join: Join, on_merge: OnMerge | None = None) -> list[Match]:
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
        rank, at, merged, left, right = heappop(queue)
        if live.get(at) != left or live.get(following[at]) != right:
            continue  # one of the two has been merged since
        live[at] = merged, left[1], right[2]
        del live[following[at]]
        following[at] = following[following[at]]
        preceding[following[at]] = at
        if on_merge:
            on_merge(rank, left, right, live.values())
        for entry in candidate(preceding[at]) + candidate(at):
            heappush(queue, entry)
    return list(live.values())


def last_joins(scores: Mapping[str, float]) -> dict[str, tuple[str, str]]:
    """The two halves from which each piece is made, when the best concatenation is joined first.

    What is joined within a piece does not depend on the text around it, so each piece is only ever
    made in one way: as when it is encoded alone. Pieces that are never made are left out.
    """
    halves = {}
    for piece in scores:
        if (middle := _last_join(piece, scores)) is not None:
            halves[piece] = piece[:middle], piece[middle:]
    return halves


def _last_join(piece: str, scores: Mapping[str, float]) -> int | None:
    if len(piece) > _SHORT_PIECE:
        return _last_join_by_heap(piece, scores)
    # Quadratic, but on text as short as a piece several times quicker than `merge_all`.
    parts = list(piece)
    joined = [scores.get(piece[at : at + 2], -inf) for at in range(len(piece) - 1)]
    while len(joined) > 1 and (best := max(joined)) > -inf:
        at = joined.index(best)
        parts[at] += parts.pop(at + 1)
        del joined[at]
        if at:
            joined[at - 1] = scores.get(parts[at - 1] + parts[at], -inf)
        if at < len(joined):
            joined[at] = scores.get(parts[at] + parts[at + 1], -inf)
    return len(parts[0]) if len(parts) == 2 else None


def _last_join_by_heap(piece: str, scores: Mapping[str, float]) -> int | None:
    def join(left: Match, right: Match) -> tuple[float, int] | None:
        score = scores.get(piece[left[1] : right[2]])
        return None if score is None or right[2] - left[1] == len(piece) else (-score, 0)

    parts = merge_all([(0, at, at + 1) for at in range(len(piece))], join)
    return parts[0][2] if len(parts) == 2 else None
