"""Decoders: each rewrites the list of pieces, whole or as a stream."""

import re
from abc import abstractmethod
from itertools import groupby
from typing import ClassVar

from tokkit.errors import ConfigError
from tokkit.stages.base import Decoder, DecoderRun, Place
from tokkit.stages.byte_pieces import spelled_bytes
from tokkit.stages.pattern import Pattern
from tokkit.support.frozen import frozen


class Verbatim(str):
    """An added token's text, which is not spelled in the byte alphabet."""


def heal(text: str) -> str:
    """Turn escaped bytes into characters wherever they make one."""
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "surrogateescape")


class PieceDecoder(Decoder):
    """A decoder that rewrites each piece alone, knowing only whether it is first or last."""

    looks_ahead: ClassVar[bool] = False
    """Whether `last` matters. A stream then runs one piece behind."""

    @abstractmethod
    def decode_piece(self, piece: str, first: bool, last: bool) -> str:
        """What one piece becomes."""

    def decode(self, pieces: list[str]) -> list[str]:
        last = len(pieces) - 1
        decoded = [self.decode_piece(piece, i == 0, i == last) for i, piece in enumerate(pieces)]
        return [heal("".join(decoded))] if self.fuses else decoded

    def start(self, place: Place) -> DecoderRun:
        return DecoderRun(self, place) if place.after_fuse else _PieceRun(self, place)


class _PieceRun(DecoderRun):
    decoder: PieceDecoder
    first = True

    def push(self, piece: str) -> list[str]:
        ready, self.held = (self.held, [piece]) if self.decoder.looks_ahead else ([piece], [])
        return self._decode(ready, last=False)

    def finish(self) -> list[str]:
        return self._decode(self.held, last=True)

    def _decode(self, ready: list[str], last: bool) -> list[str]:
        if not ready:
            return []
        first, self.first = self.first, False
        return [self.decoder.decode_piece(ready[0], first, last)]


@frozen
class Join(PieceDecoder):
    """Makes one piece of all, with `separator` between them."""

    kind = "join"
    fuses = True
    separator: str = ""
    """What goes between two pieces."""

    def decode_piece(self, piece: str, first: bool, last: bool) -> str:
        return piece if first else self.separator + piece


@frozen
class ByteLevelDecoder(PieceDecoder):
    """Reads pieces as bytes in GPT-2's alphabet, and fuses them."""

    kind = "byte_level_decoder"
    fuses = True

    def decode_piece(self, piece: str, first: bool, last: bool) -> str:
        data = None if isinstance(piece, Verbatim) else spelled_bytes(piece)
        return piece if data is None else data.decode("utf-8", "surrogateescape")


@frozen
class ReplaceDecoder(PieceDecoder):
    """Replaces every match of a pattern within each piece."""

    kind = "replace_decoder"
    pattern: Pattern
    """What to find."""
    replacement: str
    """What each match becomes, taken literally."""

    def decode_piece(self, piece: str, first: bool, last: bool) -> str:
        kept, done = [], 0
        for start, end in self.pattern.find_all(piece) if piece else ():
            kept.append(piece[done:start])
            done = end
        return self.replacement.join([*kept, piece[done:]])

    def start(self, place: Place) -> DecoderRun:
        streams = place.after_fuse and self.pattern.dialect == "literal" and self.pattern.source
        return _FusedReplaceRun(self, place) if streams else super().start(place)


class _FusedReplaceRun(DecoderRun):
    """Holds back only what could be the start of the literal."""

    decoder: ReplaceDecoder

    def push(self, piece: str) -> list[str]:
        literal = self.decoder.pattern.source
        *parts, last = "".join([*self.held, piece]).split(literal)
        starts = range(max(len(last) - len(literal) + 1, 0), len(last) + 1)
        final = next(at for at in starts if literal.startswith(last[at:]))
        self.held = [last[final:]]
        return [self.decoder.replacement.join([*parts, last[:final]])]


@frozen
class MetaspaceDecoder(PieceDecoder):
    """Turns `marker` into a space. With `drop_first`, the first piece loses its markers."""

    kind = "metaspace_decoder"
    marker: str = "▁"
    """The character that stands for a space."""
    drop_first: bool = True
    """Whether to take away the space that encoding put in front."""

    def decode_piece(self, piece: str, first: bool, last: bool) -> str:
        return piece.replace(self.marker, "" if first and self.drop_first else " ")


_CLEANUP = (
    *((f" {ending}", ending) for ending in ".?!,"),
    (" ' ", "'"),
    (" n't", "n't"),
    (" 'm", "'m"),
    (" do not", " don't"),
    *((f" {ending}", ending) for ending in ("'s", "'ve", "'re")),
)


def _clean_up(piece: str) -> str:
    for old, new in _CLEANUP:
        piece = piece.replace(old, new)
    return piece


