"""The two ways in which a vocabulary spells bytes."""

import codecs
from collections.abc import Mapping

_KEPT = {*range(33, 127), *range(161, 173), *range(174, 256)}
_MOVED = [byte for byte in range(256) if byte not in _KEPT]

BYTE_ALPHABET = "".join(chr(b if b in _KEPT else 256 + _MOVED.index(b)) for b in range(256))
"""GPT-2's printable stand-in for each byte value."""

BYTE_PIECES = tuple(f"<0x{byte:02X}>" for byte in range(256))
"""The pieces that byte fallback uses."""

_BYTE_OF_CHAR = {char: byte for byte, char in enumerate(BYTE_ALPHABET)}


def spell_bytes(data: bytes) -> str:
    """`data` in GPT-2's alphabet."""
    return codecs.charmap_decode(data, "strict", BYTE_ALPHABET)[0]


def spelled_bytes(piece: str) -> bytes | None:
    """The bytes that `piece` spells, or None if it is not in GPT-2's alphabet."""
    try:
        return bytes(map(_BYTE_OF_CHAR.__getitem__, piece))
    except KeyError:
        return None


def fallback_ids(text: str, ids: Mapping[str, int]) -> list[int] | None:
    """The `<0xAB>` ids for `text`, or None if the vocabulary lacks one of them."""
    try:
        return [ids[BYTE_PIECES[byte]] for byte in text.encode()]
    except KeyError:
        return None
