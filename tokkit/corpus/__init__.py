"""Reading, counting and packing text."""

from tokkit.corpus.reader import read_texts

__all__ = ["read_texts"]