@frozen
class WordPieceDecoder(PieceDecoder):
    """Puts a space before each piece that starts a word, but not before punctuation."""

    kind = "wordpiece_decoder"
    prefix: str = "##"
    """Marks a piece that continues a word."""
    cleanup: bool = True
    """Whether to drop the space before `.?!,` and English contractions."""

    def decode_piece(self, piece: str, first: bool, last: bool) -> str:
        if not first:
            piece = piece[len(self.prefix) :] if piece.startswith(self.prefix) else " " + piece
        return _clean_up(piece) if self.cleanup else piece


@frozen
class SuffixDecoder(PieceDecoder):
    """Turns the end-of-word suffix into a space, and drops the last one."""

    kind = "suffix_decoder"
    looks_ahead = True
    suffix: str = "</w>"
    """Marks a piece that ends a word."""

    def decode_piece(self, piece: str, first: bool, last: bool) -> str:
        return piece.replace(self.suffix, "" if last else " ")


@frozen
class StripDecoder(PieceDecoder):
    """Drops up to `left` and `right` copies of `char` from the ends of each piece."""

    kind = "strip_decoder"
    char: str = " "
    """The character to drop."""
    left: int = 0
    """The most to drop from a piece's start."""
    right: int = 0
    """The most to drop from its end."""

    def validate(self) -> None:
        if len(self.char) != 1 or min(self.left, self.right) < 0:
            raise ConfigError("A strip decoder takes one character, and counts of 0 or more.")

    def decode_piece(self, piece: str, first: bool, last: bool) -> str:
        piece = piece[min(self.left, len(piece) - len(piece.lstrip(self.char))) :]
        return piece[: max(len(piece) - self.right, len(piece.rstrip(self.char)))]

    def start(self, place: Place) -> DecoderRun:
        return _FusedStripRun(self, place) if place.after_fuse else super().start(place)


class _FusedStripRun(DecoderRun):
    decoder: StripDecoder

    def __init__(self, decoder: StripDecoder, place: Place) -> None:
        super().__init__(decoder, place)
        self.left = decoder.left
        self.tail = ""

    def push(self, piece: str) -> list[str]:
        char = self.decoder.char
        dropped = min(self.left, len(piece) - len(piece.lstrip(char)))
        self.left = self.left - dropped if dropped == len(piece) else 0
        text = self.tail + piece[dropped:]
        final = max(len(text) - self.decoder.right, len(text.rstrip(char)))
        self.tail = text[final:]
        return [text[:final]]

    def finish(self) -> list[str]:
        return []


_BYTE_PIECE = re.compile(r"<0x([0-9A-Fa-f]{2}|\+[0-9A-Fa-f])>")


@frozen
class ByteFallbackDecoder(Decoder):
    """Turns each run of `<0xAB>` pieces into one piece of text."""

    kind = "byte_fallback_decoder"
    replaces_each_byte = True

    def decode(self, pieces: list[str]) -> list[str]:
        decoded: list[str] = []
        for is_byte, run in groupby(pieces, lambda piece: bool(_BYTE_PIECE.fullmatch(piece))):
            if is_byte:
                data = bytes(int(piece[3:5], 16) for piece in run)
                decoded.append(data.decode("utf-8", "surrogateescape"))
            else:
                decoded += run
        return decoded

    def start(self, place: Place) -> DecoderRun:
        return DecoderRun(self, place) if place.after_fuse else _ByteRun(self, place)


class _ByteRun(DecoderRun):
    def push(self, piece: str) -> list[str]:
        self.held.append(piece)
        run_goes_on = not self.place.before_fuse and _BYTE_PIECE.fullmatch(piece)
        return [] if run_goes_on else self.finish()


@frozen
class CtcDecoder(Decoder):
    """Collapses repeats and drops padding, for speech models."""

    kind = "ctc_decoder"
    pad: str = "<pad>"
    """The piece that is dropped."""
    word_delimiter: str = "|"
    """The piece that becomes a space, under `cleanup`."""
    cleanup: bool = True
    """Whether to drop the space before `.?!,` and English contractions."""

    def decode(self, pieces: list[str]) -> list[str]:
        decoded = [piece.replace(self.pad, "") for piece, _ in groupby(pieces)]
        if self.cleanup:
            decoded = [_clean_up(piece).replace(self.word_delimiter, " ") for piece in decoded]
        return list(filter(None, decoded))

    def start(self, place: Place) -> DecoderRun:
        return DecoderRun(self, place) if place.after_fuse else _CtcRun(self, place)


class _CtcRun(DecoderRun):
    previous: str | None = None

    def push(self, piece: str) -> list[str]:
        repeated, self.previous = piece == self.previous, piece
        return [] if repeated else self.decoder.decode([piece])
