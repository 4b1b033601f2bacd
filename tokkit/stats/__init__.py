"""From tokens to numbers. Everything here takes any `Tokenizer`."""

from tokkit.support.lazy import deferred

if deferred(__name__, extra="stats"):  # language models and GloVe need nothing from the extra
    from tokkit.stats.language_model import Evaluation, NgramModel
    from tokkit.stats.ngram_index import ngrams
    from tokkit.stats.similarity import DocumentIndex
    from tokkit.stats.vector_training import train_vectors
    from tokkit.stats.vectorizers import BagOfWords, TfIdf, one_hot
    from tokkit.stats.vectors import Vectors, context_windows, load_vectors

__all__ = [
    "BagOfWords",
    "DocumentIndex",
    "Evaluation",
    "NgramModel",
    "TfIdf",
    "Vectors",
    "context_windows",
    "load_vectors",
    "ngrams",
    "one_hot",
    "train_vectors",
]
