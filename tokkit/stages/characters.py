"""Character classes and patterns that several stages share."""

import re
from collections.abc import Iterable

from tokkit.text import unicode
from tokkit.text.unicode import sets

MARKER = "▁"
"""Stands for a space, in the vocabularies that follow sentencepiece."""
WHITESPACE = (
    "\t\n\v\f\r \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009"
    "\u200a\u2028\u2029\u202f\u205f\u3000"
)
"""Unicode's White_Space, the same in every version since 6.3."""

ASCII_PUNCTUATION = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"


def is_punctuation(char: str, version: int) -> bool:
    """BERT's punctuation: category P, and ASCII symbols such as `$`."""
    return char in ASCII_PUNCTUATION or unicode.has("P", char, version)


def punctuation_ranges(version: int) -> sets.Ranges:
    """The characters that `is_punctuation` accepts."""
    return sets.union(sets.of_points(map(ord, ASCII_PUNCTUATION)), unicode.ranges("P", version))


def longest_of(symbols: Iterable[str]) -> re.Pattern[str]:
    """A pattern for the longest of `symbols`."""
    return re.compile("|".join(map(re.escape, sorted(symbols, key=len, reverse=True))) or "(?!)")
