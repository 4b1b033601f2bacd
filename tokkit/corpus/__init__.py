"""Reading, mixing, counting and packing text."""

from tokkit.support.lazy import deferred

if deferred(__name__):
    from tokkit.corpus.mix_file import read_mix
    from tokkit.corpus.packs.pack import pack
    from tokkit.corpus.packs.packed import Packed, open_packed
    from tokkit.corpus.readers.reader import read_texts
    from tokkit.errors import InputWarning
    from tokkit.training.mix import Mix
    from tokkit.training.word_counts import WordCounts

__all__ = [
    "InputWarning",
    "Mix",
    "Packed",
    "WordCounts",
    "open_packed",
    "pack",
    "read_mix",
    "read_texts",
]
