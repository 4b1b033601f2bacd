"""The Unigram learner in plain Python. It defines the result, and the kernel's equals it."""

from collections import Counter
from collections.abc import Mapping
from math import ldexp, sqrt

from tokkit.training.unigram import lattice
from tokkit.training.unigram.seeds import find_seeds
from tokkit.training.unigram.segments import cut_words
from tokkit.training.unigram.task import COSTS_PER_NAT, UnigramTask

_LEAST_COUNT = 0.05
"""A piece that nothing uses still needs a finite cost."""
_LEAST_SHARE = 0.01
_USE_WORTH = 0.1
"""Of two pieces that stand in for each other, neither saves a token; this keeps the commoner."""


class ReferenceLearner:
    """Sums over segments are integers, in `unit`s a use, so they are the same in any order."""

    _expected: dict[str, int]
    _costs: dict[str, int]
    _lattices: list[tuple[lattice.Lattice, lattice.Lattice, int]]
    """For each segment: the lattice of the pieces, that of all seeds, and its count."""

    def __init__(self, words: Mapping[str, int], task: UnigramTask) -> None:
        self._task = task
        segments = cut_words(words, task.groups)
        seeds = find_seeds(segments, task)
        longest = max(map(len, seeds), default=0)
        self._segments = [(lattice.build(s, seeds, longest), n) for s, n in segments.items()]
        characters = sum(len(segment) * count for segment, count in segments.items())
        self._unit = ldexp(1.0, 53 - characters.bit_length())
        self._select({piece: int(count * self._unit) for piece, count in seeds.items()})

    def size(self) -> int:
        return len(self._droppable())

    def estimate(self) -> None:
        self._expected = dict.fromkeys(self._expected, 0)
        for paths, _, count in self._lattices:
            for piece, part in lattice.expected_uses(paths, self._costs, int(count * self._unit)):
                self._expected[piece] += part
        self._set_costs()

    def prune(self, size: int) -> tuple[float, int]:
        by_tokens = self._task.loss == "tokens"
        saved: Counter[str] = Counter()
        uses: Counter[str] = Counter()
        loss = tokens = 0
        for paths, _, count in self._lattices:
            weight = count * self._unit
            best, detours = lattice.detours(paths, self._costs)
            loss += int(weight * (best.cost / COSTS_PER_NAT))
            tokens += count * best.tokens
            for piece, detour in detours:
                nats = (detour.cost - best.cost) / COSTS_PER_NAT
                saved[piece] += int(weight * (detour.tokens - best.tokens if by_tokens else nats))
                uses[piece] += int(weight)

        def rank(piece: str) -> tuple[float, int, str]:
            worth, expected = float(saved[piece]), self._expected[piece]
            if by_tokens:
                worth = self._on_new_text(saved[piece], uses[piece]) + _USE_WORTH * expected
            return -worth, -expected, piece

        dropped = set(sorted(self._droppable(), key=rank)[size:])
        self._select({piece: n for piece, n in self._expected.items() if piece not in dropped})
        return loss / self._unit, tokens

    def restore(self, most: int) -> None:
        saved: Counter[str] = Counter()
        uses: Counter[str] = Counter()
        for paths, seeds, count in self._lattices:
            for piece, tokens in lattice.gains(paths, seeds):
                saved[piece] += int(count * self._unit * tokens)
                uses[piece] += int(count * self._unit)
        best = sorted(+saved, key=lambda p: (-self._on_new_text(saved[p], uses[p]), -uses[p], p))
        self._select(self._expected | {piece: uses[piece] for piece in best[:most]})

    def costs(self) -> Mapping[str, int]:
        return self._costs

    def _droppable(self) -> list[str]:
        kept = self._task.given if self._task.keep_given else {}
        return [piece for piece in self._expected if len(piece) > 1 and piece not in kept]

    def _on_new_text(self, saved: int, uses: int) -> float:
        """Leave one use out: a piece chosen for this text does less well on any other."""
        share = 1 - self._unit / uses if uses > self._unit else 0
        return saved * max(share, _LEAST_SHARE)

    def _select(self, expected: dict[str, int]) -> None:
        """Make these the pieces, each with how often it is expected to be used."""
        self._expected = dict(sorted(expected.items()))
        self._lattices = [
            ([[edge for edge in edges if edge.piece in expected] for edges in seeds], seeds, count)
            for seeds, count in self._segments
        ]
        self._set_costs()

    def _set_costs(self) -> None:
        weights, total = {}, 0.0
        for piece, expected in self._expected.items():
            count = max(expected / self._unit, _LEAST_COUNT)
            # With counts to the power 3/4, one rare piece more often beats two common ones.
            weights[piece] = sqrt(count * sqrt(count)) if self._task.loss == "tokens" else count
            total += weights[piece]  # not sum(), whose rounding depends on the Python version
        given = self._task.given
        self._costs = {p: given.get(p, lattice.cost_of(w / total)) for p, w in weights.items()}
