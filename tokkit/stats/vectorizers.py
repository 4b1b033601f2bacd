"""scikit-learn transformers that build sparse matrices straight from token ids."""

from collections.abc import Iterable
from typing import Any, Literal, Self

import numpy as np
from scipy import sparse
from sklearn import preprocessing
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from tokkit.errors import ConfigError, InputError
from tokkit.stats.ngram_index import Ints, NgramIndex, encode_rows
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

    The columns are the n-grams seen by `fit`, in order of their pieces' spelling.
    """

    _dtype: type = np.int64

    def __init__(
        self, tok: Tokenizer, *, binary: bool = False, ngram_range: tuple[int, int] = (1, 1)
    ) -> None:
        self.tok = tok
        self.binary = binary
        self.ngram_range = ngram_range

    def fit(self, X: Iterable[str], y: object = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Iterable[str], y: object = None) -> Any:
        orders = self._orders()
        ids, starts = encode_rows(self.tok, X)
        index = NgramIndex(self.tok.vocab_size)
        numbers = list(index.walk(ids, starts, orders[-1], learn=True))
        seen = {n: np.arange(len(index.keys[n])) for n in orders}
        if 1 in orders:
            occurs = np.zeros(index.size, bool)
            occurs[ids] = True
            seen[1] = np.flatnonzero(occurs)
        if not any(map(len, seen.values())):
            wanted = "a token" if 1 in orders else f"{orders[0]} tokens"
            raise InputError(f"There is nothing to count: no text has {wanted}.")
        self.index_ = index
        self._name_columns(seen)
        return self._count(numbers, starts)

    def transform(self, X: Iterable[str]) -> Any:
        check_is_fitted(self)
        ids, starts = encode_rows(self.tok, X)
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

    def _name_columns(self, seen: dict[int, Ints]) -> None:
        """Set `features_`, the ids of each column padded with -1, and each n-gram's column."""
        pieces, longest = self.tok.spec.pieces, max(seen)
        features = np.concatenate(
            [
                np.pad(self.index_.symbols(n, at), ((0, 0), (0, longest - n)), constant_values=-1)
                for n, at in seen.items()
            ]
        )
        used = np.flatnonzero(np.bincount(features[features >= 0])).tolist()
        place = np.full(len(pieces) + 1, -1, np.int32)  # the last entry is the padding's
        place[sorted(used, key=lambda id: pieces[id] or "")] = np.arange(len(used))
        in_order = np.lexsort(place[features].T[::-1])
        columns = np.empty(len(features), np.int32)
        columns[in_order] = np.arange(len(features))
        self.features_ = features[in_order].astype(np.int32)
        self.columns_: dict[int, Any] = {}
        for n, at in seen.items():
            self.columns_[n] = np.full(len(self.index_.keys[n]) + 1, -1, np.int32)
            self.columns_[n][at], columns = columns[: len(at)], columns[len(at) :]

    def _count(self, numbers: list[Ints], starts: Ints) -> Any:
        by_order = [columns[numbers[n - 1]] for n, columns in self.columns_.items()]
        columns = by_order[0] if len(by_order) == 1 else np.stack(by_order, axis=1).ravel()
        starts = starts * len(by_order)
        if len(unseen := np.flatnonzero(columns < 0)):
            starts, columns = starts - np.searchsorted(unseen, starts), np.delete(columns, unseen)
        entries: Any = np.ones(len(columns), self._dtype), columns, starts
        counts = sparse.csr_matrix(entries, shape=(len(starts) - 1, len(self.features_)))
        counts.sum_duplicates()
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
        tf: Literal["raw", "normalized"] = "raw",
        idf: Literal["sklearn", "textbook"] | None = "sklearn",
        norm: Literal["auto", "l1", "l2"] | None = "auto",
    ) -> None:
        super().__init__(tok, binary=binary, ngram_range=ngram_range)
        self.tf = tf
        self.idf = idf
        self.norm = norm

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
