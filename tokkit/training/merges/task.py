"""What a merge learner is asked, and what it answers."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal, Protocol

from tokkit.errors import ConfigError
from tokkit.training.options import TieBreak


@dataclass(frozen=True, kw_only=True)
class MergeTask:
    """The starting symbols, and the rules by which pairs of symbols are chosen."""

    alphabet: tuple[str, ...]
    """In the order of their ids. Any other symbol in a word joins nothing."""
    groups: Mapping[str, int] = field(default_factory=dict)
    """Symbols of different groups never join. 0, the default, joins any group, and -1 none."""
    reserved: Set[str] = frozenset()
    """What no merge may spell."""
    prefix: str = ""
    """Marks every symbol but a word's first."""
    suffix: str = ""
    """Marks a word's end."""
    separate_suffix: bool = False
    """Whether `suffix` is a symbol of its own, or else part of the last character."""
    max_length: int | None = None
    """In starting symbols."""
    min_frequency: int = 1
    """The least count of a merged pair."""
    tie_break: TieBreak = "lowest_id"
    """Which of several pairs of equal score is merged first."""
    score: Literal["frequency", "likelihood"] = "frequency"
    """A pair's count, or that over the product of its two symbols' counts."""
    earlier: tuple[tuple[str, str], ...] = ()
    """Merges learned on other words. They are made first, in order, whatever their counts here."""
    max_words: int | None = None
    """No later merge spells more words than this: runs of characters that are not `spaces`."""
    spaces: str = ""
    """The characters that part words, for `max_words`."""

    def __post_init__(self) -> None:
        if self.earlier and self.score != "frequency":
            raise ConfigError('Earlier merges go only with score="frequency".')

    def spell(self, char: str, first: bool, last: bool) -> str:
        """The starting symbol for a character at this place in a word."""
        fused = last and not self.separate_suffix
        return ("" if first else self.prefix) + char + (self.suffix if fused else "")

    def join(self, left: str, right: str) -> str:
        """The piece that merging two symbols makes."""
        return left + right[len(self.prefix) :]

    def has_too_many_words(self, piece: str) -> bool:
        """Whether `piece` spells more than `max_words` words."""
        words = (run for is_space, run in groupby(piece, self.spaces.__contains__) if not is_space)
        return self.max_words is not None and len(list(words)) > self.max_words


class MergeLearner(Protocol):
    def learn(self, most: int) -> list[tuple[int, int, int, float]]:
        """Up to `most` more merges: (left id, right id, count, score). Empty when none is left."""

    def uses(self) -> list[int]:
        """How often each symbol stands in the words now: the alphabet's, then each merge's."""
