"""Between a list of merges and scored pieces.

Wherever BPE builds a piece, no merge has yet crossed its ends, so it is built just as it would
be alone: always from the same two halves. A list with that one merge for each piece therefore
equals scores in the same order, provided that the pieces the list cannot build stay unbuilt.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Container

from tokkit.errors import UnsupportedError
from tokkit.stages.base import Match
from tokkit.stages.bpe import MergeBpe
from tokkit.stages.merging import last_joins, merge_all
from tokkit.stages.sentencepiece.models import ScoredBpe

Pair = tuple[str, str]


def _halves(piece: str, rank: Callable[[str, str], float | None]) -> Pair | None:
    """What the merges make of `piece` alone, short of the last one, if that is two parts."""

    def join(left: Match, right: Match) -> tuple[float, int] | None:
        if right[2] - left[1] == len(piece):
            return None
        found = rank(piece[left[1] : left[2]], piece[right[1] : right[2]])
        return None if found is None else (found, 0)

    parts = merge_all([(0, at, at + 1) for at in range(len(piece))], join)
    return (piece[: parts[1][1]], piece[parts[1][1] :]) if len(parts) == 2 else None


def _splits(piece: str, pieces: Container[str]) -> list[Pair]:
    """The ways to cut `piece` into two that are pieces or single characters."""
    pairs = ((piece[:at], piece[at:]) for at in range(1, len(piece)))
    return [
        (a, b) for a, b in pairs if (a in pieces or len(a) == 1) and (b in pieces or len(b) == 1)
    ]


def scores_of_merges(model: MergeBpe, barred: Collection[int]) -> tuple[list[float], set[int]]:
    """Scores that merge as the list does, and the further ids that must never be built.

    `barred` are the ids that no text may give.
    """
    pieces = {piece for piece, id in model.ids.items() if id not in barred}
    ranks = {
        (left, right): rank
        for rank, (left, right) in enumerate(model.merges)
        if left in pieces and right in pieces and left + right in pieces
    }
    listed = defaultdict(list)
    for (left, right), rank in ranks.items():
        listed[left + right].append(rank)

    built: dict[int, int] = {}
    blocked: set[int] = set()
    for piece in pieces:
        own, splits = listed[piece], _splits(piece, pieces)
        if own and len(own) == len(splits) == max(own) - min(own) + 1 and not model.ignore_merges:
            built[model.ids[piece]] = own[0]  # whichever split it is, its place is the same
        elif len(piece) > 1:
            halves = _halves(piece, lambda left, right: ranks.get((left, right)))
            if halves in ranks:
                built[model.ids[piece]] = ranks[halves]
            elif model.ignore_merges:
                raise UnsupportedError(
                    f"sentencepiece cannot hold this tokenizer: it takes {piece!r} whole, though "
                    "no merge builds it (ignore_merges)."
                )
            elif halves:
                blocked.add(model.ids[piece])

    rest = sorted(model.ids[piece] for piece in pieces if model.ids[piece] not in built)
    scores = [0.0] * len(model.vocab)
    for place, id in enumerate([*sorted(built, key=built.__getitem__), *rest]):
        scores[id] = float(-place)
    return scores, blocked


def merges_of_scores(model: ScoredBpe) -> tuple[list[Pair], list[str]]:
    """The merge that builds each piece, best first, and the pieces that share a score."""
    barred = model.reserved | model.user_defined
    scores = {piece: model.scores[id] for piece, id in model.ids.items() if id not in barred}
    halves = last_joins(scores)
    merges: list[Pair] = []
    by_score = defaultdict(list)
    for piece in sorted(halves, key=lambda piece: (-scores[piece], len(piece))):
        if all(half in scores for half in halves[piece]):
            merges.append(halves[piece])
            by_score[scores[piece]].append(piece)
        elif not any(model.ids.get(half) in model.user_defined for half in halves[piece]):
            raise UnsupportedError(
                f"A merge list cannot build {piece!r}: one of its characters is not a piece."
            )
    return merges, [piece for tied in by_score.values() if len(tied) > 1 for piece in tied]
