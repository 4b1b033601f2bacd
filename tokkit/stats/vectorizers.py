"""scikit-learn transformers that build sparse matrices straight from token ids."""

from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import Any, Literal, Self

import numpy as np
from scipy import sparse
from sklearn import preprocessing
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from tokkit.engine.native.row_counts import count_rows
from tokkit.errors import ConfigError, InputError
from tokkit.stats.ngram_index import Ints, NgramIndex, encode_rows
from tokkit.stats.stop_words import StopWords
from tokkit.support import arguments
from tokkit.support.limits import MAX_NGRAM_ORDER
from tokkit.tokenizer import Tokenizer, require_tokenizer


def one_hot(tok: Tokenizer, text: str) -> Any:
    """A sparse matrix with a row for each token of `text`, and a column for each id."""
    ids = tok.encode(text)
    entries = np.ones(len(ids), np.int64), ids, np.arange(len(ids) + 1)
    return sparse.csr_matrix(entries, shape=(len(ids), tok.vocab_size))


# A data frame cannot hold the sparse result, so scikit-learn's `transform_output` does not apply.
class BagOfWords(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[misc,call-arg]
    """Counts of pieces, or of their n-grams: a row for each text.

    The columns are the n-grams seen by `fit`, in order of their pieces' spelling. Those in
    fewer than `min_df` texts or more than `max_df` are left out: an int is a number of texts, and
    a float a share. `stop_words`, "english" or a list, are whole words under any tokenizer, and
    are removed before n-grams are formed.
    """

    _dtype: type = np.int64
    # Older pickles lack these.
    min_df: float = 1
    max_df: float = 1.0
    stop_words: Collection[str] | None = None
    _stop: StopWords | None = None

    def __init__(
        self,
        tok: Tokenizer,
        *,
        binary: bool = False,
        ngram_range: tuple[int, int] = (1, 1),
        min_df: float = 1,
        max_df: float = 1.0,
        stop_words: Collection[str] | None = None,
    ) -> None:
        self.tok = tok
        """The tokenizer that cuts texts into pieces."""
        self.binary = binary
        """Whether a count is 1 at most."""
        self.ngram_range = ngram_range
        """The shortest and the longest n-grams to count."""
        self.min_df = min_df
        """The least number (an int) or share (a float) of texts that must have a feature."""
        self.max_df = max_df
        """The most that may have it."""
        self.stop_words = stop_words
        """The whole words to leave out: a list, "english" or None."""

    def fit(self, X: Iterable[str], y: object = None) -> Self:
        """Learn the columns from the texts `X`."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Iterable[str], y: object = None) -> Any:
        """Learn the columns from the texts `X`, and return their sparse matrix."""
        orders = self._orders()
        _check_frequency(self.min_df, "min_df")
        _check_frequency(self.max_df, "max_df")
        stop = None if self.stop_words is None else StopWords(self.tok, self.stop_words)
        ids, starts = stop.encode_rows(X, warn=True) if stop else encode_rows(self.tok, X)
        if len(starts) == 1:
            raise InputError("There is nothing to count: the corpus has no texts.")
        index = NgramIndex(self.tok.vocab_size)
        numbers = list(index.walk(ids, starts, orders[-1], learn=True))
        seen = {n: np.arange(len(index.keys[n])) for n in orders}
        if 1 in orders:
            occurs = np.zeros(index.size, bool)
            occurs[ids] = True
            seen[1] = np.flatnonzero(occurs)
        if not any(map(len, seen.values())):
            wanted = "a token" if 1 in orders else f"{orders[0]} tokens"
            but = " besides stop words" if stop else ""
            raise InputError(f"There is nothing to count: no text has {wanted}{but}.")
        seen = self._within_frequencies(seen, numbers, starts)
        self.index_, self._stop = index, stop
        self._name_columns(seen)
        return self._count(numbers, starts)

    def transform(self, X: Iterable[str]) -> Any:
        """The sparse matrix of the texts `X`, in the columns that `fit` learned."""
        check_is_fitted(self)
        ids, starts = self._stop.encode_rows(X) if self._stop else encode_rows(self.tok, X)
        numbers = self.index_.walk(ids, starts, max(self.columns_))
        return self._count(list(numbers), starts)

    def set_output(self, *, transform: str | None = None) -> Self:
        """The output is always a sparse matrix."""
        arguments.one_of(transform, "The output is sparse, so transform", ("default", None))
        return self

    def get_feature_names_out(self, input_features: object = None) -> Any:
        """Each column's pieces, joined by spaces."""
        check_is_fitted(self)
        pieces: Any = self.tok.spec.pieces
        names = [" ".join([pieces[id] for id in row if id >= 0]) for row in self.features_.tolist()]
        return np.array(names, dtype=object)

    @property
    def vocabulary_(self) -> dict[str, int]:
        """The column of each feature name."""
        return {name: column for column, name in enumerate(self.get_feature_names_out())}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "columns_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _orders(self) -> range:
        require_tokenizer(self.tok, "tok")
        given = self.ngram_range
        if not isinstance(given, tuple | list) or len(given) != 2:
            raise ConfigError(f"ngram_range must be (shortest, longest), not {given!r}.")
        shortest, longest = (arguments.positive_int(n, "Each of ngram_range") for n in given)
        if not shortest <= longest <= MAX_NGRAM_ORDER:
            raise ConfigError(
                f"ngram_range must be (shortest, longest), within the limit of {MAX_NGRAM_ORDER}, "
                f"not {given!r}."
            )
        return range(shortest, longest + 1)

    def _within_frequencies(
        self, seen: dict[int, Ints], numbers: list[Ints], starts: Ints
    ) -> dict[int, Ints]:
        """Those n-grams of `seen` that `min_df` and `max_df` allow."""
        texts = len(starts) - 1
        least, most = (
            limit if isinstance(limit, Integral) else limit * texts
            for limit in (self.min_df, self.max_df)
        )
        limits = f"min_df={self.min_df} and max_df={self.max_df}"
        if most < least:
            raise ConfigError(
                f"{limits} ask for at least {least:g} of the {texts:,} texts, and at most "
                f"{most:g}. An int is a number of texts, and a float a share of them."
            )
        if least <= 1 and most >= texts:
            return seen
        kept = {}
        for n, at in seen.items():
            width = int(at.max(initial=0)) + 1
            itself = np.append(np.arange(width, dtype=np.int32), np.int32(-1))
            _, held, _ = count_rows(numbers[n - 1], starts, itself, width, np.int64)
            holders = np.bincount(held, minlength=width)[at]
            kept[n] = at[(least <= holders) & (holders <= most)]
        if not any(map(len, kept.values())):
            raise InputError(f"{limits} leave nothing to count. Lower min_df, or raise max_df.")
        return kept

    def _name_columns(self, seen: dict[int, Ints]) -> None:
        """Set `features_`, the ids of each column padded with -1, and each n-gram's column."""
        pieces: Any = self.tok.spec.pieces
        longest = max(seen)
        features = np.concatenate(
            [
                np.pad(self.index_.symbols(n, at), ((0, 0), (0, longest - n)), constant_values=-1)
                for n, at in seen.items()
            ]
        )
        used = np.flatnonzero(np.bincount(features[features >= 0])).tolist()
        place = np.full(len(pieces) + 1, -1, np.int32)  # the last entry is the padding's
        place[sorted(used, key=pieces.__getitem__)] = np.arange(len(used))
        in_order = np.lexsort(place[features].T[::-1])
        columns = np.empty(len(features), np.int32)
        columns[in_order] = np.arange(len(features))
        self.features_ = features[in_order].astype(np.int32)
        self.columns_: dict[int, Any] = {}
        for n, at in seen.items():
            self.columns_[n] = np.full(len(self.index_.keys[n]) + 1, -1, np.int32)
            self.columns_[n][at], columns = columns[: len(at)], columns[len(at) :]

    def _count(self, numbers: list[Ints], starts: Ints) -> Any:
        width = len(self.features_)
        shape = len(starts) - 1, width
        counts, *others = (
            sparse.csr_matrix(
                count_rows(numbers[n - 1], starts, columns, width, self._dtype), shape
            )
            for n, columns in self.columns_.items()
        )
        counts = sum(others, counts)
        if self.binary:
            counts.data[:] = 1
        return counts


class TfIdf(BagOfWords, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Counts weighted by how rare each feature is. The defaults are scikit-learn's.

    `tf="normalized"` divides a text's counts by its length. `idf="sklearn"` is
    ln((1 + N) / (1 + DF)) + 1, `"textbook"` is ln(N / DF), and None is 1. `norm="auto"` scales
    rows to unit length under scikit-learn's IDF, and otherwise leaves them.
    """

    _dtype = np.float64

    def __init__(
        self,
        tok: Tokenizer,
        *,
        binary: bool = False,
        ngram_range: tuple[int, int] = (1, 1),
        min_df: float = 1,
        max_df: float = 1.0,
        stop_words: Collection[str] | None = None,
        tf: Literal["raw", "normalized"] = "raw",
        idf: Literal["sklearn", "textbook"] | None = "sklearn",
        norm: Literal["auto", "l1", "l2"] | None = "auto",
    ) -> None:
        super().__init__(
            tok,
            binary=binary,
            ngram_range=ngram_range,
            min_df=min_df,
            max_df=max_df,
            stop_words=stop_words,
        )
        self.tf = tf
        """How a count becomes a term frequency."""
        self.idf = idf
        """The formula of the inverse document frequency."""
        self.norm = norm
        """How each row is scaled."""

    def fit_transform(self, X: Iterable[str], y: object = None) -> Any:
        arguments.one_of(self.tf, "tf", ("raw", "normalized"))
        arguments.one_of(self.idf, "idf", ("sklearn", "textbook", None))
        arguments.one_of(self.norm, "norm", ("auto", "l1", "l2", None))
        counts = super().fit_transform(X)
        texts, features = counts.shape
        holders = np.bincount(counts.indices, minlength=features)
        if self.idf == "sklearn":
            self.idf_ = np.log((1 + texts) / (1 + holders)) + 1
        else:
            self.idf_ = np.log(texts / holders) if self.idf else np.ones(features)
        return self._weigh(counts)

    def transform(self, X: Iterable[str]) -> Any:
        return self._weigh(super().transform(X))

    def _count(self, numbers: list[Ints], starts: Ints) -> Any:
        counts = super()._count(numbers, starts)
        if self.tf == "normalized":  # n-grams that `fit` never saw are part of the length too
            lengths = sum((np.diff(starts) - n + 1).clip(min=0) for n in self.columns_)
            counts.data /= np.repeat(lengths, np.diff(counts.indptr))
        return counts

    def _weigh(self, matrix: Any) -> Any:
        if not matrix.nnz:
            return matrix
        matrix.data *= self.idf_[matrix.indices]
        norm = ("l2" if self.idf == "sklearn" else None) if self.norm == "auto" else self.norm
        return preprocessing.normalize(matrix, norm, copy=False) if norm else matrix


def _check_frequency(value: object, name: str) -> None:
    if isinstance(value, Integral):
        is_valid = int(value) >= 1
    else:
        is_valid = isinstance(value, Real) and 0 <= float(value) <= 1
    if not is_valid:
        raise ConfigError(
            f"{name} must be a number of texts (an int, 1 or more) or a share of them (a float "
            f"from 0.0 to 1.0), not {value!r}."
        )
