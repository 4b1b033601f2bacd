"""Splitters. A `unicode` field is the Unicode version whose tables the stage uses."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, pairwise
from typing import Literal

from tokkit.errors import ConfigError
from tokkit.stages.aligned import Aligned, Span
from tokkit.stages.base import Splitter
from tokkit.stages.byte_pieces import spell_bytes
from tokkit.stages.characters import WHITESPACE, is_punctuation, punctuation_ranges
from tokkit.stages.pattern import Pattern
from tokkit.support.frozen import frozen
from tokkit.text import unicode

Behavior = Literal["isolated", "removed", "merged_with_previous", "merged_with_next", "contiguous"]
"""What becomes of a delimiter."""


def cut(
    text: Aligned, delimiters: Iterable[Span], behavior: Behavior, *, invert: bool = False
) -> list[Aligned]:
    """Cut `text` at the delimiters or, with `invert`, at the stretches between them."""
    parts: list[tuple[int, int, bool]] = []
    done = 0
    for start, end in delimiters:
        if done < start:
            parts.append((done, start, invert))
        parts.append((start, end, not invert))
        done = end
    if done < len(text):
        parts.append((done, len(text), invert))

    words: list[Span] = []
    previous = False
    for start, end, is_delimiter in parts:
        joins = {
            "contiguous": is_delimiter == previous,
            "merged_with_previous": is_delimiter and not previous,
            "merged_with_next": previous and not is_delimiter,
        }.get(behavior, False)
        if joins and words:
            words[-1] = words[-1][0], end
        elif not (is_delimiter and behavior == "removed"):
            words.append((start, end))
        previous = is_delimiter
    return [text[start:end] for start, end in words]


def _where(text: Aligned, test: Callable[[str], bool]) -> list[Span]:
    return [(i, i + 1) for i, char in enumerate(text.text) if test(char)]


@frozen
class Split(Splitter):
    """Cuts at the matches of a pattern."""

    kind = "split"
    pattern: Pattern
    """What finds the delimiters."""
    behavior: Behavior = "isolated"
    """What becomes of a delimiter: "isolated" (a word of its own), "removed",
    "merged_with_previous", "merged_with_next" or "contiguous" (a run is one word)."""
    invert: bool = False
    """Whether the delimiters are the stretches between the matches instead."""

    def split(self, text: Aligned) -> list[Aligned]:
        return cut(text, self.pattern.find_all(text.text), self.behavior, invert=self.invert)


@frozen
class Whitespace(Splitter):
    """Keeps what lies between runs of whitespace."""

    kind = "whitespace"

    def split(self, text: Aligned) -> list[Aligned]:
        return cut(text, _where(text, WHITESPACE.__contains__), "removed")


@frozen
class WordRuns(Splitter):
    """Keeps each run of word characters, and each run of others that are not whitespace."""

    kind = "word_runs"
    unicode: int = 16
    """The Unicode version of its tables."""

    def split(self, text: Aligned) -> Iterator[Aligned]:
        start = 0
        for group, run in groupby(text.text, self._group):
            end = start + len(list(run))
            if group is not None:
                yield text[start:end]
            start = end

    def _group(self, char: str) -> bool | None:
        return None if char in WHITESPACE else unicode.has("Word", char, self.unicode)


@frozen
class Punctuation(Splitter):
    """Cuts at each punctuation character. After `Whitespace`, this is BERT's split."""

    kind = "punctuation"
    behavior: Behavior = "isolated"
    """Where a punctuation character goes, as in `Split`."""
    unicode: int = 8
    """The Unicode version of its tables."""

    def split(self, text: Aligned) -> list[Aligned]:
        return cut(text, _where(text, lambda c: is_punctuation(c, self.unicode)), self.behavior)

    def as_split(self) -> Split:
        """The same cuts, for an engine that lacks these tables."""
        return Split(Pattern.any_of(punctuation_ranges(self.unicode)), self.behavior)


