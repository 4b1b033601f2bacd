"""From tokens to numbers. Everything here takes any `Tokenizer`."""

from importlib import import_module
from typing import TYPE_CHECKING

from tokkit.errors import missing_extra

if TYPE_CHECKING:
    from tokkit.stats.language_model import Evaluation, NgramModel
    from tokkit.stats.ngram_index import ngrams
    from tokkit.stats.similarity import DocumentIndex
    from tokkit.stats.vectorizers import BagOfWords, TfIdf, one_hot
    from tokkit.stats.vectors import Vectors, context_windows, train_vectors

__all__ = [
    "BagOfWords",
    "DocumentIndex",
    "Evaluation",
    "NgramModel",
    "TfIdf",
    "Vectors",
    "context_windows",
    "ngrams",
    "one_hot",
    "train_vectors",
]

# Imported on first use: the language models need nothing from the extra.
_MODULES = {
    "language_model": ("Evaluation", "NgramModel"),
    "ngram_index": ("ngrams",),
    "similarity": ("DocumentIndex",),
    "vectorizers": ("BagOfWords", "TfIdf", "one_hot"),
    "vectors": ("Vectors", "context_windows", "train_vectors"),
}


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names:
            try:
                return getattr(import_module(f"{__name__}.{module}"), name)
            except ModuleNotFoundError as error:
                raise missing_extra(name, "stats") from error
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
