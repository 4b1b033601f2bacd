"""Smoothed n-gram probabilities, in the form that an ARPA file holds.

P(w | context) is stored if that n-gram was seen, and is otherwise the context's backoff weight
times P(w | the context less its first token).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tokkit.stats.ngram_index import Ints

Floats = NDArray[np.float64]
Smoothed = tuple[Floats, Floats]
"""The probability of each n-gram of one order, and the backoff weight of each context."""

_KATZ_RELIABLE_ABOVE = 5
_FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)


@dataclass(frozen=True)
class Level:
    """The n-grams of one order. A unigram's context is the empty one, numbered 0."""

    counts: Ints
    context: Ints
    contexts: int

    def sums(self, values: Ints | Floats | NDArray[np.bool_]) -> Floats:
        """For each context, the sum of `values` over its n-grams."""
        return np.bincount(self.context, values, self.contexts).astype(np.float64)


def _interpolate(level: Level, kept: Floats, lower: Floats) -> Smoothed:
    """Each n-gram keeps a part of its count. What its context gives up follows `lower`."""
    totals = level.sums(level.counts)
    given_up = level.sums(level.counts - kept)
    backoff = np.divide(given_up, totals, out=np.ones(level.contexts), where=totals > 0)
    return kept / totals[level.context] + backoff[level.context] * lower, backoff


def linear(level: Level, lower: Floats, weights: Sequence[float]) -> Smoothed:
    """`weights` run up to this order's. After an unseen context the lower ones are rescaled."""
    share = weights[-1] / sum(weights) if any(weights) else 1.0
    return _interpolate(level, level.counts.astype(np.float64) * share, lower)


def kneser_ney(level: Level, lower: Floats, discount: float | None, modified: bool) -> Smoothed:
    """The level's counts are already those of distinct left neighbours, below the top order."""
    n = np.bincount(level.counts.clip(max=5), minlength=6).tolist()
    ratio = n[1] / (n[1] + 2 * n[2]) if n[1] and n[2] else _FALLBACK_DISCOUNTS[0]
    discounts: Sequence[float] = [discount or ratio] * 3
    if modified:
        discounts = [r - (r + 1) * ratio * n[r + 1] / n[r] if n[r] else 0 for r in (1, 2, 3)]
        if not all(0 < d < r for r, d in enumerate(discounts, 1)):
            discounts = _FALLBACK_DISCOUNTS  # too little text for the estimate
    taken = np.array([0, *discounts])[level.counts.clip(max=3)]
    return _interpolate(level, level.counts - taken, lower)


def katz(level: Level, lower: Floats, outcomes: int) -> Smoothed:
    """Good-Turing discounts for low counts; what they free goes to the unseen n-grams alone."""
    counts, seen = level.counts, level.counts > 0
    kept = counts * _good_turing(counts)[counts.clip(max=_KATZ_RELIABLE_ABOVE + 1)]
    totals, freed = level.sums(counts), level.sums(counts - kept)
    # A context whose counts are all reliable frees nothing, so it counts one more occurrence.
    extra = freed == 0
    is_full = level.sums(seen) == outcomes
    freed = np.where(is_full, 0, freed + extra)
    totals = np.where(is_full, level.sums(kept), totals + extra)
    unseen_share = np.where(is_full, 1, 1 - level.sums(lower * seen))
    backoff = np.where(is_full, 1, freed / totals / unseen_share)
    return np.where(seen, kept / totals[level.context], backoff[level.context] * lower), backoff


def _good_turing(counts: Ints) -> Floats:
    """The share that each count keeps, from 0 to the first reliable one."""
    k = _KATZ_RELIABLE_ABOVE
    n = np.bincount(counts.clip(max=k + 2), minlength=k + 3).tolist()
    rare = range(1, k + 1)
    shares = [1 - _FALLBACK_DISCOUNTS[0] / r for r in rare]
    if all(n[1 : k + 2]) and (common := (k + 1) * n[k + 1] / n[1]) < 1:
        estimated = [((r + 1) * n[r + 1] / (r * n[r]) - common) / (1 - common) for r in rare]
        shares = estimated if all(0 < share <= 1 for share in estimated) else shares
    return np.array([0, *shares, 1])
