"""Tokens that are cut out of the text before the model sees it."""

from collections.abc import Iterator, Mapping
from functools import cache

from tokkit.errors import ConfigError
from tokkit.records import Record
from tokkit.stages.characters import WHITESPACE, longest_of
from tokkit.support.frozen import frozen
from tokkit.support.limits import MAX_VOCAB_SIZE
from tokkit.text import unicode
from tokkit.text.unicode import sets

FLAGS = ("special", "normalized", "single_word", "lstrip", "rstrip")
"""The fields of an added token that tokenizers and transformers store too."""


@frozen
class AddedToken(Record):
    """A special token matches only where the caller allows it; any other always does."""

    id: int
    """Its id, which may be one of the model's or a later one."""
    content: str
    """The text that it matches."""
    special: bool = False
    """Whether it needs `allowed_special`, and is left out by `skip_special_tokens`."""
    normalized: bool = False
    """Matched after the normalizers, its own text normalized too."""
    single_word: bool = False
    """Refuses a match that touches a word character."""
    lstrip: bool = False
    """A match takes in the whitespace before it."""
    rstrip: bool = False
    """A match takes in the whitespace after it."""
    rescans: bool = False
    """tokenizers 1.0's search: it goes on after stripped whitespace, tries again inside a match
    that `single_word` refused, and has word characters of its own."""

    def validate(self) -> None:
        if not self.content:
            raise ConfigError("An added token cannot be empty.")
        if not 0 <= self.id < MAX_VOCAB_SIZE:
            raise ConfigError(
                f"The id of {self.content!r} is {self.id}; it must be from 0 to the limit of "
                f"{MAX_VOCAB_SIZE - 1:,}."
            )


WORD_UNICODE = 16
"""The Unicode version of the word characters that `single_word` looks for."""


@cache
def word_chars(rescans: bool) -> sets.Ranges:
    """What a `single_word` token may not touch."""
    if rescans:
        return sets.union(unicode.ranges("Alphabetic", 18), unicode.ranges("Word", 8))
    return unicode.ranges("Word", WORD_UNICODE)


def _is_word(char: str, token: AddedToken) -> bool:
    return sets.contains(word_chars(token.rescans), ord(char))


class AddedTokenMatcher:
    """Finds added tokens by their spelling: leftmost, then longest."""

    def __init__(self, tokens: Mapping[str, AddedToken]) -> None:
        self._tokens = tokens
        self._pattern = longest_of(filter(None, tokens))

    def split(self, text: str) -> Iterator[tuple[int | None, int, int]]:
        """(id, start, end) for each token, and (None, start, end) for each stretch between."""
        done = resume = 0
        while match := self._pattern.search(text, resume):
            token = self._tokens[match[0]]
            start, end = match.span()
            neighbours = text[max(start - 1, 0) : start] + text[end : end + 1]
            if token.single_word and any(_is_word(char, token) for char in neighbours):
                resume = start + 1 if token.rescans else end
                continue
            if token.lstrip:
                start = done + len(text[done:start].rstrip(WHITESPACE))
            while token.rstrip and end < len(text) and text[end] in WHITESPACE:
                end += 1
            if done < start:
                yield None, done, start
            if start < end:
                yield token.id, start, end
            done, resume = end, end if token.rescans else match.end()
        if done < len(text):
            yield None, done, len(text)
