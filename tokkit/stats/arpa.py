"""Writes a backoff language model in the ARPA format."""

from collections.abc import Iterator, Sequence

import numpy as np

from tokkit.stats.escaping import escape
from tokkit.stats.ngram_index import NgramIndex
from tokkit.stats.smoothing import Floats
from tokkit.tokenizer import Tokenizer

START, END, UNKNOWN = "<s>", "</s>", "<unk>"
_LOG_OF_ZERO = -99
_LINES_AT_ONCE = 1 << 16


def arpa_words(tok: Tokenizer) -> Iterator[str]:
    """A word for each id in use. A piece that is spelled like a marker must not become one."""
    unknown = tok.spec.model.unknown_id
    for id, piece in enumerate(tok.spec.pieces):
        if id == unknown:
            yield UNKNOWN
        elif piece in (START, END, UNKNOWN, "<UNK>"):
            yield f"%3C{piece[1:]}"
        elif piece is not None:
            yield escape(piece) or "%"


def arpa_text(
    index: NgramIndex,
    words: Sequence[str],
    probabilities: dict[int, Floats],
    backoffs: dict[int, Floats],
) -> Iterator[str]:
    spare = [] if UNKNOWN in words else [f"{_LOG_OF_ZERO}\t{UNKNOWN}\n"]  # readers expect one
    yield "\\data\\\n"
    for n, keys in index.keys.items():
        yield f"ngram {n}={len(keys) + len(spare) * (n == 1)}\n"
    spelled = np.array(words, dtype=object)
    for n, keys in index.keys.items():
        yield f"\n\\{n}-grams:\n" + "".join(spare * (n == 1))
        for first in range(0, len(keys), _LINES_AT_ONCE):
            numbers = np.arange(first, min(first + _LINES_AT_ONCE, len(keys)))
            grams = map(" ".join, spelled[index.symbols(n, numbers)].tolist())
            columns = [_logs(probabilities[n][numbers]), grams]
            if n + 1 in backoffs:
                columns.append(_logs(backoffs[n + 1][numbers]))
            yield "\n".join(map("\t".join, zip(*columns, strict=True))) + "\n"
    yield "\n\\end\\\n"


def _logs(values: Floats) -> Iterator[str]:
    return map("{:.8g}".format, np.log10(values.clip(min=10.0**_LOG_OF_ZERO)).round(8).tolist())
