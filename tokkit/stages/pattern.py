"""What a stage searches for."""

from typing import Literal

from tokkit.errors import ConfigError, unknown_name
from tokkit.records import Record
from tokkit.stages.aligned import Span
from tokkit.support.frozen import frozen
from tokkit.text import patterns
from tokkit.text.unicode.sets import Ranges

Dialect = Literal["literal", "oniguruma", "fancy", "fancy-oniguruma"]


@frozen
class Pattern(Record):
    """A literal string, or a regex with the dialect and Unicode version that give it meaning."""

    source: str
    """The string or the regex."""
    dialect: Dialect = "literal"
    """"literal", or the engine whose syntax it has: "oniguruma", "fancy" or "fancy-oniguruma"."""
    unicode: int = 16
    """The Unicode version of its character classes."""

    @staticmethod
    def named(name: str) -> "Pattern":
        """A well-known split pattern, such as "gpt2", "cl100k" or "o200k"."""
        if name not in patterns.KNOWN:
            raise ConfigError(unknown_name("split pattern", name, patterns.KNOWN))
        return Pattern(patterns.KNOWN[name], "oniguruma")

    @staticmethod
    def any_of(ranges: Ranges) -> "Pattern":
        """One character of the inclusive `ranges`, whatever Unicode tables an engine has."""
        listed = "".join(f"\\x{{{first:X}}}-\\x{{{last:X}}}" for first, last in ranges)
        return Pattern(f"[{listed}]", "oniguruma")

    def in_dialect(self, dialect: Dialect) -> "Pattern":
        """The same pattern for another engine, or `UnsupportedError`."""
        return Pattern(patterns.convert(self.source, self.dialect, dialect), dialect, self.unicode)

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
        """The (start, end) of each match in `text`."""
        return patterns.find_all(self.source, self.dialect, text, self.unicode)
