"""Predicts tokenizers' answer where it is known to depart, so that nothing else is excused."""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby
from typing import Any

from tokkit import Spec, Tokenizer
from tokkit.plugin import (
    BYTE_PIECES,
    Aligned,
    ByteFallbackDecoder,
    ByteLevelDecoder,
    Digits,
    MergeBpe,
    Metaspace,
    Mismatch,
    Normalizer,
    Punctuation,
    SpellBytes,
    StripMarks,
    Unigram,
    spell_bytes,
    spelled_bytes,
    without_sentencepiece_stages,
)
from tokkit_plugins.huggingface.byte_guard import guard_for, needs_guard
from tokkit_plugins.huggingface.generations import (
    NEW,
    OLD,
    AnyStage,
    Generation,
    normalized,
    spelling,
)
from tokkit_plugins.huggingface.scores import misread, spell

_BYTE_OF_PIECE = {piece: byte for byte, piece in enumerate(BYTE_PIECES)}


def with_library_tables(stage: AnyStage, generation: Generation) -> AnyStage:
    is_spelled_out = isinstance(stage, Digits | Punctuation | StripMarks)
    return stage if is_spelled_out else generation.adopt(stage)


def score_as_read(score: float, generation: Generation) -> float:
    """1.0 prints each score again and reads that, so only the usual spelling counts there."""
    read = misread(spell(score))
    return misread(repr(read)) if generation is NEW else read


@dataclass(frozen=True)
class _KeepingStart(Normalizer):
    """Normalizers after which the text still counts as starting where it did."""

    kind = "keeping_start"
    normalizers: tuple[Normalizer, ...]

    def normalize(self, text: Aligned) -> Aligned:
        first = text.spans[:1]
        text = normalized(text, self.normalizers)
        return Aligned(text.text, [*first, *text.spans[1:]]) if text else text


@lru_cache(2)
def _as_run(original: Spec, generation: Generation) -> Tokenizer:
    spec, _ = without_sentencepiece_stages(original)
    spec = generation.adopt_search(spec)
    model: Any = spec.model
    if isinstance(model, Unigram):
        is_unguarded = needs_guard(model) and guard_for(model) is None
        model = replace(
            model,
            scores=tuple(score_as_read(score, generation) for score in model.scores),
            match_byte_pieces=model.match_byte_pieces or is_unguarded,
        )
    normalizers = tuple(with_library_tables(stage, generation) for stage in spec.normalizers)
    splitters = tuple(with_library_tables(stage, generation) for stage in spec.splitters)
    if generation is NEW and any(isinstance(stage, Metaspace) for stage in splitters):
        normalizers = (_KeepingStart(normalizers),)
    changed = replace(spec, model=model, normalizers=normalizers, splitters=splitters)
    if generation is NEW and spec.is_byte_level:
        changed = replace(changed, decoders=(ByteLevelDecoder(),))
    return Tokenizer(changed, backend="reference")


def ids(mismatch: Mismatch, generation: Generation) -> list[int]:
    return _as_run(mismatch.spec, generation).encode(
        mismatch.text,
        add_special_tokens=mismatch.add_special_tokens,
        allowed_special=mismatch.allowed_special,
    )


def has_affixed_bytes(spec: Spec) -> bool:
    model = spec.model
    return isinstance(model, MergeBpe) and model.byte_fallback and bool(model.prefix + model.suffix)


def agrees_before_bytes(mismatch: Mismatch) -> bool:
    """Whether the offsets agree up to the first byte piece. After it there is no rule to them."""
    pieces = [mismatch.spec.pieces[token] for token in mismatch.ids]
    first = next((at for at, piece in enumerate(pieces) if piece in _BYTE_OF_PIECE), len(pieces))
    return first < len(pieces) and list(mismatch.actual[:first]) == list(mismatch.expected[:first])


def misspelled_ids(spec: Spec) -> set[int]:
    """The added tokens that read as other text in the byte alphabet."""
    if ByteLevelDecoder() not in spec.decoders:
        return set()
    return {
        token.id
        for token in spec.added_tokens
        if token.special or token.content not in spec.model.ids
        if not (token.normalized and SpellBytes() in spec.normalizers)
        for text in [spelling(spec, token)]
        if spelled_bytes(text) not in (None, text.encode())
    }


def unskipped_ids(spec: Spec) -> set[int]:
    return {t.id for t in spec.added_tokens if t.special and spelling(spec, t) != t.content}


def decoded(mismatch: Mismatch, generation: Generation) -> str:
    spec = _as_run(mismatch.spec, generation).spec
    skipped = set(spec.special_tokens.values() if mismatch.skip_special_tokens else ())
    added = {token.id: spelling(spec, token) for token in spec.added_tokens}
    if generation is OLD:
        skipped -= unskipped_ids(spec)
    elif spec.is_byte_level:
        outside = (token for token in spec.added_tokens if token.content not in spec.model.ids)
        added = {token.id: spell_bytes(added[token.id].encode()) for token in outside}
    pieces: list[Any] = [added.get(t, spec.pieces[t]) for t in mismatch.ids if t not in skipped]
    for decoder in spec.decoders:
        if decoder == ByteFallbackDecoder():
            pieces = _without_broken_runs(pieces)
        pieces = decoder.decode(pieces)
    return "".join(pieces).encode("utf-8", "surrogateescape").decode("utf-8", "replace")


def _without_broken_runs(pieces: list[str]) -> list[str]:
    result = []
    for is_byte, group in groupby(pieces, _BYTE_OF_PIECE.__contains__):
        run = list(group)
        data = bytes(map(_BYTE_OF_PIECE.__getitem__, run)) if is_byte else b""
        is_valid = data.decode("utf-8", "replace").encode() == data
        result += run if is_valid else ["\ufffd"] * len(run)
    return result
