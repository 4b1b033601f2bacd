"""sentencepiece's way from pieces back to text."""

from dataclasses import field
from typing import Literal

from tokkit.stages.aligned import Aligned
from tokkit.stages.base import Decoder, DecoderRun, Place
from tokkit.stages.byte_pieces import BYTE_PIECES
from tokkit.stages.characters import MARKER
from tokkit.stages.decoders import heal
from tokkit.stages.sentencepiece.normalizers import SentencePieceNormalizer
from tokkit.support.caching import cached_property
from tokkit.support.frozen import frozen

_RAW_BYTES = {
    piece: bytes([byte]).decode("utf-8", "surrogateescape")
    for byte, piece in enumerate(BYTE_PIECES)
}
_REPLACE_RAW_BYTES = dict.fromkeys(range(0xDC80, 0xDD00), 0xFFFD)


@frozen
class SentencePieceDecoder(Decoder):
    """Turns `▁` into a space, byte pieces into bytes and `unknown` into its surface, and fuses."""

    kind = "sentencepiece_decoder"
    fuses = True
    replaces_each_byte = True
    unknown: str | None = None
    """The unknown piece."""
    unknown_surface: str = " ⁇ "
    """The text that it becomes."""
    byte_fallback: bool = False
    """Whether pieces like `<0x41>` stand for bytes."""
    strip: Literal["none", "first", "leading"] = "leading"
    """Which pieces lose one opening `▁`: the first, or each until there is some text."""

    def decode(self, pieces: list[str]) -> list[str]:
        run = SentencePieceRun(self, Place(after_fuse=False, before_fuse=True))
        return [heal("".join(map(run.spell, pieces)))]

    def start(self, place: Place) -> DecoderRun:
        return DecoderRun(self, place) if place.after_fuse else SentencePieceRun(self, place)


class SentencePieceRun(DecoderRun):
    decoder: SentencePieceDecoder
    has_begun = False

    def spell(self, piece: str) -> str:
        decoder = self.decoder
        strips = not self.has_begun and decoder.strip != "none" and piece.startswith(MARKER)
        if decoder.byte_fallback and piece in _RAW_BYTES:
            text = _RAW_BYTES[piece]
        elif piece == decoder.unknown:
            text = decoder.unknown_surface
        else:
            text = piece[strips:].replace(MARKER, " ")
        self.has_begun |= bool(text) or (strips and decoder.strip == "first")
        return text

    def push(self, piece: str) -> list[str]:
        return [self.spell(piece)]

    def finish(self) -> list[str]:
        return []


@frozen
class Denormalizer(Decoder):
    """Runs sentencepiece's normalizer, with rules of its own, over the decoded text."""

    kind = "denormalizer"
    charsmap: bytes = field(repr=False)
    """The replacement rules, compiled as a `.model` holds them."""
    add_dummy_prefix: bool = False
    """Whether to put a space before the text."""
    remove_extra_whitespaces: bool = False
    """Whether to drop spaces at the ends, and make each run of them one."""
    escape_whitespaces: bool = False
    """Whether to write each space as `▁`."""

    def validate(self) -> None:
        self.normalizer  # noqa: B018 (building it checks the rules)

    @cached_property
    def normalizer(self) -> SentencePieceNormalizer:
        """The normalizer that has these settings."""
        return SentencePieceNormalizer(
            self.charsmap,
            add_dummy_prefix=self.add_dummy_prefix,
            remove_extra_whitespaces=self.remove_extra_whitespaces,
            escape_whitespaces=self.escape_whitespaces,
        )

    @property
    def touches_spaces(self) -> bool:
        """Whether any of the three settings for spaces is on."""
        return self.add_dummy_prefix or self.remove_extra_whitespaces or self.escape_whitespaces

    def decode(self, pieces: list[str]) -> list[str]:
        if not self.touches_spaces:
            return [self.rewrite(piece, final=True)[0] for piece in pieces]
        texts = (Aligned.of(piece.translate(_REPLACE_RAW_BYTES)) for piece in pieces)
        return [self.normalizer.normalize(text).text for text in texts]

    def rewrite(self, text: str, *, final: bool) -> tuple[str, str]:
        """What `text` becomes, and its tail that more text could still change."""
        seen = text.translate(_REPLACE_RAW_BYTES)
        parts: list[str] = []
        for start, end, part in self.normalizer.replacements(seen):
            if not final and self.normalizer.rules.is_open(seen, start):
                return "".join(parts), text[start:]
            parts.append(text[start:end] if part == seen[start:end] else part)
        return "".join(parts), ""

    def start(self, place: Place) -> DecoderRun:
        streams = place.after_fuse and not self.touches_spaces
        return _DenormalizerRun(self, place) if streams else DecoderRun(self, place)


class _DenormalizerRun(DecoderRun):
    decoder: Denormalizer

    def push(self, piece: str) -> list[str]:
        ready, tail = self.decoder.rewrite("".join([*self.held, piece]), final=False)
        self.held = [tail]
        return [ready]
