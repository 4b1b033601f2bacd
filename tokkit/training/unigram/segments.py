"""The stretches of words that pieces may span."""

from collections import Counter
from collections.abc import Iterator, Mapping

from tokkit.training.alphabet import ANY, joined_group

MAX_SEGMENT_LENGTH = 256
"""Longer stretches are cut here, which keeps the work linear and every sum within range."""


def cut_words(words: Mapping[str, int], groups: Mapping[str, int]) -> Counter[str]:
    """The count of each segment. Characters outside `groups` are in none."""
    segments: Counter[str] = Counter()
    for word, count in words.items():
        for segment in filter(None, _cut(word, groups)):
            segments[segment] += count
    return segments


def _cut(word: str, groups: Mapping[str, int]) -> Iterator[str]:
    segment, group = "", ANY
    for char in word:
        if char not in groups:
            yield segment
            segment, group = "", ANY
            continue
        joined = joined_group(group, groups[char])
        # tokenizer.json needs a cut inside a typed `<0x41>`, which no piece may then cross.
        in_byte_piece = char == "0" and segment.endswith("<")
        starts_word = char == "▁" and not segment.endswith("▁")
        if joined is None or starts_word or in_byte_piece or len(segment) == MAX_SEGMENT_LENGTH:
            yield segment
            segment, group = char, groups[char]
        else:
            segment, group = segment + char, joined
    yield segment
