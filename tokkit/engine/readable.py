"""Pieces as people read them."""

import re
from collections.abc import Iterable

from tokkit.spec import Spec
from tokkit.stages.byte_pieces import spelled_bytes
from tokkit.stages.characters import MARKER
from tokkit.stages.normalizers import SpellBytes
from tokkit.text.display import visible

_CUT_BYTE = re.compile("[\udc80-\udcff]")


def readable_bytes(data: bytes, *, marks: bool = False) -> str:
    """`data` as text, with `▁` for a space and `\\xec` for a byte of a cut character."""
    text = data.decode(errors="surrogateescape").replace("\\", "\\\\")
    text = text.replace(MARKER, "\\u2581").replace(" ", MARKER)
    return visible(_CUT_BYTE.sub(lambda cut: f"\\x{ord(cut[0]) & 0xFF:02x}", text), marks=marks)


class Readable:
    """Shows a byte-level piece as the text that it spells, and any other piece as it is.

    A backslash is doubled, and what cannot be seen is escaped. For a report, `beside` has the specs
    that are compared. No two of their pieces then look alike: combining marks are escaped, and a
    byte-level piece that reads as another piece does is followed by its stored form.
    """

    def __init__(self, spec: Spec, *, beside: Iterable[Spec] = ()) -> None:
        self.is_byte_level = spec.is_byte_level or SpellBytes() in spec.normalizers
        self._ids = spec.model.ids
        self._added = {token.content for token in spec.added_tokens}
        self._compared = [Readable(other) for other in beside]

    def __call__(self, piece: str) -> str:
        marks = bool(self._compared)
        if (data := self._bytes_of(piece)) is None:
            return visible(piece.replace("\\", "\\\\"), marks=marks).replace(" ", "\\x20")
        shown = readable_bytes(data, marks=marks)
        if marks:
            twin = data.decode(errors="surrogateescape").replace(" ", MARKER)
            if twin != piece and any(side.has_as_text(twin) for side in (self, *self._compared)):
                return f"{shown} [{piece}]"
        return shown

    def quoted(self, piece: str) -> str:
        return '"' + self(piece).replace('"', '\\"') + '"'

    def _bytes_of(self, piece: str) -> bytes | None:
        return spelled_bytes(piece) if self.is_byte_level and piece not in self._added else None

    def has_as_text(self, piece: str) -> bool:
        """Whether the vocabulary has `piece`, and it is not spelled in bytes."""
        return (piece in self._ids or piece in self._added) and self._bytes_of(piece) is None
