"""Trains word vectors: GloVe itself, Word2Vec and FastText with gensim, LSA with scikit-learn."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from tokkit.errors import (
    Argument,
    ConfigError,
    InputError,
    UnsupportedError,
    missing_extra,
    wrong_argument,
)
from tokkit.records import Record
from tokkit.stats.glove import train_glove
from tokkit.stats.ngram_index import encode_rows
from tokkit.stats.vectors import Vectors
from tokkit.support import arguments
from tokkit.support.limits import MAX_VECTOR_DIMENSIONS
from tokkit.tokenizer import Tokenizer

Method = Literal["skipgram", "cbow", "fasttext", "glove", "lsa"]

_GENSIM_LONGEST_TEXT = 10_000  # it drops the tokens past this
_FASTTEXT_BUCKETS = 2_000_000


@dataclass(frozen=True)
class _Settings(Record):
    method: Method
    dimensions: int
    window: int
    min_count: int
    epochs: int
    seed: int
    threads: int

    def validate(self) -> None:
        for name in ("dimensions", "window", "min_count", "epochs", "threads"):
            arguments.positive_int(getattr(self, name), name)
        if self.dimensions > MAX_VECTOR_DIMENSIONS:
            raise wrong_argument("dimensions", f"is over the limit of {MAX_VECTOR_DIMENSIONS:,}.")
        if not 0 <= self.seed < 1 << 32:
            raise wrong_argument("seed", f"must be 0 to {(1 << 32) - 1}, not {self.seed}.")


def train_vectors(
    tok: Tokenizer,
    texts: Iterable[str],
    *,
    method: Method = "skipgram",
    dimensions: int = 100,
    window: int | None = None,
    min_count: int = 5,
    epochs: int | None = None,
    seed: int = 0,
    threads: int = 1,
) -> Vectors:
    """Vectors for the pieces that occur `min_count` times. On one thread, a seed repeats.

    `window` is 10 for GloVe and otherwise 5. `epochs` is 25 for GloVe and otherwise 5.
    """
    if method == "lsa" and window is not None:
        raise wrong_argument("window", "is not for LSA, whose context is the whole text. Drop it.")
    if window is None:
        window = 10 if method == "glove" else 5
    if epochs is None:
        epochs = 25 if method == "glove" else 5
    settings = _Settings(method, dimensions, window, min_count, epochs, seed, threads)
    ids, starts = encode_rows(tok, texts)
    if not len(ids):
        raise InputError("The corpus is empty: there is no token to learn from.")
    counts = np.bincount(ids, minlength=tok.vocab_size)
    if (unknown := tok.spec.model.unknown_id) is not None:
        counts[unknown] = 0  # it is many words, not one
    kept = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= min_count)]
    if len(kept) < 2:
        cause = f"Fewer than two pieces occur {min_count} times."
        raise InputError(cause, " Give more text, or lower ", Argument("min_count"), ".")
    pieces = [tok.spec.pieces[id] or "" for id in kept]
    row_of = np.full(tok.vocab_size, -1, np.int32)
    row_of[kept] = np.arange(len(kept))
    rows = row_of[ids]
    starts, rows = starts - np.searchsorted(np.flatnonzero(rows < 0), starts), rows[rows >= 0]
    sentences = _Sentences(pieces, rows, starts)
    if method == "glove":
        return Vectors(tok, pieces, _glove(sentences, settings))
    try:
        if method == "lsa":
            return Vectors(tok, pieces, _lsa(sentences, settings))
        learned = _gensim(sentences, settings)
    except ModuleNotFoundError as error:
        if error.name == "gensim" and sys.version_info >= (3, 14):
            raise UnsupportedError(
                f"The method {method!r} needs gensim, which the 'stats' extra leaves out from "
                "Python 3.14 on, where it does not build. Use the method 'glove' or 'lsa', or "
                "Python 3.13."
            ) from error
        raise missing_extra(f"The method {method!r}, unlike 'glove',", "stats") from error
    guess = learned.get_vector if method == "fasttext" else None
    return Vectors(tok, pieces, learned[pieces], from_spelling=guess)


@dataclass(frozen=True)
class _Sentences:
    pieces: list[str]
    rows: Any
    starts: Any

    def __iter__(self) -> Iterator[list[str]]:
        spelled = np.array(self.pieces, dtype=object)
        for start, end in pairwise(self.starts.tolist()):
            for at in range(start, end, _GENSIM_LONGEST_TEXT):
                yield spelled[self.rows[at : min(at + _GENSIM_LONGEST_TEXT, end)]].tolist()


def _glove(sentences: _Sentences, settings: _Settings) -> Any:
    return train_glove(
        sentences.rows,
        sentences.starts,
        dimensions=settings.dimensions,
        window=settings.window,
        epochs=settings.epochs,
        seed=settings.seed,
        threads=arguments.thread_count(settings.threads),
    )


def _gensim(sentences: _Sentences, settings: _Settings) -> Any:
    from gensim.models import FastText, Word2Vec

    shared = {
        "sg": int(settings.method != "cbow"),
        "vector_size": settings.dimensions,
        "window": settings.window,
        "min_count": 1,
        "epochs": settings.epochs,
        "seed": settings.seed,
        "workers": settings.threads,
    }
    if settings.method == "fasttext":
        buckets = min(_FASTTEXT_BUCKETS, 32 * len(sentences.pieces))
        return FastText(sentences, bucket=buckets, **shared).wv
    return Word2Vec(sentences, **shared).wv


def _lsa(sentences: _Sentences, settings: _Settings) -> Any:
    from scipy import sparse
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfTransformer
    from threadpoolctl import threadpool_limits

    shape = len(sentences.starts) - 1, len(sentences.pieces)
    if settings.dimensions > min(shape):
        raise ConfigError(
            f"LSA on {shape[0]:,} texts and {shape[1]:,} pieces has at most {min(shape)} "
            "dimensions. Ask for fewer."
        )
    ones = np.ones(len(sentences.rows), np.float32)
    counts = sparse.csr_matrix((ones, sentences.rows, sentences.starts), shape=shape)
    counts.sum_duplicates()
    svd = TruncatedSVD(settings.dimensions, n_iter=settings.epochs, random_state=settings.seed)
    with threadpool_limits(settings.threads):
        svd.fit(TfidfTransformer().fit_transform(counts))
    return svd.components_.T * svd.singular_values_
