"""Tools for vocabularies: extend, prune, compare and explain them."""

from tokkit.vocab.comparison import Comparison, Measurement, compare
from tokkit.vocab.explanation import Explanation, explain
from tokkit.vocab.extending import Extended, extend
from tokkit.vocab.pruning import Pruned, prune
from tokkit.vocab.sample import Tally
from tokkit.vocab.sizes import Sweep, sweep

__all__ = [
    "Comparison",
    "Explanation",
    "Extended",
    "Measurement",
    "Pruned",
    "Sweep",
    "Tally",
    "compare",
    "explain",
    "extend",
    "prune",
    "sweep",
]
