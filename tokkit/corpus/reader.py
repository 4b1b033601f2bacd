"""The one reader of corpora."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import chain

from tokkit.errors import InputError, UnsupportedError

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def read_texts(
    paths: Paths,
    *,
    field: str | None = None,
    encoding: str | None = None,
    whole_file: bool = False,
) -> Iterator[str]:
    """Stream the texts of files, one a line. "-" is standard input."""
    if field is not None or whole_file:
        raise UnsupportedError("Only plain text, one text a line, can be read so far.")
    paths = [paths] if isinstance(paths, str | os.PathLike) else paths
    return chain.from_iterable(_lines(path, encoding or "utf-8-sig") for path in paths)


def _lines(path: str | os.PathLike[str], encoding: str) -> Iterator[str]:
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
            for number, line in enumerate(file, 1):
                try:
                    yield line.removesuffix(b"\r\n").removesuffix(b"\n").decode(encoding)
                except UnicodeDecodeError:
                    raise InputError(f"{path}, line {number}: not UTF-8.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
