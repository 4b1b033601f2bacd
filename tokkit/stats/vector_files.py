"""Word vectors as text: on each line a word, then its numbers.

word2vec's files start with a line of two sizes, the words and the dimensions. GloVe's do not.
"""

import re
import warnings
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, takewhile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from tokkit.errors import FormatError, InputWarning
from tokkit.stats.escaping import escape
from tokkit.support.files import before_reading, write_files
from tokkit.support.limits import MAX_VECTOR_DIMENSIONS

_LONGEST_LINE = 100 * MAX_VECTOR_DIMENSIONS
_SIZES = re.compile(r"[0-9]{1,18} [0-9]{1,18}")
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)(e[-+]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE)
_NOT_TEXT = (
    "is not UTF-8 text. If it is compressed, unpack it. If it is in another encoding, such as "
    "UTF-16, or in word2vec's binary format, save it as UTF-8 text."
)


def write_vectors(path: Path, pieces: Sequence[str], matrix: Any) -> None:
    rows = (
        " ".join([escape(piece), *map("{:.9g}".format, row.tolist())])
        for piece, row in zip(pieces, matrix, strict=True)
    )
    lines = chain([f"{len(pieces)} {matrix.shape[1]}"], rows)
    write_files({path: (f"{line}\n".encode() for line in lines)})


def read_vectors(path: Path) -> tuple[list[str], Any]:
    """The words, and a row for each."""
    before_reading(path)
    try:
        with path.open(encoding="utf-8-sig") as file:
            return _parse(path, _fields(path, iter(lambda: file.readline(_LONGEST_LINE), "")))
    except OSError as error:
        raise FormatError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise FormatError(f"{path} {_NOT_TEXT}") from None


def _fields(path: Path, lines: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
    """Each line that is not blank: its place, for messages, and its fields."""
    for number, line in enumerate(lines, start=1):
        if "\0" in line:
            raise FormatError(f"{path} {_NOT_TEXT}")
        if len(line) == _LONGEST_LINE:
            raise FormatError(f"{path}, line {number}, is too long to be a word and its vector.")
        # Not `split()`: in other programs' files, a word may hold a no-break space.
        if fields := list(filter(None, line.rstrip("\n").replace("\t", " ").split(" "))):
            yield f"{path}, line {number}", fields


def _parse(path: Path, lines: Iterator[tuple[str, list[str]]]) -> tuple[list[str], Any]:
    place, first = next(lines, ("", []))
    if not first:
        raise FormatError(f"{path} is empty. Save or download it again.")
    if _SIZES.fullmatch(" ".join(first)):
        promised, dimensions = map(int, first)
    else:
        promised, dimensions = None, _count_numbers(first)
        lines = chain([(place, first)], lines)
    if not 0 < dimensions <= MAX_VECTOR_DIMENSIONS or promised == 0:
        raise FormatError(
            f"{place}: expected a word and 1 to {MAX_VECTOR_DIMENSIONS:,} numbers with spaces "
            f"between them, or the counts of words and dimensions, not {' '.join(first)[:60]!r}."
        )

    words: dict[str, None] = {}
    numbers, repeated = array("f"), []
    for place, fields in lines:
        word, vector = _entry(place, fields, dimensions)
        if word in words:
            repeated.append(word)
        else:
            words[word] = None
            numbers.frombytes(vector.tobytes())
    if promised not in (None, found := len(words) + len(repeated)):
        raise FormatError(
            f"{path} has {found:,} vectors, but its first line says {promised:,}. If it is cut "
            "short, save or download it again. If you edited it, delete that line."
        )
    if repeated:
        warnings.warn(
            f"{path} lists a word again on {len(repeated):,} of its lines, such as "
            f"{repeated[0]!r}. Each word keeps its first vector.",
            InputWarning,
            stacklevel=4,
        )
    return list(words), np.frombuffer(numbers, np.float32).reshape(-1, dimensions)


def _count_numbers(fields: list[str]) -> int:
    """At the end of a line. The first field is a word, whatever it looks like."""
    return len(list(takewhile(_NUMBER.fullmatch, reversed(fields[1:]))))


def _entry(place: str, fields: list[str], dimensions: int) -> tuple[str, Any]:
    """A line's word and vector. The word may hold spaces, as `. . .` does in GloVe's files."""
    parts, values = fields[:-dimensions], fields[-dimensions:]
    if not parts or any(map(_NUMBER.fullmatch, parts[1:])):
        raise FormatError(
            f"{place}: expected a word and {dimensions} numbers, as the first line has it, but "
            f"{fields[0][:40]!r} has {len(fields) - 1}. Mend that line, or save the file again."
        )
    try:
        with np.errstate(over="ignore"):
            vector = np.array(values, np.float32)
    except ValueError as error:
        raise FormatError(f"{place}: {str(error)[:80]}. Write numbers such as -0.25.") from None
    if not np.isfinite(vector).all():
        raise FormatError(f"{place}: a number is NaN or infinite. Mend or delete that line.")
    word = " ".join(parts)
    piece = unquote(word)
    # Only what `write_vectors` would have escaped: another program's `caf%E9` is a word as it is.
    return piece if escape(piece) == word else word, vector