@frozen
class Digits(Splitter):
    """Parts numeric characters from the rest, and from each other if `individual`."""

    kind = "digits"
    individual: bool = False
    """Whether each numeric character is a word."""
    unicode: int = 17
    """The Unicode version of its tables."""

    def split(self, text: Aligned) -> list[Aligned]:
        digits = _where(text, lambda char: unicode.has("N", char, self.unicode))
        return cut(text, digits, "isolated" if self.individual else "contiguous")

    def as_split(self) -> Split:
        """The same cuts, for an engine that lacks these tables."""
        digits = Pattern.any_of(unicode.ranges("N", self.unicode))
        return Split(digits, "isolated" if self.individual else "contiguous")


@frozen
class FixedLength(Splitter):
    """Cuts after every `length` characters."""

    kind = "fixed_length"
    length: int
    """The characters in each word. The last may have fewer."""

    def validate(self) -> None:
        if self.length < 1:
            raise ConfigError(f"length must be 1 or more, not {self.length}.")

    def split(self, text: Aligned) -> list[Aligned]:
        return [text[at : at + self.length] for at in range(0, len(text), self.length)]


@frozen
class Metaspace(Splitter):
    """Writes U+0020 as `marker`, may put one in front, and may cut before each."""

    kind = "metaspace"
    marker: str = "▁"
    """The character that stands for a space."""
    prepend: Literal["always", "first", "never"] = "always"
    """Which stretches between added tokens get a marker in front. "first" is the text's start."""
    cut: bool = True
    """Whether each marker starts a word."""

    def validate(self) -> None:
        if len(self.marker) != 1:
            raise ConfigError(f"marker must be one character, not {self.marker!r}.")

    def split(self, text: Aligned) -> list[Aligned]:
        text = Aligned(text.text.replace(" ", self.marker), text.spans)
        wanted = self.prepend == "always" or (self.prepend == "first" and text.spans[0][0] == 0)
        if wanted and not text.text.startswith(self.marker):
            text = text.prepend(self.marker)
        if not self.cut:
            return [text]
        return cut(text, _where(text, self.marker.__eq__), "merged_with_next")


@frozen
class MarkWords(Splitter):
    """Drops all whitespace, and puts `marker` before each word that lacks one. It cuts nothing."""

    kind = "mark_words"
    marker: str = "▁"
    """What starts each word."""
    prepend: Literal["always", "first", "never"] = "always"
    """Whether the first word gets one."""

    def validate(self) -> None:
        Metaspace(self.marker)

    def split(self, text: Aligned) -> list[Aligned]:
        wanted = self.prepend == "always" or (self.prepend == "first" and text.spans[0][0] == 0)
        words = [
            word.prepend(self.marker) if (at or wanted) and word.text[0] != self.marker else word
            for at, word in enumerate(Whitespace().split(text))
        ]
        spans = [span for word in words for span in word.spans]
        return [Aligned("".join(word.text for word in words), spans)]


@frozen
class Scripts(Splitter):
    """Cuts where the script changes, with kana counted as Han.

    A space or a character of no script goes with what precedes it, and is dropped at the start.
    """

    kind = "scripts"
    unicode: int = 9
    """The Unicode version of its tables."""

    def split(self, text: Aligned) -> list[Aligned]:
        starts, previous = [], None
        for at, char in enumerate(text.text):
            script = "Unknown" if char == " " else unicode.script(char, self.unicode)
            if char == "ー" or script in ("Hiragana", "Katakana"):
                script = "Han"
            if script not in ("Unknown", previous):
                starts.append(at)
                previous = script
        return [text[start:end] for start, end in pairwise([*starts, len(text)])]


@frozen
class PrefixSpace(Splitter):
    """Puts a space before each word that lacks one."""

    kind = "prefix_space"

    def split(self, text: Aligned) -> list[Aligned]:
        return [text if text.text.startswith(" ") else text.prepend(" ")]


@frozen
class ByteLevel(Splitter):
    """Spells each word's UTF-8 bytes in GPT-2's alphabet. It cuts nothing."""

    kind = "byte_level"

    def split(self, text: Aligned) -> list[Aligned]:
        return [text.map(lambda char: spell_bytes(char.encode()))]
