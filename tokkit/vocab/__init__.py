"""Tools for vocabularies: extend, prune, compare and explain them."""

from tokkit.vocab.comparison import Comparison, Measurement, compare
from tokkit.vocab.sizes import Sweep, sweep

__all__ = ["Comparison", "Measurement", "Sweep", "compare", "sweep"]
