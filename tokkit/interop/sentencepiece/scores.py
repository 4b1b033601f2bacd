"""When Unigram's two sets of rules give one answer."""

from tokkit.contracts.difference import Mismatch
from tokkit.errors import UnsupportedError
from tokkit.interop.sentencepiece import differences
from tokkit.interop.sentencepiece.differences import Found
from tokkit.stages.unigram import Unigram

_EXACT_STEP = 1 / 128  # sums of such steps are exact in float32 up to 131,072
_LARGEST_EXACT = 1000
_NEAR_TIE = 0.01


def unigram_differences(source: Unigram, target: Unigram) -> Found:
    """How the scores of two forms of one vocabulary can lead to other paths."""
    theirs = source if source.sentencepiece else target
    if source.unknown_score != target.unknown_score:
        # An unknown character competes only with a piece that holds it.
        usable = {piece for piece, id in theirs.ids.items() if id not in theirs.unmatched}
        user_defined = theirs.sentencepiece.user_defined if theirs.sentencepiece else ()
        learned = usable.difference(theirs.vocab[id] for id in user_defined)
        is_near = abs(source.unknown_score - target.unknown_score) < _NEAR_TIE
        if not is_near and not usable.issuperset("".join(learned)):
            raise UnsupportedError(
                "sentencepiece and tokenizers would score unknown characters differently, as the "
                "lowest score in this vocabulary belongs to a piece that only one of them counts."
            )
    scores = {*source.edge_scores, *target.edge_scores}
    if all(score % _EXACT_STEP == 0 and abs(score) <= _LARGEST_EXACT for score in scores):
        return []

    def is_near_tie(mismatch: Mismatch) -> bool:
        known = range(len(theirs.vocab))
        totals = [
            sum(theirs.edge_scores[id] for id in ids if id in known)
            for ids in (mismatch.expected, mismatch.actual)
        ]
        return abs(totals[0] - totals[1]) <= _NEAR_TIE * (1 + len(mismatch.expected) / 100)

    return [(differences.FLOAT32, is_near_tie)]
