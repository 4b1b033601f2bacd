"""The nearest documents, by the cosine of their TF-IDF vectors."""

from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from tokkit.errors import InputError
from tokkit.stats.vectorizers import TfIdf
from tokkit.support import arguments
from tokkit.tokenizer import Tokenizer


class DocumentIndex:
    """Answers with (position, cosine), nearest first; a document with nothing shared is left out.

    Each question is one sparse product, so no N x N matrix is ever built. The settings are
    those of `TfIdf`.
    """

    def __init__(
        self,
        tok: Tokenizer,
        texts: Iterable[str],
        *,
        ngram_range: tuple[int, int] = (1, 1),
        min_df: float = 1,
        max_df: float = 1.0,
        stop_words: Collection[str] | None = None,
    ) -> None:
        self._tfidf = TfIdf(
            tok, ngram_range=ngram_range, min_df=min_df, max_df=max_df, stop_words=stop_words
        )
        self._matrix = self._tfidf.fit_transform(texts)
        # Two unknown words are not the same word.
        if (unknown := tok.spec.model.unknown_id) is not None:
            self._known = ~(self._tfidf.features_ == unknown).any(axis=1)
        else:
            self._known = np.ones(self._matrix.shape[1], bool)

    def search(self, query: str, *, n: int = 10) -> list[tuple[int, float]]:
        """The documents nearest to a free text."""
        return _best(self._cosines(self._tfidf.transform([arguments.check_text(query)])), n)

    def like(self, position: int, *, n: int = 10) -> list[tuple[int, float]]:
        """The other documents nearest to the one at `position`, counted from 0."""
        if not 0 <= position < self._matrix.shape[0]:
            raise InputError(f"position must be 0 to {self._matrix.shape[0] - 1}, not {position}.")
        cosines = self._cosines(self._matrix[position])
        cosines[position] = 0
        return _best(cosines, n)

    def _cosines(self, row: Any) -> Any:
        return self._matrix @ (row.toarray().ravel() * self._known)


def _best(cosines: Any, n: int) -> list[tuple[int, float]]:
    nearest = np.argsort(-cosines, kind="stable")[: arguments.positive_int(n, "n")]
    return [(int(at), min(float(cosines[at]), 1.0)) for at in nearest if cosines[at] > 0]
