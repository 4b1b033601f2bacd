"""Reading, counting and packing text."""

from tokkit.corpus.packed import Packed, open_packed
from tokkit.corpus.reader import read_texts
from tokkit.errors import InputWarning
from tokkit.training.word_counts import WordCounts

__all__ = ["InputWarning", "Packed", "WordCounts", "open_packed", "read_texts"]
