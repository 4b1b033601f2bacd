"""Decoding through sentencepiece: to text, to bytes and as a stream."""

import codecs
from collections.abc import Callable, Iterator
from itertools import groupby, pairwise
from typing import Any

from tokkit import Spec, UnsupportedError
from tokkit.plugin import (
    Join,
    Lookup,
    RejoinDecoder,
    Stream,
    Whitespace,
    restores_marker,
    with_marker_restored,
)
from tokkit_plugins.sentencepiece.normalizing import after_normalizers
from tokkit_plugins.sentencepiece.schema import PieceType

_ANCHOR = "\U0010fffe"


class Speller:
    """A copy of the model in which control pieces are ordinary ones, so that they are spelled.

    It has one more piece, the anchor. Decoded in front of some ids, it stands for earlier text.
    """

    def __init__(self, spec: Spec, message: Any, open_processor: Callable[[Any], Any]) -> None:
        copy = type(message)()
        copy.CopyFrom(message)
        is_words = isinstance(spec.model, Lookup) and Whitespace() in spec.splitters
        self._bytes: dict[int, int] = {}
        taken = {piece.text for piece in copy.pieces}
        for id, piece in enumerate(list(copy.pieces)):
            if piece.type == PieceType.BYTE:
                self._bytes[id] = int(piece.text[3:5], 16)
            elif piece.type == PieceType.CONTROL or (is_words and piece.type == PieceType.UNKNOWN):
                is_unknown = piece.type == PieceType.UNKNOWN
                piece.type = PieceType.NORMAL
                piece.text = "▁".encode() * is_words + piece.text
                if is_unknown:
                    copy.pieces.add(text=_unlike(taken).encode(), type=PieceType.UNKNOWN)
        self.rejoined = _respell_rejoined(spec, copy)
        self._separator = " " * is_words
        self._outside = _spelled_outside(spec) if only_joins(spec) else {}
        self._anchor_text = _unlike(taken)
        self._anchor = len(copy.pieces)
        copy.pieces.add(text=self._anchor_text.encode())
        self._processor = open_processor(copy)
        self._restores_marker = restores_marker(spec.decoders)
        # That one rule is for one character, so it leaves earlier text and stray bytes alone.
        self._has_denormalizer = message.HasField("denormalizer") and not self._restores_marker
        self.special = frozenset(spec.special_tokens.values())

    def decode(self, ids: list[int], *, after_text: bool = False) -> str:
        if self._outside and not self._outside.keys().isdisjoint(ids):
            return "".join(self._parts(ids, after_text))
        if self.rejoined.isdisjoint(ids):
            return self._decode(ids, after_text)
        # What follows such a token was encoded as a text of its own, and is decoded as one.
        ends = [at + 1 for at, id in enumerate(ids) if id in self.rejoined]
        stretches = pairwise([0, *ends, len(ids)])
        return "".join(self._decode(ids[a:b], after_text and a == 0) for a, b in stretches)

    def _parts(self, ids: list[int], after_text: bool) -> Iterator[str]:
        for is_outside, run in groupby(ids, self._outside.__contains__):
            if is_outside:
                text = self._separator.join(map(self._outside.__getitem__, run))
                yield self._separator * after_text + text
            else:
                yield self._decode(list(run), after_text)
            after_text = True

    def _decode(self, ids: list[int], after_text: bool) -> str:
        if after_text:
            return self._decode([self._anchor, *ids], False)[len(self._anchor_text) :]
        return self._processor.decode(ids) if ids else ""

    def decode_bytes(self, ids: list[int]) -> bytes:
        text = self.decode(ids)
        if "\ufffd" not in text or self._bytes.keys().isdisjoint(ids):
            return text.encode()
        if self._has_denormalizer:
            raise UnsupportedError(
                "sentencepiece's denormalizer loses stray bytes. Use the native backend."
            )
        data = bytearray()
        for is_byte, run in groupby(ids, self._bytes.__contains__):
            if is_byte:
                data.extend(map(self._bytes.__getitem__, run))
            else:
                data += self.decode(list(run), after_text=bool(data)).encode()
        return with_marker_restored(bytes(data)) if self._restores_marker else bytes(data)

    def stream(self, skip_special_tokens: bool) -> Stream | None:
        """None if later ids can change earlier text."""
        skipped = self.special if skip_special_tokens else frozenset()
        return None if self._has_denormalizer else _Stream(self, self._bytes, skipped)


def only_joins(spec: Spec) -> bool:
    """Whether it is a word or character model that `Speller` decodes exactly."""
    separator = " " if Whitespace() in spec.splitters else ""
    return isinstance(spec.model, Lookup) and spec.decoders == (Join(separator),)


def _spelled_outside(spec: Spec) -> dict[int, str]:
    """What the library would spell otherwise: a typed `▁`, and a token that is normalized."""
    texts = {id: piece for id, piece in enumerate(spec.pieces) if piece and "▁" in piece}
    for token in spec.added_tokens:
        if token.normalized:
            texts[token.id] = after_normalizers(token.content, spec).text
    return texts


def _respell_rejoined(spec: Spec, message: Any) -> frozenset[int]:
    """Spell the tokens of the spec's `RejoinDecoder` as it does, and give their ids."""
    first = next(iter(spec.decoders), None)
    if not isinstance(first, RejoinDecoder):
        return frozenset()
    tokens = [token for token in spec.added_tokens if token.content in first.token_set]
    for token in tokens:
        if "▁" in token.content:
            message.pieces[token.id].text = token.content.replace("▁", first.typed_marker).encode()
    return frozenset(token.id for token in tokens)


def _unlike(taken: set[bytes]) -> str:
    """A piece that is not yet taken, and is from now on."""
    piece = _ANCHOR
    while piece.encode() in taken:
        piece += _ANCHOR
    taken.add(piece.encode())
    return piece


class _Stream(Stream):
    def __init__(self, speller: Speller, bytes_of: dict[int, int], skipped: frozenset[int]) -> None:
        self._speller, self._bytes_of, self._skipped = speller, bytes_of, skipped
        self._character = codecs.getincrementaldecoder("utf-8")("replace")
        self._held: list[int] = []
        self._has_begun = False

    def push(self, id: int) -> str:
        if id in self._skipped:
            return ""
        self._held.append(id)
        if id in self._bytes_of:
            self._character.decode(bytes([self._bytes_of[id]]))
        else:
            self._character.reset()
        text = self._release(len(self._held) - len(self._character.getstate()[0]))
        self._has_begun &= id not in self._speller.rejoined
        return text

    def finish(self) -> str:
        return self._release(len(self._held))

    def _release(self, count: int) -> str:
        text = self._speller.decode(self._held[:count], after_text=self._has_begun)
        self._has_begun |= bool(text)
        # Before any text, all that matters of the silent ids is whether one has come.
        del self._held[0 if self._has_begun else 1 : count]
        return text
