"""What a Unigram learner is asked for, and the steps that it offers."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal, Protocol

Loss = Literal["tokens", "likelihood"]

COSTS_PER_NAT = 128
"""A cost is a negative log probability in this unit. Sums of such scores are exact even in single
precision, so every library breaks ties alike."""
MAX_GIVEN_COST = 65535


@dataclass(frozen=True, kw_only=True)
class UnigramTask:
    """Which pieces may be learned, and how many. Every character in `groups` stays a piece."""

    size: int
    """How many pieces to end with, apart from characters and given pieces that are kept."""
    groups: dict[str, int]
    """As in `Alphabet`. No piece holds a character that is not here."""
    reserved: Collection[str] = ()
    """What no piece may spell."""
    max_length: int = 16
    """Of a piece, in characters."""
    min_frequency: int = 1
    """The least count of a candidate piece."""
    loss: Loss = "tokens"
    """What pruning aims at: the fewest tokens, or the highest likelihood."""
    given: dict[str, int] = field(default_factory=dict)
    """Pieces of an existing vocabulary, with costs that do not change."""
    keep_given: bool = True
    """Whether the `given` pieces all stay, or may be pruned too."""

    @staticmethod
    def rounded(score: float) -> float:
        """Another trainer's score as a whole number of costs, so that all libraries tie alike."""
        return round(score * COSTS_PER_NAT) / COSTS_PER_NAT

    @property
    def least_seeds(self) -> int:
        """How many candidate pieces to start from at least, if the text has them."""
        return self.size

    @property
    def most_seeds(self) -> int:
        """How many to start from at most."""
        return max(2 * self.size, min(max(30 * self.size, 10_000), 1_000_000))


class UnigramLearner(Protocol):
    """A vocabulary in training. It starts with every seed."""

    def size(self) -> int:
        """The number of pieces that may be dropped."""

    def estimate(self) -> None:
        """One step of EM: new costs from how often each piece is expected to be used."""

    def prune(self, size: int, /) -> tuple[float, int]:
        """Keep the `size` droppable pieces that are worth most.

        Returns the negative log likelihood and the tokens of the best segmentations, from before.
        """

    def restore(self, most: int, /) -> None:
        """Take back at most this many dropped seeds, those that would save most tokens."""

    def costs(self) -> Mapping[str, int]:
        """The cost of each piece, in code point order."""
