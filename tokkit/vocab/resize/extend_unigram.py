"""Extends Unigram, by training new pieces beside the old ones, whose scores stay."""

from collections.abc import Mapping
from math import floor, inf

from tokkit.stages.characters import MARKER
from tokkit.stages.unigram import Unigram
from tokkit.training.unigram.rounds import learn_pieces
from tokkit.training.unigram.task import COSTS_PER_NAT, MAX_GIVEN_COST, UnigramTask
from tokkit.vocab.resize.counted_text import CountedText
from tokkit.vocab.resize.editing import with_pieces
from tokkit.vocab.resize.plan import Grown, Plan


def add_scored_pieces(plan: Plan) -> Grown:
    counted = plan.counted
    old = matchable_scores(counted)
    usable = {*old, *plan.characters}
    # Spaces alone are of no script, and would change the ids of any text.
    runs = {MARKER * n for n in range(2, UnigramTask.max_length + 1)} if plan.scripts else set()
    task = UnigramTask(
        size=plan.add - len(plan.characters),
        groups={char: group for char, group in plan.groups.items() if char in usable},
        reserved=(plan.reserved | runs) - old.keys(),
        given=as_costs(old),
    )
    learned = learn_pieces(counted.context, counted.spelled_words(), task).scores
    new = {piece: score for piece, score in learned.items() if piece not in old}
    # The lowest score sets that of unknown characters, so it must stay the lowest.
    lowest, scores = min(old.values(), default=-inf), dict(old)
    for piece in sorted(new, key=len):
        scores[piece] = max(new[piece], _just_above(max(lowest, _best_split(piece, scores))))
    spec = with_pieces(counted.spec, list(new), scores=[scores[piece] for piece in new])
    return spec, [()] * len(new)


def matchable_scores(counted: CountedText) -> dict[str, float]:
    """The score of each piece of a Unigram model that text can match."""
    model = counted.spec.model
    assert isinstance(model, Unigram)
    unmatched = model.unmatched | counted.spec.hidden_ids(frozenset())
    scores = model.edge_scores
    return {piece: scores[token] for piece, token in model.ids.items() if token not in unmatched}


def as_costs(scores: Mapping[str, float]) -> dict[str, int]:
    return {
        piece: round(min(max(-score * COSTS_PER_NAT, 0), MAX_GIVEN_COST))
        for piece, score in scores.items()
    }


def _best_split(piece: str, scores: Mapping[str, float]) -> float:
    """What the piece has to beat to be given for its own text. It is not in `scores` yet."""
    best = [0.0]
    for end in range(1, len(piece) + 1):
        best.append(max(best[start] + scores.get(piece[start:end], -inf) for start in range(end)))
    return best[-1]


def _just_above(score: float) -> float:
    """A multiple of 1/128, with room for the rounding of sums in single precision."""
    return score if score == -inf else (floor(score * COSTS_PER_NAT + 0.5) + 1) / COSTS_PER_NAT
