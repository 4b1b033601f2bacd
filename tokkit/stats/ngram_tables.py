"""What an n-gram language model has counted, and the probabilities that follow from it."""

from collections.abc import Sequence

import numpy as np

from tokkit.stats import smoothing
from tokkit.stats.ngram_index import Ints, NgramIndex, preceding
from tokkit.stats.ngram_settings import Settings
from tokkit.stats.smoothing import Floats, Level


class NgramTables:
    """Fitted to rows of symbols below `size`. The last symbol begins each row."""

    def __init__(self, settings: Settings, size: int, symbols: Ints, starts: Ints) -> None:
        self._settings = settings
        self.index = NgramIndex(size)
        # By order: the count or the probability of each n-gram, and each context's total or weight.
        self.values: dict[int, Floats] = {}
        self.contexts: dict[int, Floats] = {}
        levels, suffixes = self._count(symbols, starts)
        if "kneser_ney" in settings.smoothing:
            _count_left_neighbours(levels, suffixes)
        for n, level in levels.items():
            self.values[n], self.contexts[n] = self._smooth(n, level, suffixes[n])

    def probabilities(self, symbols: Ints, starts: Ints) -> Floats:
        """The probability of each symbol, given those before it in its row."""
        depth = np.arange(len(symbols)) - np.repeat(starts[:-1], np.diff(starts))
        chances, contexts = np.ones(len(symbols)), np.zeros(len(symbols), np.int64)
        for n, numbers in enumerate(self.index.walk(symbols, starts, self._settings.order), 1):
            values = _take(self.values[n], numbers, 0)
            if self._settings.is_additive:
                here = self._additive(values, _take(self.contexts[n], contexts, 0))
                chances = np.where(depth >= n - 1, here, chances)
            else:
                backed_off = chances * _take(self.contexts[n], contexts, 1)
                chances = np.where(numbers >= 0, values, backed_off)
            contexts = preceding(numbers, starts)
        return chances

    def distribution(self, context: Sequence[int]) -> Floats:
        """The probability of every symbol after `context`."""
        given = np.array(context[max(len(context) - self._settings.order + 1, 0) :], np.int64)
        is_additive = self._settings.is_additive
        values = self.values[1].copy()
        walk = self.index.walk(given, np.array([0, len(given)]), len(given))
        for n, numbers in enumerate(walk if len(given) else (), start=2):
            prefix = int(numbers[-1])
            values *= 0 if is_additive else self.contexts[n][prefix] if prefix >= 0 else 1
            seen = self.index.following(n, prefix)
            values[self.index.keys[n][seen] % self.index.size] = self.values[n][seen]
        return self._additive(values, np.full(1, values.sum())) if is_additive else values

    def _count(self, symbols: Ints, starts: Ints) -> tuple[dict[int, Level], dict[int, Ints]]:
        """By order: the counts, and the number of each n-gram less its first symbol."""
        index = self.index
        levels: dict[int, Level] = {}
        suffixes: dict[int, Ints] = {}
        shorter = np.zeros(len(symbols), np.int64)
        walk = index.walk(symbols, starts, self._settings.order, learn=True)
        for n, numbers in enumerate(walk, start=1):
            keys, places = index.keys[n], numbers >= 0
            counts = np.bincount(numbers[places], minlength=len(keys))
            levels[n] = Level(counts, keys // index.size, len(index.keys.get(n - 1, [0])))
            suffixes[n] = np.zeros(len(keys), np.int64)
            suffixes[n][numbers[places]] = shorter[places]
            shorter = numbers
        levels[1].counts[-1] = 0  # the start is given, never predicted
        return levels, suffixes

    def _smooth(self, n: int, level: Level, suffixes: Ints) -> smoothing.Smoothed:
        settings, outcomes = self._settings, self.index.size - 1
        if settings.is_additive:
            return level.counts.astype(np.float64), level.sums(level.counts)
        uniform = np.append(np.full(outcomes, 1 / outcomes), 0)
        lower = self.values[n - 1][suffixes] if n > 1 else uniform
        if settings.smoothing == "katz":
            return smoothing.katz(level, lower, outcomes)
        if settings.smoothing == "interpolated":
            return smoothing.linear(level, lower, settings.all_weights[: n + 1])
        modified = settings.smoothing == "modified_kneser_ney"
        return smoothing.kneser_ney(level, lower, settings.discount, modified)

    def _additive(self, counts: Floats, totals: Floats) -> Floats:
        # As in NLTK, `<s>` is one of the outcomes here.
        totals = totals + self._settings.added * self.index.size
        return (counts + self._settings.added) / np.where(totals > 0, totals, 1)


def _count_left_neighbours(levels: dict[int, Level], suffixes: dict[int, Ints]) -> None:
    """Kneser-Ney's counts below the top order. What begins a text keeps its own count."""
    for n in range(1, len(levels)):
        counts = levels[n].counts
        neighbours = np.bincount(suffixes[n + 1], minlength=len(counts))
        counts[neighbours > 0] = neighbours[neighbours > 0]


def _take(values: Floats, numbers: Ints, missing: float) -> Floats:
    taken = np.full(len(numbers), float(missing))
    taken[numbers >= 0] = values[numbers[numbers >= 0]]
    return taken
