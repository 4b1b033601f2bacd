"""Word vectors for a tokenizer's pieces."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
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
from tokkit.stats.escaping import escape, readable
from tokkit.stats.ngram_index import Item, encode_rows
from tokkit.support import arguments
from tokkit.support.files import as_path, write_files
from tokkit.support.limits import MAX_VECTOR_DIMENSIONS
from tokkit.tokenizer import Tokenizer

Method = Literal["skipgram", "cbow", "fasttext", "lsa"]
_Guess = Callable[[str], Any]

_GENSIM_LONGEST_TEXT = 10_000  # it drops the tokens past this
_FASTTEXT_BUCKETS = 2_000_000


def context_windows(items: Sequence[Item], *, window: int = 2) -> list[tuple[list[Item], Item]]:
    """(context, centre) for each item.

    CBOW predicts the centre from its context's mean; skip-gram pairs it with each of them.
    """
    reach = arguments.positive_int(window, "window")
    return [
        ([*items[max(at - reach, 0) : at], *items[at + 1 : at + 1 + reach]], centre)
        for at, centre in enumerate(items)
    ]


class Vectors:
    """`matrix[i]` is the vector of `pieces[i]`. The commonest pieces come first."""

    def __init__(
        self,
        tok: Tokenizer,
        pieces: Sequence[str],
        matrix: Any,
        *,
        from_spelling: _Guess | None = None,
    ) -> None:
        self.pieces = tuple(pieces)
        self.matrix = np.asarray(matrix, np.float32)
        self._tok = tok
        self._rows = {piece: row for row, piece in enumerate(self.pieces)}
        self._from_spelling = from_spelling

    def vector(self, word: str) -> Any:
        """The mean vector of a word's pieces. A piece as the vocabulary spells it also works."""
        return np.mean([self._vector_of(piece) for piece in self._pieces_of(word)], axis=0)

    def nearest(self, word: str, *, n: int = 10) -> list[tuple[str, float]]:
        """The other pieces nearest to `vector(word)`, with their cosines."""
        own = [self._rows[piece] for piece in self._pieces_of(word) if piece in self._rows]
        vector = self.vector(word)
        lengths = np.linalg.norm(self.matrix, axis=1) * np.linalg.norm(vector)
        cosines = self.matrix @ vector / np.where(lengths > 0, lengths, 1)
        rows = np.argsort(-cosines, kind="stable")
        rows = rows[~np.isin(rows, own)][: arguments.positive_int(n, "n")]
        return [(self.pieces[row], float(cosines[row])) for row in rows]

    def readable(self, piece: str) -> str:
        """A byte-level piece as its text, and any other as it is."""
        return readable(self._tok, piece)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the word2vec text format, with whitespace in pieces percent-encoded."""
        lines = [f"{len(self.pieces)} {self.matrix.shape[1]}"] + [
            " ".join([escape(piece), *map("{:.9g}".format, row.tolist())])
            for piece, row in zip(self.pieces, self.matrix, strict=True)
        ]
        write_files({as_path(path): ("\n".join(lines) + "\n").encode()})

    def plot(self, path: str | os.PathLike[str], *, words: Sequence[str] = (), n: int = 60) -> None:
        """Draw about `n` pieces on a plane: `words` and their neighbours, or the commonest."""
        from tokkit.stats.plotting import scatter

        arguments.require_texts(words)
        n = arguments.positive_int(n, "n")
        points: dict[str, tuple[int, Any]] = {}
        for group, word in enumerate(words):
            near = [piece for piece, _ in self.nearest(word, n=max(n // len(words) - 1, 1))]
            for piece in near:
                points.setdefault(self.readable(piece), (group, self.matrix[self._rows[piece]]))
            points[word] = group, self.vector(word)
        for row, piece in enumerate(() if words else self.pieces[:n]):
            points[self.readable(piece)] = 0, self.matrix[row]
        scatter(points, as_path(path))

    def _vector_of(self, piece: str) -> Any:
        if piece not in self._rows and self._from_spelling:
            return self._from_spelling(piece)
        return self.matrix[self._rows[piece]]

    def _pieces_of(self, word: str) -> list[str]:
        """The word's pieces, with what was typed in place of the unknown token."""
        spec = self._tok.spec
        # Inside a text a word follows a space, which is part of its byte-level piece.
        text = " " * spec.is_byte_level + arguments.check_text(word)
        pieces = [
            text[token.start : token.end] if token.id == spec.model.unknown_id else token.piece
            for token in self._tok.segment(text)
        ]
        is_known = all(piece in self._rows for piece in pieces)
        if word in self._rows and not (is_known and len(pieces) == 1):
            return [word]
        if not pieces or not (is_known or self._from_spelling):
            close = get_close_matches(word, list(map(self.readable, self.pieces)), n=3)
            hint = f" Nearest spellings: {', '.join(map(repr, close))}." if close else ""
            raise InputError(f"{word!r} has no vector: it is unknown, or too rare.{hint}")
        return pieces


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
    window: int = 5,
    min_count: int = 5,
    epochs: int = 5,
    seed: int = 0,
    threads: int = 1,
) -> Vectors:
    """Vectors for the pieces that occur `min_count` times. On one thread, a seed repeats."""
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
    try:
        if method == "lsa":
            return Vectors(tok, pieces, _lsa(sentences, settings))
        learned = _gensim(sentences, settings)
    except ModuleNotFoundError as error:
        if error.name == "gensim" and sys.version_info >= (3, 14):
            raise UnsupportedError(
                f"The method {method!r} needs gensim, which the 'stats' extra leaves out from "
                "Python 3.14 on, where it does not build. Use the method 'lsa', or Python 3.13."
            ) from error
        raise missing_extra("Training vectors", "stats") from error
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

    shape = len(sentences.starts) - 1, len(sentences.pieces)
    if settings.dimensions > min(shape):
        raise ConfigError(
            f"LSA on {shape[0]:,} texts and {shape[1]:,} pieces has at most {min(shape)} "
            "dimensions. Ask for fewer."
        )
    ones = np.ones(len(sentences.rows), np.float32)
    counts = sparse.csr_matrix((ones, sentences.rows, sentences.starts), shape=shape)
    counts.sum_duplicates()
    svd = TruncatedSVD(settings.dimensions, random_state=settings.seed)
    svd.fit(TfidfTransformer().fit_transform(counts))
    return svd.components_.T * svd.singular_values_
