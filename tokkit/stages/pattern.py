"""What a stage searches for."""

from dataclasses import dataclass
from typing import Literal

from tokkit import patterns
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
        return Pattern(patterns.KNOWN[name], "oniguruma")

    @property
    def name(self) -> str | None:
        """The well-known pattern that this one equals, if any."""
        return patterns.known_name(self.source, self.dialect)

    def validate(self) -> None:
        patterns.validate(self.source, self.dialect)

    def find_all(self, text: str) -> list[Span]:
        return patterns.find_all(self.source, self.dialect, text, self.unicode)
