"""The kernel's form of each model, for one set of hidden ids."""

import sys
from collections.abc import Callable
from typing import Any

from tokkit.stages.base import Model, Word
from tokkit.stages.bpe import MergeBpe, RankBpe
from tokkit.stages.byte_pieces import BYTE_PIECES
from tokkit.stages.lookup import Lookup
from tokkit.stages.sentencepiece.models import ScoredBpe, SentencePieceLookup, SentencePieceModel
from tokkit.stages.unigram import Unigram
from tokkit.stages.wordpiece import WordPiece
from tokkit.support.frozen import frozen
from tokkit.support.kernel import kernel


@frozen
class _Setting:
    pieces: Any
    hidden: frozenset[int]
    spelled: bool
    phrases: bool

    def without(self, *others: frozenset[int]) -> tuple[Any, list[int]]:
        """The pieces, and the ids among them that no text may match."""
        return self.pieces, list(self.hidden.union(*others))


def compile_model(
    model: Model, hidden: frozenset[int], *, spelled: bool, phrases: bool = False
) -> Any:
    """The kernel's model, or None if it has none.

    `spelled`: it is given raw bytes to spell. `phrases`: its words tend to have spaces in them.
    """
    build = _BUILDERS.get(type(model))  # by exact type, since a subclass may change the rules
    return build and build(model, _Setting(kernel.pieces(model.vocab), hidden, spelled, phrases))


def id_or_none(token: int | None) -> int:
    """An optional id, as the kernel takes it."""
    return kernel.NO_ID if token is None else token


def _id(model: Model, piece: str | None) -> int:
    return id_or_none(None if piece is None else model.ids.get(piece))


def _fallback(model: MergeBpe | Unigram | SentencePieceModel) -> Any:
    byte_ids = [_id(model, piece) for piece in BYTE_PIECES] if model.byte_fallback else []
    return kernel.Fallback(id_or_none(model.unknown_id), byte_ids)


def _merge_bpe(model: MergeBpe, setting: _Setting) -> Any:
    if len(model.merges) > kernel.MAX_RANKS:
        return None
    return kernel.merge_bpe(
        *setting.without(),
        merges=model.kernel_merges,
        fallback=_fallback(model),
        fuse_unknown=model.fuse_unknown,
        ignore_merges=model.ignore_merges,
        prefix=model.prefix,
        suffix=model.suffix,
        end_of_word=_id(model, model.suffix if model.separate_suffix else None),
        spelled=setting.spelled,
        phrases=setting.phrases,
    )


def _rank_bpe(model: RankBpe, setting: _Setting) -> Any:
    hides_a_character = any(len(model.vocab[token] or "") == 1 for token in setting.hidden)
    if hides_a_character or len(model.vocab) > kernel.MAX_RANKS:
        return None
    return kernel.rank_bpe(*setting.without(), setting.spelled, setting.phrases)


def _wordpiece(model: WordPiece, setting: _Setting) -> Any:
    longest = min(max(model.max_word_length, 0), sys.maxsize)
    unknown = _id(model, model.unknown)
    return kernel.wordpiece(*setting.without(), unknown, model.prefix, longest)


def _lookup(model: Lookup, setting: _Setting) -> Any:
    return kernel.lookup(*setting.without(), _id(model, model.unknown))


def _unigram(model: Unigram, setting: _Setting) -> Any:
    return kernel.unigram(
        *setting.without(model.unmatched),
        model.edge_scores,
        model.unknown_score,
        _fallback(model),
        model.byte_fallback and not model.match_byte_pieces,
        model.sentencepiece is not None,
    )


def _user_symbols(model: SentencePieceModel, setting: _Setting) -> list[tuple[str, int]]:
    return [
        (model.vocab[token] or "", id_or_none(None if token in setting.hidden else token))
        for token in model.user_defined
    ]


def _scored_bpe(model: ScoredBpe, setting: _Setting) -> Any:
    def parts(piece: str) -> list[tuple[int, int]]:
        # A piece is always made in the same way, whatever text surrounds it.
        path = model.path(Word(piece, setting.hidden))
        return [(id_or_none(token), len(piece[start:end].encode())) for token, start, end in path]

    if len(model.vocab) > kernel.MAX_RANKS:
        return None
    return kernel.scored_bpe(
        *setting.without(model.reserved),
        model.scores,
        _user_symbols(model, setting),
        {token: parts(model.vocab[token] or "") for token in model.unused},
        _fallback(model),
        setting.spelled,
    )


def _sentencepiece_lookup(model: SentencePieceLookup, setting: _Setting) -> Any:
    return kernel.sentencepiece_lookup(
        *setting.without(model.reserved, model.unused),
        model.unit == "word",
        _user_symbols(model, setting),
        _fallback(model),
    )


_BUILDERS: dict[type, Callable[[Any, _Setting], Any]] = {
    MergeBpe: _merge_bpe,
    RankBpe: _rank_bpe,
    WordPiece: _wordpiece,
    Lookup: _lookup,
    Unigram: _unigram,
    ScoredBpe: _scored_bpe,
    SentencePieceLookup: _sentencepiece_lookup,
}
