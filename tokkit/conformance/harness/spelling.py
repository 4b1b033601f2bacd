"""Between a vocabulary's pieces and the text that they stand for."""

from tokkit.spec import Spec
from tokkit.stages.byte_pieces import BYTE_PIECES, spelled_bytes
from tokkit.stages.characters import MARKER
from tokkit.stages.normalizers import SpellBytes
from tokkit.stages.splitters import Metaspace
from tokkit.stages.wordpiece import WordPiece
from tokkit.support.caching import cached_property

_BYTE_OF_PIECE = {piece: bytes([byte]) for byte, piece in enumerate(BYTE_PIECES)}
_RARE_LETTER = "\ua66e"
_CONTINUATIONS = bytes(range(0x80, 0xC0))
# Starts for a character of which a piece holds the last one, two or three bytes.
_LEADS = {
    1: (b"\xea\x99", b"\xd3", b"\xe2\xa8", b"\xf0\x93\x80"),
    2: (b"\xe9", b"\xea", b"\xe2", b"\xf0\x93"),
    3: (b"\xf0", b"\xf1"),
}
_FILLERS = (0xAE, 0x8F, 0xBF, 0x91)


class Spelling:
    """How one spec marks spaces, word edges and bytes in its pieces."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.prefix: str = spec.model.continuation_prefix
        self.suffix: str = spec.model.end_suffix
        self.unknown: str | None = spec.model.unknown_piece
        self.is_byte_level = spec.is_byte_level or SpellBytes() in spec.normalizers
        markers = [stage.marker for stage in spec.splitters if isinstance(stage, Metaspace)]
        self.marker = markers[0] if markers else MARKER
        self.marks_spaces = bool(markers) or (
            self.marker in spec.model.ids and not self.is_byte_level and not self.prefix
        )

    def bare(self, piece: str) -> str:
        """The piece without the marks of a word's inside and end."""
        return piece.removeprefix(self.prefix).removesuffix(self.suffix) or piece

    def data(self, spelled: str) -> bytes:
        """The UTF-8 that a word or a bare piece stands for, which may be cut at either end."""
        if self.spec.model.is_byte_piece(spelled):
            return _BYTE_OF_PIECE[spelled]
        data = spelled_bytes(spelled) if self.is_byte_level else None
        if data is None:
            data = (spelled.replace(self.marker, " ") if self.marks_spaces else spelled).encode()
        return data

    def texts(self, spelled: str) -> list[str]:
        """Texts that hold `spelled`: one, or several if it cuts a character."""
        data = self.data(spelled)
        try:
            return [data.decode()]
        except UnicodeDecodeError:
            return _completions(data)

    def contexts(self, piece: str) -> list[str]:
        """Texts in which `piece` is likely to be a token."""
        texts = self.texts(self.bare(piece))
        is_inside = piece.startswith(self.prefix) if self.prefix else self.marks_spaces
        is_run = piece.startswith(2 * self.marker)  # a dummy prefix would make it longer
        if is_inside and (is_run or not piece.startswith(self.marker)):
            texts += [self.neighbour + text for text in texts]
        if self.suffix and not piece.endswith(self.suffix):
            texts += [text + self.neighbour for text in texts]
        return texts

    @cached_property
    def neighbour(self) -> str:
        """A letter that keeps a piece off the edge of a word, and is unlikely to join it."""
        if not isinstance(self.spec.model, WordPiece):
            return _RARE_LETTER
        ids = self.spec.model.ids  # here an unknown letter would spoil the whole word
        starts = {piece[0] for piece in ids if len(piece) > 1}
        letters = [p for p in ids if len(p) == 1 and p.isalpha() and not "\u2e80" <= p <= "\ua000"]
        return min(letters, key=lambda c: (c in starts, c != c.lower(), -ids[c]), default="a")


def _completions(data: bytes) -> list[str]:
    """Valid texts made by finishing the characters that `data` cuts."""
    cut = len(data) - len(data.lstrip(_CONTINUATIONS))
    texts: dict[str, None] = {}
    for lead in _LEADS.get(cut, [b""]):
        for filler in _FILLERS:
            for missing in range(4):
                try:
                    texts[(lead + data + bytes([filler] * missing)).decode()] = None
                except UnicodeDecodeError:
                    continue
                break
    return list(texts)
