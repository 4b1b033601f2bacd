"""Which characters get an id, and which of them may share a piece."""

from collections.abc import Collection
from dataclasses import dataclass

from tokkit.stages.characters import MARKER
from tokkit.stages.unigram import float32
from tokkit.text import unicode
from tokkit.training.options import MarkedSpaceOptions
from tokkit.training.word_counts import WordCounts

ANY = 0
"""The group of a character that may share a piece with any other."""
ALONE = -1
"""The group of a character that shares a piece with none."""

SCRIPT_UNICODE = 16
_DIGITS = frozenset("0123456789０１２３４５６７８９")
_COUNTED_AS = {"Hiragana": "Han", "Katakana": "Han", "Unknown": "Common"}


@dataclass(frozen=True)
class Alphabet:
    """The count of each character, commonest first and then by code point."""

    kept: dict[str, int]
    """The characters that get an id."""
    left_out: dict[str, int]
    """The characters that get none."""
    groups: dict[str, int]
    """For each kept character. Apart from those in `ANY`, a piece's characters are of one group."""
    left_out_tokens: int
    """The tokens that the characters left out take: byte pieces, or else one each."""


def choose_alphabet(
    words: WordCounts, options: MarkedSpaceOptions, reserved: Collection[str]
) -> Alphabet:
    """The commonest characters that make up `character_coverage` of the text, and `▁`.

    Those in `reserved` are left out, and so is U+0000, which no sentencepiece model can hold.
    """
    counts = words.characters()
    usable = {char: n for char, n in counts.items() if char != "\0" and char not in reserved}
    # sentencepiece compares coverage in single precision, which can move the last character.
    total, covered, wanted = sum(usable.values()), 0, float32(options.character_coverage)
    kept = {}
    for char, count in usable.items():
        if wanted == 1 or float32(covered / total) < wanted or char == MARKER:
            kept[char] = count
            covered += count
    left_out = {char: count for char, count in counts.items() if char not in kept}
    tokens = sum(n * (len(c.encode()) if options.byte_fallback else 1) for c, n in left_out.items())
    return Alphabet(kept, left_out, _groups(kept, options), tokens)


def _groups(chars: Collection[str], options: MarkedSpaceOptions) -> dict[str, int]:
    """sentencepiece's rule: one script a piece, where digits and punctuation are one script."""
    numbers = {"Inherited": ANY}
    groups = {}
    for char in chars:
        if options.split_digits and char in _DIGITS:
            groups[char] = ALONE
        elif options.split == "whitespace" or char == MARKER:
            groups[char] = ANY
        else:
            script = "Han" if char == "ー" else unicode.script(char, SCRIPT_UNICODE)
            if script == "Common" and not options.sentencepiece_rules and _is_modifier(char):
                script = "Inherited"  # it is a letter of whichever word it stands in
            groups[char] = numbers.setdefault(_COUNTED_AS.get(script, script), len(numbers))
    return groups


def _is_modifier(char: str) -> bool:
    return unicode.has("Lm", char, SCRIPT_UNICODE)


def joined_group(left: int, right: int) -> int | None:
    """The group of a piece made of two, or None if they may not be joined."""
    if ALONE in (left, right) or (left != right and ANY not in (left, right)):
        return None
    return max(left, right)
