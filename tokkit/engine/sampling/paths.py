"""Unigram segmentations other than the best: drawn by their probability, or in order."""

from collections.abc import Iterator, Sequence
from heapq import heappop, heappush, nsmallest
from itertools import count, groupby
from math import exp, log
from typing import Any

from tokkit.stages.base import TokenPath, Word
from tokkit.stages.unigram import Unigram
from tokkit.support.caching import cached_property
from tokkit.support.kernel import kernel


def draw_path(model: Unigram, word: Word, alpha: float, random: Iterator[float]) -> TokenPath:
    """A path with probability proportional to exp(alpha * its score).

    A backward pass sums over all that can follow each place; a forward pass then draws.
    """
    size = len(word.text)
    totals = [0.0] * (size + 1)
    choices = {}
    for start in reversed(range(size)):
        edges = list(model.edges(word, start))
        logs = [alpha * score + totals[end] for _, end, score in edges]
        most, whole = max(logs), 0.0
        weights = [1.0 if value == most else exp(value - most) for value in logs]
        for weight in weights:  # `sum` rounds otherwise from Python 3.12 on
            whole += weight
        totals[start] = most + log(whole)
        choices[start] = edges, weights, whole

    path: TokenPath = []
    start = 0
    while start < size:
        edges, weights, whole = choices[start]
        left, chosen = next(random) * whole, 0
        while chosen + 1 < len(edges) and (left := left - weights[chosen]) >= 0:
            chosen += 1
        token, end, _ = edges[chosen]
        path.append((token, start, end))
        start = end
    return path


_Step = tuple[float, int, int | None, int, int]
"""What a token costs against the best way on, then its word, id, start and end."""
_Ranked = tuple[float, list[int]]
"""How far a segmentation scores below the best, and its ids."""


class Paths:
    """A Unigram model, for one set of hidden ids."""

    def __init__(self, model: Unigram, hidden: frozenset[int]) -> None:
        self._model, self._hidden = model, hidden

    def sample_word(self, word: str, alpha: float, random: Iterator[float]) -> list[int]:
        return self._ids(word, draw_path(self._model, Word(word, self._hidden), alpha, random))

    def sample_in_kernel(self, pipeline: Any, text: str, alpha: float, seed: int) -> list[int]:
        model = self._model
        unknown = len(model.vocab) if model.unknown_id is None else model.unknown_id
        ids: list[int] = self._kernel.sample(pipeline, text, alpha, seed, unknown, self._ids)
        return ids

    @cached_property
    def _kernel(self) -> Any:
        model, barred = self._model, self._hidden | self._model.unmatched
        pieces = {piece: id for piece, id in model.ids.items() if id not in barred}
        return kernel.PathSampler(pieces, list(model.edge_scores), model.unknown_score)

    def _ids(self, word: str, path: TokenPath) -> list[int]:
        return [id for id, _, _ in self._model.resolve(path, Word(word, self._hidden))]

    def best(self, words: Sequence[str | int], n: int, first: list[int]) -> list[_Ranked]:
        """The `n` best segmentations of words and added ids together, best first.

        `first` is what `encode` gives, which settles a tie for the first place.
        """
        found = list(self._search(words, n))
        found.remove(next((each for each in found if each[1] == first), found[-1]))
        return [(0.0, first), *found]

    def _search(self, words: Sequence[str | int], n: int) -> Iterator[_Ranked]:
        """Each is an earlier one up to some token, another token there, and the best way on."""
        steps = [self._steps(index, word) for index, word in enumerate(words)]
        order = count()
        queue: list[tuple[float, int, list[_Step], int, list[_Step]]] = [(0.0, -1, [], 0, [])]
        for wanted in range(n, 0, -1):
            if not queue:
                return
            loss, _, earlier, shared, turn = heappop(queue)
            path = earlier[:shared] + turn
            index, start = (turn[0][1], turn[0][4]) if turn else (0, 0)
            while index < len(words):
                if start == len(steps[index]):
                    index, start = index + 1, 0
                    continue
                best, *others = steps[index][start]
                for other in others:
                    heappush(queue, (loss + other[0], next(order), path, len(path), [other]))
                path.append(best)
                start = best[4]
            if len(queue) > 2 * wanted:
                queue = nsmallest(wanted, queue)
            yield loss, self._ids_of(words, path)

    def _steps(self, index: int, word: str | int) -> list[list[_Step]]:
        """The tokens that can begin at each place, best first."""
        if isinstance(word, int):
            return [[(0.0, index, word, 0, 1)]]
        totals = [0.0] * (len(word) + 1)
        steps = []
        for start in reversed(range(len(word))):
            edges = self._model.edges(Word(word, self._hidden), start)
            scored = [(score + totals[end], token, end) for token, end, score in edges]
            scored.sort(key=lambda edge: -edge[0])
            totals[start] = top = scored[0][0]
            steps.append([(top - total, index, token, start, end) for total, token, end in scored])
        return steps[::-1]

    def _ids_of(self, words: Sequence[str | int], path: list[_Step]) -> list[int]:
        ids = []
        for index, steps in groupby(path, lambda step: step[1]):
            word = words[index]
            ids += [word] if isinstance(word, int) else self._ids(word, [s[2:] for s in steps])
        return ids
