"""sentencepiece's BPE, word and character models. Each takes the whole text as one word."""

import re
from abc import abstractmethod
from collections.abc import Iterator
from typing import Literal

from tokkit.errors import ConfigError
from tokkit.stages.base import Match, Model, TokenPath, Word
from tokkit.stages.characters import MARKER, longest_of
from tokkit.stages.merging import merge_all
from tokkit.stages.sentencepiece.pieces import PieceTypes, spell_unknown
from tokkit.support.caching import cached_property
from tokkit.support.frozen import frozen

_MAX_UNUSED_DEPTH = 100
_NO_ID = -1
_WORD = re.compile(f".[^{MARKER}]*", re.DOTALL)


@frozen
class SentencePieceModel(Model):
    """A vocabulary with a score and a type for each piece."""

    scores: tuple[float, ...]
    """One for each id."""
    unknown: str | None = None
    """The piece for text that the vocabulary lacks."""
    byte_fallback: bool = False
    """Whether such text becomes pieces like `<0x41>` instead."""
    sentencepiece: PieceTypes = PieceTypes()
    """The pieces that sentencepiece treats apart."""

    def validate(self) -> None:
        super().validate()
        self.sentencepiece.check(self)
        if len(self.scores) != len(self.vocab):
            raise ConfigError(f"There are {len(self.vocab)} pieces but {len(self.scores)} scores.")

    @cached_property
    def reserved(self) -> frozenset[int]:
        """The ids that no text matches."""
        return frozenset(self.sentencepiece.reserved(self))

    @cached_property
    def unused(self) -> frozenset[int]:
        """The ids that are never given."""
        return frozenset(self.sentencepiece.unused)

    @cached_property
    def user_defined(self) -> frozenset[int]:
        """The ids of the pieces that are kept whole."""
        return frozenset(self.sentencepiece.user_defined)

    @cached_property
    def _user_symbols(self) -> re.Pattern[str]:
        return longest_of([self.vocab[id] or "" for id in self.user_defined])

    def find(self, piece: str, word: Word) -> int | None:
        """The id of `piece`, if text may match it."""
        found = self.visible_id(piece, word)
        return None if found in self.reserved else found

    def symbols(self, word: Word) -> Iterator[tuple[int, int]]:
        """The range of each user-defined symbol, and of each character outside them."""
        start = 0
        while start < len(word.text):
            symbol = self._user_symbols.match(word.text, start)
            is_whole = symbol is not None and self.ids[symbol[0]] not in word.hidden
            end = symbol.end() if symbol and is_whole else start + 1
            yield start, end
            start = end

    @abstractmethod
    def path(self, word: Word) -> TokenPath:
        """The word's tokens, with None as the id of text that the vocabulary lacks."""

    def resolve(self, path: TokenPath, word: Word) -> list[Match]:
        """`path` with its unknown text turned into tokens."""
        return spell_unknown(path, word.text, self)

    def tokenize(self, word: Word) -> list[Match]:
        return self.resolve(self.path(word), word)


@frozen
class ScoredBpe(SentencePieceModel):
    """Joins the neighbours whose concatenation scores highest, leftmost on a tie.

    The halves need not be pieces themselves. A user-defined symbol joins nothing.
    """

    kind = "scored_merges"

    def path(self, word: Word) -> TokenPath:
        text = word.text
        middles: dict[tuple[int, int], int] = {}

        def join(left: Match, right: Match) -> tuple[float, int] | None:
            merged = self.find(text[left[1] : right[2]], word)
            if merged is None or not self.user_defined.isdisjoint((left[0], right[0])):
                return None
            if merged in self.unused:
                middles[left[1], right[2]] = left[2]
            return -self.scores[merged], merged

        def parts(start: int, end: int, depth: int) -> TokenPath:
            token = self.find(text[start:end], word)
            if token not in self.unused or depth > _MAX_UNUSED_DEPTH:
                return [(token, start, end)]
            if (middle := middles.get((start, end))) is None:
                return [(None, start, end)]
            return parts(start, middle, depth + 1) + parts(middle, end, depth + 1)

        found = (
            (self.find(text[start:end], word), start, end) for start, end in self.symbols(word)
        )
        symbols = [(_NO_ID if token is None else token, start, end) for token, start, end in found]
        merged = merge_all(symbols, join, word.on_merge)
        return [part for _, start, end in merged for part in parts(start, end, 0)]


@frozen
class SentencePieceLookup(SentencePieceModel):
    """One token for each word, which starts at a `▁`, or for each character.

    The scores are kept only to be written back.
    """

    kind = "sentencepiece_lookup"
    unit: Literal["word", "char"] = "word"
    """What one token is."""

    def path(self, word: Word) -> TokenPath:
        words = (match.span() for match in _WORD.finditer(word.text))
        path: TokenPath = []
        for start, end in words if self.unit == "word" else self.symbols(word):
            token = self.find(word.text[start:end], word)
            path.append((None if token in self.unused else token, start, end))
        return path
