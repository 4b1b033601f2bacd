"""What a stage searches for."""

from dataclasses import dataclass
from typing import Literal

from tokkit import patterns
from tokkit.errors import ConfigError, unknown_name
from tokkit.records import Record
from tokkit.stages.aligned import Span


@dataclass(frozen=True)
class Pattern(Record):
    """A literal string, or a regex with the dialect and Unicode version that give it meaning."""

    source: str
    dialect: Literal["literal", "oniguruma", "fancy", "fancy-oniguruma"] = "literal"
    unicode: int = 16

    @staticmethod
    def named(name: str) -> "Pattern":
        """A well-known split pattern, such as "gpt2", "cl100k" or "o200k"."""
        if name not in patterns.KNOWN:
            raise ConfigError(unknown_name("split pattern", name, patterns.KNOWN))
        return Pattern(patterns.KNOWN[name], "oniguruma")

    @property
    def name(self) -> str | None:
        """The well-known pattern that this one equals, if any."""
        return patterns.known_name(self.source, self.dialect)

    def word_regex(self, dialect: str, *, with_gaps: bool) -> str:
        """A regex in `dialect` that finds these matches and, `with_gaps`, the text between them."""
        return patterns.word_regex(self.source, self.dialect, dialect, with_gaps=with_gaps)

    def validate(self) -> None:
        patterns.validate(self.source, self.dialect)

    def find_all(self, text: str) -> list[Span]:
        return patterns.find_all(self.source, self.dialect, text, self.unicode)
