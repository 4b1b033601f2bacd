"""Learning merges in plain Python. This defines the result, ties included."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import pairwise

from tokkit.training.alphabet import ANY, joined_group
from tokkit.training.merges.task import MergeTask

Pair = tuple[str, str]
_OUTSIDE = ""  # stands for any symbol that is not in the alphabet


class ReferenceLearner:
    """Holds each word as a list of symbols, and recounts the words that a merge changes."""

    def __init__(self, words: Mapping[str, int], task: MergeTask) -> None:
        self.task = task
        self.ids = {symbol: i for i, symbol in enumerate(task.alphabet)}
        self.lengths = dict.fromkeys(task.alphabet, 1)
        self.groups = {symbol: task.groups.get(symbol, ANY) for symbol in task.alphabet}
        self.words = [self._symbols(word) for word in words]
        self.repeats = list(words.values())
        self.symbol_counts: Counter[str] = Counter()
        self.pair_counts: Counter[Pair] = Counter()
        self.holders: defaultdict[Pair, set[int]] = defaultdict(set)
        self.refused: set[Pair] = set()
        self.earlier = iter(task.earlier)
        for index in range(len(self.words)):
            self._add_word(index)

    def learn(self, most: int) -> list[tuple[int, int, int, float]]:
        if most and (pair := next(self.earlier, None) or self._next_pair()):
            left, right = self.ids[pair[0]], self.ids[pair[1]]
            merge = (left, right, self.pair_counts[pair], float(self._score(pair)))
            self._merge(pair, self.task.join(*pair))
            return [merge]
        return []

    def uses(self) -> list[int]:
        return [self.symbol_counts[symbol] for symbol in self.ids]

    def _symbols(self, word: str) -> list[str]:
        symbols = [self.task.spell(c, at == 0, at == len(word) - 1) for at, c in enumerate(word)]
        if self.task.separate_suffix:
            symbols.append(self.task.suffix)
        return [symbol if symbol in self.ids else _OUTSIDE for symbol in symbols]

    def _next_pair(self) -> Pair | None:
        while (pair := self._best_pair()) and self._is_refused(pair):
            self.refused.add(pair)
            del self.pair_counts[pair]
        return pair

    def _is_refused(self, pair: Pair) -> bool:
        piece = self.task.join(*pair)
        is_taken = piece in self.ids or piece in self.task.reserved
        return is_taken or self._spells_suffix(pair) or self.task.has_too_many_words(piece)

    def _best_pair(self) -> Pair | None:
        scores: Mapping[Pair, float] = self.pair_counts
        if self.task.score == "likelihood":
            least = self.task.min_frequency
            scores = {pair: self._score(pair) for pair, n in scores.items() if n >= least}
        if not scores:
            return None
        top = max(scores.values())
        best = self._break_tie([pair for pair, score in scores.items() if score == top])
        return best if self.pair_counts[best] >= self.task.min_frequency else None

    def _score(self, pair: Pair) -> float:
        if self.task.score == "frequency":
            return self.pair_counts[pair]
        left, right = (float(self.symbol_counts[symbol]) for symbol in pair)
        return float(self.pair_counts[pair]) / (left * right)

    def _break_tie(self, pairs: list[Pair]) -> Pair:
        match self.task.tie_break:
            case "lowest_id":
                return min(pairs, key=lambda pair: (self.ids[pair[0]], self.ids[pair[1]]))
            case "first_seen":
                first = min(min(self.holders[pair]) for pair in pairs)
                return next(filter(set(pairs).__contains__, pairwise(self.words[first])))
            case "sentencepiece":
                return min(pairs, key=lambda p: (self._length(p), self.task.join(*p), p[0]))
            case "subword_nmt":
                return max(pairs)

    def _spells_suffix(self, pair: Pair) -> bool:
        """Whether typed text would become the end-of-word mark, and so decode as a space."""
        mark = self.task.suffix
        return bool(mark) and self.task.join(*pair).count(mark) > sum(s.count(mark) for s in pair)

    def _length(self, pair: Pair) -> int:
        return self.lengths[pair[0]] + self.lengths[pair[1]]

    def _may_join(self, pair: Pair) -> bool:
        return (
            _OUTSIDE not in pair
            and pair not in self.refused
            and joined_group(self.groups[pair[0]], self.groups[pair[1]]) is not None
            and (self.task.max_length is None or self._length(pair) <= self.task.max_length)
        )

    def _merge(self, pair: Pair, piece: str) -> None:
        self.ids[piece] = len(self.ids)
        self.lengths[piece] = self._length(pair)
        self.groups[piece] = max(self.groups[symbol] for symbol in pair)
        for index in list(self.holders[pair]):
            self._remove_word(index)
            merged: list[str] = []
            for symbol in self.words[index]:
                if merged and (merged[-1], symbol) == pair:
                    merged[-1] = piece
                else:
                    merged.append(symbol)
            self.words[index] = merged
            self._add_word(index)

    def _add_word(self, index: int) -> None:
        for symbol in self.words[index]:
            self.symbol_counts[symbol] += self.repeats[index]
        for pair in filter(self._may_join, pairwise(self.words[index])):
            self.pair_counts[pair] += self.repeats[index]
            self.holders[pair].add(index)

    def _remove_word(self, index: int) -> None:
        for symbol in self.words[index]:
            self.symbol_counts[symbol] -= self.repeats[index]
        for pair in pairwise(self.words[index]):
            if pair in self.pair_counts:
                self.pair_counts[pair] -= self.repeats[index]
                self.holders[pair].discard(index)
                if not self.pair_counts[pair]:
                    del self.pair_counts[pair], self.holders[pair]
