"""Parity-aware BPE in plain Python. This defines the result, ties included."""

from collections import Counter, deque
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from tokkit.training.merges.reference import Pair, ReferenceLearner
from tokkit.training.merges.task import MergeTask

if TYPE_CHECKING:
    from tokkit.training.merges.parity import ParityTask


class _Body(ReferenceLearner):
    """Words that propose their best pair, and take whichever merge is chosen."""

    def __init__(self, words: Mapping[str, int], task: MergeTask) -> None:
        super().__init__(words, task)
        self.start_tokens = self.tokens = self.symbol_counts.total()

    def propose(self) -> Pair | None:
        while (pair := self._best_pair()) and self.task.join(*pair) in self.task.reserved:
            self.refused.add(pair)
            del self.pair_counts[pair]
        return pair

    def take(self, pair: Pair) -> None:
        piece = self.task.join(*pair)
        self._merge(pair, piece)
        self.tokens -= self.symbol_counts[piece]


class ReferenceParityLearner:
    """Every merge is applied to every group, and to the parallel text."""

    def __init__(
        self, groups: Sequence[Mapping[str, int]], task: MergeTask, parity: "ParityTask"
    ) -> None:
        self.parity = parity
        self.groups = [_Body(words, task) for words in groups]
        self.parallel = [_Body(words, task) for words in parity.parallel]
        self.whole = _Body(sum(map(Counter, groups), Counter[str]()), task)
        self.live = list(range(len(groups)))
        self.window: deque[int] = deque(maxlen=parity.window_size)
        self.made = 0

    def learn(self, most: int) -> list[tuple[int, int, int, float]]:
        if not most or not (chosen := self._next_pair()):
            return []
        chooser, pair = chosen
        count = chooser.pair_counts[pair]
        for body in (*self.groups, *self.parallel, self.whole):
            body.take(pair)
        self.made += 1
        return [(chooser.ids[pair[0]], chooser.ids[pair[1]], count, float(count))]

    def uses(self) -> list[int]:
        return self.whole.uses()

    def _next_pair(self) -> tuple[_Body, Pair] | None:
        if self.made < self.parity.global_merges:
            pair = self.whole.propose()
            return (self.whole, pair) if pair else None
        while self.live:
            group = max(self.live, key=lambda group: (self._has_room(group), self._need(group)))
            self.window.append(group)
            if pair := self.groups[group].propose():
                return self.groups[group], pair
            self.live.remove(group)
        return None

    def _has_room(self, group: int) -> bool:
        size, most_share = self.parity.window_size, self.parity.alpha / len(self.groups)
        return not size or self.window.count(group) / size <= most_share

    def _need(self, group: int) -> float:
        if self.parallel:
            return float(self.parallel[group].tokens)
        body = self.groups[group]
        return -(float(body.start_tokens) / float(body.tokens)) / self.parity.ratios[group]
