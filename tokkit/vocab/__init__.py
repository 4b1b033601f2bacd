"""Tools for vocabularies: extend, prune, compare and explain them."""

from tokkit.vocab.resize.counted_text import Tally
from tokkit.vocab.resize.extending import Extended, extend
from tokkit.vocab.resize.pruning import Pruned, prune
from tokkit.vocab.study.comparison import Comparison, Measurement, compare
from tokkit.vocab.study.explanation import Explanation, explain
from tokkit.vocab.study.sizes import Sweep, sweep
from tokkit.vocab.study.spread import Spread

__all__ = [
    "Comparison",
    "Explanation",
    "Extended",
    "Measurement",
    "Pruned",
    "Spread",
    "Sweep",
    "Tally",
    "compare",
    "explain",
    "extend",
    "prune",
    "sweep",
]
