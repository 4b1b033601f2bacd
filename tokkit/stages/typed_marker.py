"""Keeps a typed `▁` apart from the `▁` that marks a space: the model sees U+FDD0 for it.

Unicode reserves that noncharacter for such uses. A text that holds it gets `▁` back.
"""

from tokkit.stages.base import Decoder
from tokkit.stages.characters import MARKER
from tokkit.stages.decoders import ReplaceDecoder
from tokkit.stages.normalizers import Replace
from tokkit.stages.pattern import Pattern
from tokkit.stages.sentencepiece.charsmap import compile_charsmap
from tokkit.stages.sentencepiece.decoders import Denormalizer

STAND_IN = "\ufdd0"

ESCAPE_MARKER = Replace(Pattern(MARKER), STAND_IN)
"""The normalizer that writes a typed `▁` as U+FDD0, so that it is not taken for a space."""
RESTORE_MARKER = ReplaceDecoder(Pattern(STAND_IN), MARKER)

# The same two, as a `.model` holds them.
ESCAPE_CHARSMAP = compile_charsmap({MARKER: STAND_IN})
RESTORE_DENORMALIZER = Denormalizer(compile_charsmap({STAND_IN: MARKER}))
"""The decoder that turns U+FDD0 back into `▁`, as a `.model` holds it."""


def restores_marker(decoders: tuple[Decoder, ...]) -> bool:
    """Whether the last decoder is one of the two that bring a typed `▁` back."""
    return decoders[-1:] in ((RESTORE_MARKER,), (RESTORE_DENORMALIZER,))


def with_marker_restored(data: bytes) -> bytes:
    """UTF-8 `data`, with each U+FDD0 turned back into `▁`."""
    return data.replace(STAND_IN.encode(), MARKER.encode())
