"""Keeps tokenizers' Unigram from matching a typed `<0x41>` as the byte piece.

A Split inside every such spelling does it, provided that no other piece could cross the cut.
"""

import re

from tokkit.plugin import BYTE_PIECES, Model, Pattern, Split, Unigram

_HEX = "[0-9A-F]"
_SPELLING = ("<", "0", "x", _HEX, _HEX, ">")
GUARDS = tuple(
    Split(Pattern(f"{''.join(_SPELLING[:cut])}(?={after})", "oniguruma"), "merged_with_previous")
    for cut in range(1, len(_SPELLING))
    for after in ["".join(_SPELLING[cut:]).replace(_HEX * 2, _HEX + "{2}")]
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


def keeps_runs(guard: Split, model: Model) -> bool:
    """Whether the cut never parts two unknown characters, whose byte pieces share one span."""
    cut = GUARDS.index(guard) + 1
    sides = (part.replace(_HEX, "0123456789ABCDEF") for part in _SPELLING[cut - 1 : cut + 1])
    return any(all(char in model.ids for char in side) for side in sides)


def guard_for(model: Model) -> Split | None:
    best_first = sorted(GUARDS, key=lambda guard: not keeps_runs(guard, model))
    return next((guard for guard in best_first if is_harmless(guard, model)), None)


def parts_runs(model: Model) -> bool:
    """Whether the model needs a guard, and the best one moves offsets."""
    guard = guard_for(model) if needs_guard(model) else None
    return guard is not None and not keeps_runs(guard, model)
