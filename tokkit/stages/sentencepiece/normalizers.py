"""The two ways to apply a charsmap: sentencepiece's, and tokenizers'."""

import re
from collections.abc import Iterator
from dataclasses import field
from itertools import pairwise
from typing import Literal

from tokkit.errors import ConfigError
from tokkit.stages.aligned import Aligned
from tokkit.stages.base import Normalizer
from tokkit.stages.characters import MARKER, longest_of
from tokkit.stages.sentencepiece.charsmap import Charsmap, parse_charsmap
from tokkit.support.caching import cached_property
from tokkit.support.frozen import frozen
from tokkit.text import unicode

_WHOLE_CLUSTER_BYTES = 5


@frozen
class SentencePieceNormalizer(Normalizer):
    """Replaces the longest key at each position, then tidies and marks the spaces.

    A character's span runs to where the next one starts, so it takes in what was dropped.
    """

    kind = "sentencepiece"
    charsmap: bytes = field(default=b"", repr=False)
    """The replacement rules, compiled as a `.model` holds them."""
    user_defined: tuple[str, ...] = ()
    """Symbols that the charsmap leaves alone."""
    add_dummy_prefix: bool = True
    """Whether to put a space before the text."""
    remove_extra_whitespaces: bool = True
    """Whether to drop spaces at the ends, and make each run of them one."""
    escape_whitespaces: bool = True
    """Whether to write each space as `▁`."""
    whitespace_as_suffix: bool = False
    """The dummy space goes last, not first."""

    def validate(self) -> None:
        if "" in self.user_defined:
            raise ConfigError("A user-defined symbol cannot be empty.")
        self.rules  # noqa: B018 (parsing them checks them)

    @cached_property
    def rules(self) -> Charsmap:
        """The charsmap, parsed."""
        return parse_charsmap(self.charsmap)

    @property
    def decoder_strip(self) -> Literal["none", "first", "leading"]:
        """The `strip` of the decoder that sentencepiece pairs with these settings."""
        if self.remove_extra_whitespaces:
            return "leading"
        return "first" if self.add_dummy_prefix else "none"

    @cached_property
    def _user_defined(self) -> re.Pattern[str]:
        return longest_of(self.user_defined)

    def replacements(self, text: str) -> Iterator[tuple[int, int, str]]:
        """The text in parts, each as (start, end, what it becomes)."""
        start = 0
        while start < len(text):
            if symbol := self._user_defined.match(text, start):
                end, replacement = symbol.end(), symbol[0]
            elif found := self.rules.matches(text, start):
                end, replacement = found[-1]
            else:
                end, replacement = start + 1, text[start]
            yield start, end, replacement
            start = end

    def normalize(self, text: Aligned) -> Aligned:
        tidy = self.remove_extra_whitespaces
        space = MARKER if self.escape_whitespaces else " "
        chars: list[str] = []
        starts: list[int] = []
        has_begun, after_space = False, tidy
        for start, _, part in self.replacements(text.text):
            if tidy and not has_begun and part == " ":
                continue
            if not has_begun and self.add_dummy_prefix and not self.whitespace_as_suffix:
                chars, starts = [space], [start]
            has_begun = True
            if part := part.lstrip(" ") if after_space else part:
                chars += part.replace(" ", space)
                starts += [start] * len(part)
                after_space = tidy and part.endswith(" ")
        if not has_begun:
            return text[:0]

        end = len(text)
        while tidy and chars and chars[-1] == space:
            chars.pop()
            end = starts.pop()
        if self.add_dummy_prefix and self.whitespace_as_suffix:
            chars.append(space)
            starts.append(end)
        places = [text.span(at, at)[0] for at in (*starts, end)]
        return Aligned("".join(chars), list(pairwise(places)))


@frozen
class Precompiled(Normalizer):
    """A charsmap as tokenizers applies it, one grapheme cluster at a time.

    A cluster under six bytes is replaced whole by the value of the shortest key that begins it.
    In any other, each character is looked up alone.
    """

    kind = "precompiled"
    charsmap: bytes = field(repr=False)
    """The replacement rules, compiled as a `.model` holds them."""
    unicode: int = 17
    """The Unicode version of its grapheme clusters."""

    def validate(self) -> None:
        unicode.grapheme_classes(self.unicode)
        self.rules  # noqa: B018 (parsing them checks them)

    @cached_property
    def rules(self) -> Charsmap:
        """The charsmap, parsed."""
        return parse_charsmap(self.charsmap)

    def replacements(self, text: str) -> Iterator[tuple[str, str]]:
        """The text in parts, each with what it becomes."""
        for cluster in unicode.graphemes(text, self.unicode):
            is_short = len(cluster.encode()) <= _WHOLE_CLUSTER_BYTES
            for part in [cluster] if is_short and self.rules.matches(cluster) else cluster:
                found = self.rules.matches(part)
                yield part, found[0][1] if found else part

    def normalize(self, text: Aligned) -> Aligned:
        changes: list[tuple[str, int]] = []
        for old, new in self.replacements(text.text):
            changes += [(char, int(at >= len(old))) for at, char in enumerate(new)]
            # What is dropped at the very start goes unrecorded, which shifts all later spans.
            if len(new) < len(old) and changes:
                char, change = changes.pop()
                changes.append((char, change + len(new) - len(old)))
        return text.rewrite(changes)
