"""WordPiece: the longest match first."""

from tokkit.stages.base import Match, Model, Word
from tokkit.support.caching import cached_property
from tokkit.support.frozen import frozen


@frozen
class WordPiece(Model):
    """A word that hits a dead end, or has over `max_word_length` characters, is one `unknown`."""

    kind = "wordpiece"
    unknown: str = "[UNK]"
    """The piece for a word that cannot be spelled."""
    prefix: str = "##"
    """Marks a piece that continues a word."""
    max_word_length: int = 100
    """In characters."""

    def validate(self) -> None:
        super().validate()
        self.require(self.unknown, "unknown token")

    @cached_property
    def _longest_piece(self) -> int:
        return max(map(len, self.ids))

    def tokenize(self, word: Word) -> list[Match]:
        text = word.text
        unknown = [(self.ids[self.unknown], 0, len(text))]
        if len(text) > self.max_word_length:
            return unknown
        matches: list[Match] = []
        start = 0
        while start < len(text):
            prefix = self.prefix if start else ""
            for end in range(min(len(text), start + self._longest_piece), start, -1):
                if (found := self.visible_id(prefix + text[start:end], word)) is not None:
                    matches.append((found, start, end))
                    start = end
                    break
            else:
                return unknown
        return matches
