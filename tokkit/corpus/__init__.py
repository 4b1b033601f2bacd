"""Reading, counting and packing text."""

from tokkit.corpus.packs.packed import Packed, open_packed
from tokkit.corpus.readers.reader import read_texts
from tokkit.errors import InputWarning
from tokkit.training.word_counts import WordCounts

__all__ = ["InputWarning", "Packed", "WordCounts", "open_packed", "read_texts"]
