"""Keeps tokenizers' Unigram from matching a typed `<0x41>` as the byte piece.

A Split inside every such spelling does it, provided that no other piece could cross the cut.
"""

import re

from tokkit.plugin import BYTE_PIECES, Model, Pattern, Split, Unigram

_SPELLING = ("<", "0", "x", "[0-9A-F]", "[0-9A-F]", ">")
GUARDS = tuple(
    Split(Pattern(f"{''.join(_SPELLING[:cut])}(?={after})", "oniguruma"), "merged_with_previous")
    for cut in range(1, len(_SPELLING))
    for after in ["".join(_SPELLING[cut:]).replace("[0-9A-F]" * 2, "[0-9A-F]{2}")]
)
"""The Split that cuts after one character of the spelling, after two, and so on."""


def is_harmless(guard: Split, model: Model) -> bool:
    """Whether no piece but the byte pieces can lie across the guard's cut."""
    cut, size = GUARDS.index(guard) + 1, len(_SPELLING)
    # A piece that begins inside the spelling begins there itself, and likewise at the end.
    crossing = re.compile(
        "|".join(
            "^" * (start > 0) + "".join(_SPELLING[start:end]) + r"\Z" * (end < size)
            for start in range(cut)
            for end in range(cut + 1, size + 1)
        )
    )
    return set(filter(crossing.search, model.ids)) <= set(BYTE_PIECES)


def needs_guard(model: Model) -> bool:
    return isinstance(model, Unigram) and model.byte_fallback and not model.match_byte_pieces


def guard_for(model: Model) -> Split | None:
    return next((guard for guard in GUARDS if is_harmless(guard, model)), None)
