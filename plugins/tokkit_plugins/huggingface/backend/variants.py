"""Altered copies of a tokenizer.json, with which the library does what it has no switch for."""

import os
from collections.abc import Callable, Sequence
from typing import Any

from tokkit import Spec, UnsupportedError
from tokkit.plugin import (
    BYTE_ALPHABET,
    BYTE_PIECES,
    ByteFallbackDecoder,
    ByteLevelDecoder,
    Decoder,
    Join,
    Pattern,
    RejoinDecoder,
    ReplaceDecoder,
    spell_bytes,
    spelled_bytes,
)

Document = dict[str, Any]

_FIRST_STAND_IN = 0x10FF00  # private use
STAND_INS = {_FIRST_STAND_IN + byte: 0xDC00 + byte for byte in range(128, 256)}
"""Turns the character that stands for a byte into that byte's `surrogateescape` form."""


def hiding_special_tokens(document: Document, spec: Spec, allowed: frozenset[str]) -> Document:
    """Each special token that is not allowed gets a random name, which no text will hold.

    The library's own switch is all or nothing, and leaves the model free to match the spelling.
    """
    secret = os.urandom(16).hex()
    model = dict(document["model"])
    pieces = model["vocab"] if isinstance(model["vocab"], dict) else spec.model.ids
    names = {
        content: f"{secret}{token}."
        for content, token in spec.special_tokens.items()
        if content not in allowed
    }
    # The model must keep a piece that spells a byte, so such a token is taken off the list.
    needed = _byte_spellings(spec, model) & names.keys() & pieces.keys()
    names = {content: name for content, name in names.items() if content not in needed}
    added_tokens = [
        token | {"content": names[token["content"]], "normalized": False}
        if token["content"] in names
        else token
        for token in document["added_tokens"]
        if token["content"] not in needed
    ]
    if not names.keys().isdisjoint(pieces):
        model |= _renamed(model, names)
    return document | {"added_tokens": added_tokens, "model": model}


def _byte_spellings(spec: Spec, model: Document) -> set[str]:
    fallback = BYTE_PIECES if model.get("byte_fallback") else ()
    return {*fallback, *(BYTE_ALPHABET if spec.is_byte_level else ())}


def _renamed(model: Document, names: dict[str, str]) -> Document:
    vocab, changes = model["vocab"], dict[str, Any]()
    if isinstance(vocab, dict):
        changes["vocab"] = {names.get(piece, piece): token for piece, token in vocab.items()}
    else:
        changes["vocab"] = [(names.get(piece, piece), score) for piece, score in vocab]
    if model.get("unk_token") in names:
        changes["unk_token"] = names[model["unk_token"]]
    if "merges" in model:
        skip = len(model["continuing_subword_prefix"] or "")
        changes["merges"] = [
            (left, right)
            for left, right in model["merges"]
            if names.keys().isdisjoint((left, right, left + right[skip:]))
        ]
    return changes


def keeping_bytes(document: Document, spec: Spec) -> Document:
    """A copy for decoding, in which each byte over 127 comes out as one of `STAND_INS`."""
    pieces = {token: piece for token, piece in enumerate(spec.pieces) if piece is not None}
    respell = _respelling(spec.decoders)
    if respell is None or not STAND_INS.keys().isdisjoint(map(ord, "".join(pieces.values()))):
        raise UnsupportedError(
            "With this tokenizer, the tokenizers library cannot give the bytes behind a U+FFFD. "
            "Use the native backend."
        )
    vocab = {respell(piece): token for token, piece in pieces.items()}
    added_tokens = [
        token | {"content": respell(token["content"])} for token in document["added_tokens"]
    ]
    model = {"type": "WordLevel", "vocab": vocab, "unk_token": next(iter(vocab))}
    return document | {"added_tokens": added_tokens, "pre_tokenizer": None, "model": model}


def _respelling(decoders: Sequence[Decoder]) -> Callable[[str], str] | None:
    """Pieces can be respelled if one decoder makes the bytes, from untouched pieces, and fuses."""
    makers = [decoder for decoder in decoders if decoder in _RESPELLINGS]
    if len(makers) != 1:
        return None if makers else str
    at = decoders.index(makers[0])
    is_untouched = all(
        decoder == ReplaceDecoder(Pattern("▁"), " ") or isinstance(decoder, RejoinDecoder)
        for decoder in decoders[:at]
    )
    is_fused = makers[0].fuses or tuple(decoders[at + 1 : at + 2]) in ((), (Join(),))
    return _RESPELLINGS[makers[0]] if is_untouched and is_fused else None


def _respell_alphabet(piece: str) -> str:
    if (data := spelled_bytes(piece)) is None:
        return piece
    text = "".join([chr(byte + _FIRST_STAND_IN * (byte > 127)) for byte in data])
    return spell_bytes(text.encode())


_HIGH_BYTES = {BYTE_PIECES[byte]: chr(_FIRST_STAND_IN + byte) for byte in range(128, 256)}
_RESPELLINGS: dict[Decoder, Callable[[str], str]] = {
    ByteFallbackDecoder(): lambda piece: _HIGH_BYTES.get(piece, piece),
    ByteLevelDecoder(): _respell_alphabet,
}
