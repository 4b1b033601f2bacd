"""Word vectors for a tokenizer's pieces."""

import os
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np

from tokkit.engine.readable import Readable
from tokkit.errors import InputError
from tokkit.stages.byte_pieces import spelled_bytes
from tokkit.stages.characters import MARKER
from tokkit.stats.ngram_index import Item
from tokkit.stats.vector_files import read_vectors, write_vectors
from tokkit.support import arguments
from tokkit.support.files import as_path
from tokkit.tokenizer import Tokenizer, require_tokenizer

_Guess = Callable[[str], Any]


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
        """The piece of each row."""
        self.matrix = np.asarray(matrix, np.float32)
        """A float32 array with a row for each piece."""
        self._tok = tok
        self._rows = {piece: row for row, piece in enumerate(self.pieces)}
        self._from_spelling = from_spelling

    def vector(self, word: str) -> Any:
        """The mean vector of a word's pieces. A piece as the vocabulary spells it also works."""
        return np.mean([self._vector_of(piece) for piece in self._pieces_of(word)], axis=0)

    def nearest(self, word: str, *, n: int = 10) -> list[tuple[str, float]]:
        """The other pieces nearest to `vector(word)`, with their cosines."""
        return self._nearest(self.vector(word), [word], n)

    def similarity(self, a: str, b: str) -> float:
        """The cosine of two words' vectors."""
        return float(_unit(self.vector(a)) @ _unit(self.vector(b)))

    def analogy(self, a: str, b: str, c: str, *, n: int = 10) -> list[tuple[str, float]]:
        """`a` is to `b` as `c` is to these: the other pieces nearest to b - a + c, with cosines.

        Each of the three is first scaled to length 1.
        """
        vector = _unit(self.vector(b)) - _unit(self.vector(a)) + _unit(self.vector(c))
        return self._nearest(vector, [a, b, c], n)

    def readable(self, piece: str) -> str:
        """A piece as tables show it: a byte-level one as its text, and with controls escaped."""
        return Readable(self._tok.spec)(piece)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the word2vec text format, with whitespace in pieces percent-encoded."""
        write_vectors(as_path(path), self.pieces, self.matrix)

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

    def _nearest(self, vector: Any, asked: list[str], n: int) -> list[tuple[str, float]]:
        own = [self._rows[p] for word in asked for p in self._pieces_of(word) if p in self._rows]
        lengths = np.linalg.norm(self.matrix, axis=1) * np.linalg.norm(vector)
        cosines = self.matrix @ vector / np.where(lengths > 0, lengths, 1)
        rows = np.argsort(-cosines, kind="stable")
        rows = rows[~np.isin(rows, own)][: arguments.positive_int(n, "n")]
        return [(self.pieces[row], float(cosines[row])) for row in rows]

    def _vector_of(self, piece: str) -> Any:
        if piece not in self._rows and self._from_spelling:
            return self._from_spelling(piece)
        return self.matrix[self._rows[piece]]

    def _pieces_of(self, word: str) -> list[str]:
        """The word's pieces, with what was typed in place of the unknown token."""
        spec = self._tok.spec
        text = arguments.check_text(word)
        if word not in self._rows:  # a space around it, typed or as tables show it, is no piece
            text = (text.replace(MARKER, " ") if spec.is_byte_level else text).strip(" ")
        # Inside a text a word follows a space, which is part of its byte-level piece.
        if word and spec.is_byte_level:
            text = " " + text
        pieces = [
            text[token.start : token.end] if token.id == spec.model.unknown_id else token.piece
            for token in self._tok.segment(text)
        ]
        is_known = all(piece in self._rows for piece in pieces)
        # As a byte-level piece, `é` is part of some other character. Whoever types it means `é`.
        is_text = spec.is_byte_level and is_known and _is_cut(spelled_bytes(word) or b"")
        if word in self._rows and not is_text and not (is_known and len(pieces) == 1):
            return [word]
        if not pieces or not (is_known or self._from_spelling):
            close = get_close_matches(word, list(map(Readable(spec), self.pieces)), n=3)
            hint = f" Nearest spellings: {', '.join(map(repr, close))}." if close else ""
            raise InputError(f"{word!r} has no vector: it is unknown, or too rare.{hint}")
        return pieces


def load_vectors(path: str | os.PathLike[str], tok: Tokenizer) -> Vectors:
    """Open word2vec text, as `Vectors.save` writes it, or GloVe's, which has no header.

    `tok` cuts the words that you ask about, so give the one that the vectors were trained with.
    """
    require_tokenizer(tok, "tok")
    return Vectors(tok, *read_vectors(as_path(path)))


def _unit(vector: Any) -> Any:
    return vector / (np.linalg.norm(vector) or 1)


def _is_cut(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() != data
