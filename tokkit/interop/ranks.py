"""Turns ranks into merges and back, without changing the ids of any text.

Both rest on one fact. Merges inside a stretch of a word happen in the same order whatever lies
around it, until one crosses its edge. So two tokens can only ever be neighbours if encoding
their concatenation alone passes through them, and each token is always made from the same pair.
"""

from collections.abc import Collection

from tokkit.errors import UnsupportedError
from tokkit.stages.base import Model
from tokkit.stages.bpe import MergeBpe, RankBpe
from tokkit.stages.byte_pieces import spelled_bytes
from tokkit.stages.merging import last_joins
from tokkit.stages.pattern import Pattern


def merges_from_ranks(model: RankBpe) -> MergeBpe:
    """The merges that give the same ids. `ignore_merges` is on only if a token needs it."""
    pairs = _pairs(model)
    merges = tuple(filter(None, pairs.values()))
    return MergeBpe(model.vocab, merges, ignore_merges=len(merges) < len(pairs))


def ranks_from_merges(
    model: MergeBpe, *, without: Collection[int] = (), split: Pattern | None = None
) -> RankBpe:
    """The ranks that give the same ids, or `UnsupportedError` with the token that prevents it.

    `without` are ids that the model never gives, and `split` is what cuts its words.
    """
    if model.prefix or model.suffix:
        raise UnsupportedError("ranks cannot mark the start or the end of a word")
    ranks = RankBpe(without_ids(model, without))
    previous_rank, previous_piece = -1, ""
    for piece, pair in _pairs(ranks).items():
        if pair is None:
            if not model.ignore_merges and can_be_word(piece, split):
                raise UnsupportedError(
                    f"ranks make one token of the word {piece!r}, which the merges may not"
                )
            continue
        rule = model.rules.get((model.ids[pair[0]], model.ids[pair[1]]))
        if rule is None:
            raise UnsupportedError(
                f"ranks would join {pair[0]!r} and {pair[1]!r}, and there is no such merge"
            )
        if rule[0] < previous_rank:
            raise UnsupportedError(
                f"an id is also a rank, yet {piece!r} is merged before {previous_piece!r} "
                "and has the higher id"
            )
        previous_rank, previous_piece = rule[0], piece
    return ranks


def can_be_word(piece: str, split: Pattern | None) -> bool:
    """Whether a byte-level piece may be a whole word of some text. When in doubt, it may."""
    try:
        text = (spelled_bytes(piece) or b"").decode()
    except UnicodeDecodeError:
        return False
    # A known pattern matches each of its words alone too, which is not so of every regex.
    return bool(text) and (not split or not split.name or len(split.find_all(text)) == 1)


def without_ids(model: Model, ids: Collection[int]) -> tuple[str | None, ...]:
    return tuple(None if token in ids else piece for token, piece in enumerate(model.vocab))


def _pairs(model: RankBpe) -> dict[str, tuple[str, str] | None]:
    """In order of rank: the pair that makes each longer token, or None if merging never does."""
    joins = last_joins({piece: -rank for piece, rank in model.ids.items()})
    usable = {piece: pair for piece, pair in joins.items() if all(p in model.ids for p in pair)}
    return {piece: usable.get(piece) for piece in model.ids if len(piece) > 1}
