"""The named ways in which tokenizers departs from a spec."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

from tokkit import Spec, Tokenizer
from tokkit.plugin import (
    BYTE_PIECES,
    SENTENCEPIECE_DIFFERENCES,
    ByteFallbackDecoder,
    ByteLevelDecoder,
    Difference,
    Metaspace,
    Mismatch,
    Unigram,
)
from tokkit_plugins.huggingface import quirks
from tokkit_plugins.huggingface.byte_guard import guard_for, needs_guard
from tokkit_plugins.huggingface.generations import NEW, OLD, Generation, may_drop_start


@dataclass(frozen=True, kw_only=True)
class _Known:
    name: str
    cause: str
    example: str
    aspect: Literal["ids", "offsets", "decoded"] = "ids"
    versions: tuple[str, ...] = ("0.23", "1.0")
    affects: Callable[[Spec, Generation], bool]
    is_at_play: Callable[[Mismatch], bool] = lambda mismatch: True
    corrupts_text: bool = False
    is_predictable: bool = True
    """Whether a mismatch is excused only if copying the quirks gives exactly the same answer."""

    def on(self, generation: Generation) -> Difference:
        return Difference(
            name=self.name,
            cause=self.cause,
            aspect=self.aspect,
            library=f"tokenizers {' and '.join(self.versions)}",
            example=self.example,
            corrupts_text=self.corrupts_text,
            explains=partial(self._explains, generation),
        )

    def _explains(self, generation: Generation, mismatch: Mismatch) -> bool:
        if mismatch.aspect != self.aspect or not self.is_at_play(mismatch):
            return False
        if not self.is_predictable:
            return True
        predict: Any = quirks.decoded if self.aspect == "decoded" else quirks.ids
        return bool(mismatch.expected != mismatch.actual == predict(mismatch, generation))


def _has_other_tables(spec: Spec, generation: Generation) -> bool:
    stages = (*spec.normalizers, *spec.splitters)
    return any(quirks.with_library_tables(stage, generation) != stage for stage in stages)


def _loses_score_bits(spec: Spec, generation: Generation) -> bool:
    scores = set(spec.model.scores) if isinstance(spec.model, Unigram) else ()
    return any(quirks.score_as_read(score, generation) != score for score in scores)


def _moves_first_word(spec: Spec, generation: Generation) -> bool:
    return any(
        may_drop_start(normalizer, splitter.marker)
        for splitter in spec.splitters
        if isinstance(splitter, Metaspace) and splitter.prepend == "first"
        for normalizer in spec.normalizers
    )


def _has_any(ids: Callable[[Spec], set[int]]) -> Callable[[Mismatch], bool]:
    return lambda mismatch: not ids(mismatch.spec).isdisjoint(mismatch.ids)


_KNOWN = (
    _Known(
        name="tokenizers-unicode-version",
        cause="The library's Unicode tables are of another version than the tokenizer's, "
        "so it normalizes or splits some rare characters otherwise.",
        example="\U0001f16c",
        affects=_has_other_tables,
        is_at_play=lambda mismatch: not mismatch.text.isascii(),
    ),
    _Known(
        name="tokenizers-typed-byte-piece",
        cause="Its Unigram takes a typed <0x41> for that byte. A Split cannot prevent it here, "
        "because other pieces hold parts of that spelling.",
        example="<0x41>",
        affects=lambda spec, _: needs_guard(spec.model) and guard_for(spec.model) is None,
    ),
    _Known(
        name="tokenizers-score-rounding",
        cause="It cannot read some Unigram scores to the last bit, so a tie between two "
        "segmentations may fall the other way.",
        example="aa",
        affects=_loses_score_bits,
    ),
    _Known(
        name="tokenizers-first-word",
        cause="It marks the first word even if a normalizer dropped the text before it.",
        example=" a",
        versions=(NEW.name,),
        affects=_moves_first_word,
    ),
    _Known(
        name="tokenizers-added-token-search",
        cause="0.23 and 1.0 differ on a token inside whitespace that rstrip took, and on what "
        "may stand beside a single_word token.",
        example="</s>  a",
        affects=lambda spec, generation: generation.adopt_search(spec) is not spec,
    ),
    _Known(
        name="tokenizers-affix-bytes",
        cause="Its byte fallback spells a character's prefix or suffix in bytes too, and counts "
        "them as text, so offsets run past the end of the word.",
        example="a\U00013000",
        aspect="offsets",
        versions=(OLD.name,),
        affects=lambda spec, _: quirks.has_affixed_bytes(spec),
        is_at_play=quirks.agrees_before_bytes,
        is_predictable=False,
    ),
    _Known(
        name="tokenizers-added-token-bytes",
        cause="It decodes an added token as if it were spelled in the byte alphabet, "
        "which corrupts letters such as đ and é.",
        example="đi",
        aspect="decoded",
        corrupts_text=True,
        affects=lambda spec, _: bool(quirks.misspelled_ids(spec)),
        is_at_play=_has_any(quirks.misspelled_ids),
    ),
    _Known(
        name="tokenizers-ignored-decoder",
        cause="It decodes a byte-level model's tokens as bytes, and runs no other decoder.",
        example=" a",
        aspect="decoded",
        versions=(NEW.name,),
        affects=lambda spec, _: spec.is_byte_level and spec.decoders != (ByteLevelDecoder(),),
    ),
    _Known(
        name="tokenizers-stray-byte",
        cause="One stray byte makes it replace every byte of that run with U+FFFD, "
        "valid characters included.",
        example="<0x41><0xEA><0xB0>",
        aspect="decoded",
        affects=lambda spec, _: ByteFallbackDecoder() in spec.decoders,
        is_at_play=lambda m: any(m.spec.pieces[token] in BYTE_PIECES for token in m.ids),
    ),
    _Known(
        name="tokenizers-unskipped-special",
        cause="It fails to skip a special token whose spelling the normalizer changes.",
        example="<S>",
        aspect="decoded",
        versions=(OLD.name,),
        affects=lambda spec, _: bool(quirks.unskipped_ids(spec)),
        is_at_play=_has_any(quirks.unskipped_ids),
    ),
)


def known_differences(generation: Generation) -> list[Difference]:
    own = [known.on(generation) for known in _KNOWN if generation.name in known.versions]
    return [*own, *SENTENCEPIECE_DIFFERENCES]


def differences_of(spec: Spec, generation: Generation) -> list[Difference]:
    """Those that can arise when `generation` runs `spec`."""
    return [
        known.on(generation)
        for known in _KNOWN
        if generation.name in known.versions and known.affects(spec, generation)
    ]


def with_newer_tables(spec: Spec, generation: Generation) -> list[Difference]:
    """What changes when `generation` opens a file that names the stages of 0.23."""

    def as_read(stages: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(generation.adopt(s) if OLD.adopt(s) == s else s for s in stages)

    read = replace(spec, normalizers=as_read(spec.normalizers), splitters=as_read(spec.splitters))
    if read == spec:
        return []
    tokenizer = Tokenizer(read)

    def explains(mismatch: Mismatch) -> bool:
        ids = tokenizer.encode(mismatch.text, allowed_special=mismatch.allowed_special)
        return bool(mismatch.actual == ids)

    return [replace(_KNOWN[0].on(generation), explains=explains)]
