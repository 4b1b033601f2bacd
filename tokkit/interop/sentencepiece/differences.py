"""The ways in which sentencepiece's stages and tokenizers' stages part."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache, partial
from itertools import groupby
from typing import Any

from tokkit.contracts.difference import Aspect, Difference, Mismatch
from tokkit.engine.decoding import Detokenizer
from tokkit.engine.encoding import Encoder
from tokkit.spec import Spec
from tokkit.support.caching import cached_property

Trigger = Callable[[Mismatch], bool]
Found = list[tuple[Difference, Trigger]]
"""Differences, each with the test for an input that has its cause."""


def _known(name: str, aspect: Aspect, example: str, cause: str) -> Difference:
    return Difference(
        name=name,
        cause=cause,
        aspect=aspect,
        library="sentencepiece 0.2.3 and tokenizers 0.23",
        example=example,
        explains=lambda mismatch: False,
    )


CHARSMAP = _known(
    "charsmap-by-cluster",
    "ids",
    "e\u0323\u0302",
    "sentencepiece replaces the longest key of a charsmap; tokenizers goes by grapheme cluster.",
)
RULE_TABLE = _known(
    "normalizers-as-table",
    "ids",
    "a\u0301\u0323",
    "sentencepiece normalizes from a table, which lacks unusual runs of combining marks.",
)
SPACES = _known(
    "whitespace-rules",
    "ids",
    "a \u2581b",
    "The two libraries treat a typed ▁ and unusual, repeated or outer whitespace differently.",
)
LEADING_SPACE = _known(
    "prefix-before-space",
    "ids",
    " a",
    "sentencepiece puts ▁ before every text, even one that starts with a space or follows a "
    "special token.",
)
FLOAT32 = _known(
    "float32-sums",
    "ids",
    "599999",
    "sentencepiece sums scores in float32 over the whole text, so it breaks near ties otherwise.",
)
TIED_MERGES = _known(
    "tied-merge-scores",
    "ids",
    "a    b",
    "Among pieces of equal score sentencepiece merges the leftmost; a merge list must rank them.",
)
UNKNOWN_RUNS = _known(
    "unknown-runs",
    "ids",
    "\U00013000 \U00013000\U00013000",
    "sentencepiece gives one unknown token for a whole run of unknown words or characters.",
)
TYPED_PIECES = _known(
    "typed-reserved-piece",
    "ids",
    "<0x41>",
    "In sentencepiece no text matches a byte piece or the unknown piece.",
)
REFUSED_PIECES = _known(
    "piece-not-held",
    "ids",
    "\0",
    "sentencepiece holds no piece with NUL in it, or of 8,000 bytes or more.",
)
ADDED_TOKENS = _known(
    "added-token-matching",
    "ids",
    "a<sep>b",
    "sentencepiece has no added tokens. Its pieces take no flags, its user-defined symbols start "
    "no new text, and its control pieces are never matched after normalizing.",
)
WHOLE_PIECES = _known(
    "piece-taken-whole",
    "ids",
    "<sep><0x41><sep>",
    "To keep user-defined symbols whole, a merge list also takes whole any piece that stands "
    "alone between them, even one that no merge builds.",
)
NORMALIZED_SPECIAL = _known(
    "special-token-after-normalizing",
    "ids",
    "<UNK>",
    "With allowed_special, text that normalizes to a special token's spelling stays text in "
    "sentencepiece.",
)
OFFSETS = _known(
    "offset-rules",
    "offsets",
    "a",
    "In sentencepiece a span runs to the next token, and a token that adds no input is empty.",
)
DECODER = _known(
    "decoder-rules",
    "decoded",
    " a",
    "sentencepiece has one fixed decoder, with its own rules for ▁ and the first space.",
)

KNOWN = (
    CHARSMAP,
    RULE_TABLE,
    SPACES,
    LEADING_SPACE,
    FLOAT32,
    TIED_MERGES,
    UNKNOWN_RUNS,
    TYPED_PIECES,
    REFUSED_PIECES,
    ADDED_TOKENS,
    WHOLE_PIECES,
    NORMALIZED_SPECIAL,
    OFFSETS,
    DECODER,
)
"""Every known difference between a spec and its translation for sentencepiece."""


def always(mismatch: Mismatch) -> bool:
    return True


def typed(pieces: Iterable[str]) -> Trigger:
    """The trigger for a text that holds one of `pieces`."""
    spellings = tuple(pieces)
    return lambda mismatch: any(piece in mismatch.text for piece in spellings)


def bind(found: Found, target: Spec) -> tuple[Difference, ...]:
    """Differences that excuse only the very answer of `target`, on inputs with their cause."""
    answers = _Answers(target)

    def explains(aspect: Aspect, trigger: Trigger, mismatch: Mismatch) -> bool:
        return mismatch.aspect == aspect and trigger(mismatch) and answers.gives(mismatch)

    return tuple(
        replace(known, explains=partial(explains, known.aspect, trigger))
        for known, trigger in found
    )


class _Answers:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._encoder_for = lru_cache(4)(partial(Encoder, spec))
        self._unknown = spec.model.ids.get(spec.model.unknown_piece or "")

    @cached_property
    def _detokenizer(self) -> Detokenizer:
        return Detokenizer(self._spec)

    def gives(self, mismatch: Mismatch) -> bool:
        actual: Any = mismatch.actual
        if mismatch.aspect == "decoded":
            decoded = self._detokenizer.decode(mismatch.ids, mismatch.skip_special_tokens)
            return bool(decoded == actual)
        encoder = self._encoder_for(mismatch.allowed_special)
        matches = encoder.segment(mismatch.text, mismatch.add_special_tokens)
        if mismatch.aspect == "offsets":
            return [match[1:] for match in matches] == list(map(tuple, actual))
        # An adapter may take a run of unknown text apart again.
        return self._fused(match[0] for match in matches) == self._fused(actual)

    def _fused(self, ids: Iterable[int]) -> list[int]:
        return [id for key, run in groupby(ids) for id in ([key] if key == self._unknown else run)]
