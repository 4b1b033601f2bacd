"""How evenly a tokenizer treats groups of texts, and how evenly it uses its ids."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

_RENYI_ORDER = 2.5


@dataclass(frozen=True, kw_only=True)
class Spread:
    """One tokenizer across the groups. 1 and 0 mean that all fare alike."""

    tokenizer: str
    """The tokenizer's name."""
    by: Literal["tokens", "bytes_per_token"]
    """Tokens on parallel text. Bytes per token also differ by script, so they say less."""
    worst: str
    """The group that fares worst."""
    best: str
    """The group that fares best."""
    worst_over_best: float
    """The worst group's tokens over the best's: for the same content, or for as many bytes."""
    gini: float
    """The Gini coefficient of the groups' values."""


def spread_of(
    tokenizer: str, by: Literal["tokens", "bytes_per_token"], values: Mapping[str, float]
) -> Spread:
    """`values` has a number above 0 for each group."""
    low, high = min(values, key=values.__getitem__), max(values, key=values.__getitem__)
    worst, best = (high, low) if by == "tokens" else (low, high)
    return Spread(
        tokenizer=tokenizer,
        by=by,
        worst=worst,
        best=best,
        worst_over_best=values[high] / values[low],
        gini=_gini(list(values.values())),
    )


def _gini(values: Sequence[float]) -> float:
    """The mean difference between two values, over twice the mean."""
    return sum(abs(a - b) for a in values for b in values) / (2 * len(values) * sum(values))


def renyi_efficiency(counts: Any, vocab_size: int) -> float:
    """The Rényi entropy of an array of each id's uses, over that of a vocabulary used evenly."""
    if vocab_size < 2 or not counts.any():
        return 0.0
    power_sum = float(((counts / counts.sum()) ** _RENYI_ORDER).sum())
    return math.log(1 / power_sum) / (_RENYI_ORDER - 1) / math.log(vocab_size)
