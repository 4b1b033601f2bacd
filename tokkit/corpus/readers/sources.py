"""Finds the files that paths, folders and globs name, and reads their bytes."""

import glob
import os
import stat
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tokkit.corpus.readers import archives
from tokkit.corpus.readers.bystanders import bystanders
from tokkit.corpus.readers.suffixes import format_suffix
from tokkit.errors import InputError, InputWarning

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

BLOCK_BYTES = 1 << 18

_LITTER = ("__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini")
_MOST_LISTED = 30


@dataclass(frozen=True)
class Source:
    """One file, or standard input if `path` is None."""

    path: Path | None

    def __str__(self) -> str:
        return "Standard input" if self.path is None else str(self.path)

    @property
    def suffix(self) -> str:
        return format_suffix(self.path) if self.path else ""

    @property
    def size(self) -> int | None:
        """Bytes on disk. None for a pipe, which can be read only once."""
        return self.path.stat().st_size if self.path and self.path.is_file() else None

    def blocks(self, on_read: Callable[[int], None] = lambda done: None) -> Iterator[bytes]:
        """The content, decompressed. `on_read` hears how many bytes of the file have gone by."""
        suffix = self.path.suffix.lower() if self.path else ""
        return archives.unpacked(self.stored(on_read=on_read), str(self), suffix, BLOCK_BYTES)

    def stored(
        self, *, on_read: Callable[[int], None] = lambda done: None, within: range | None = None
    ) -> Iterator[bytes]:
        """The bytes as they are on disk, or a range of them."""
        done, wanted = 0, len(within) if within else sys.maxsize
        try:
            with self._open() as file:
                if within:
                    file.seek(within.start)
                # `read1` gives what a pipe has now, so a line is answered when it is typed.
                while block := file.read1(min(BLOCK_BYTES, wanted - done)):
                    done += len(block)
                    on_read(done)
                    yield block
        except OSError as error:
            raise InputError(f"Cannot read {self}: {error.strerror or error}.") from None

    def _open(self) -> AbstractContextManager[Any]:
        if self.path is None and sys.stdin is None:
            raise InputError("Standard input is closed. Name a file.")
        return nullcontext(sys.stdin.buffer) if self.path is None else self.path.open("rb")


def find_sources(paths: Paths, *, whole_file: bool = False) -> list[Source]:
    """The files named, in the order given. Within a folder or a glob, in order of name."""
    if isinstance(paths, str | bytes | os.PathLike) or not isinstance(paths, Iterable):
        paths = [paths]
    outputs = _output_files()
    try:
        sources = [source for path in paths for source in _expand(path, outputs, whole_file)]
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None
    if not sources:
        raise InputError("No file was named. Give a path, a folder, a glob, or - for stdin.")
    return sources


def _expand(given: object, outputs: list[os.stat_result], whole_file: bool) -> list[Source]:
    if not isinstance(given, str | os.PathLike) or not os.fspath(given):
        raise InputError(f"Expected a path, not {given!r}.")
    name = os.path.expanduser(given)
    if given == "-":
        source, status = Source(None), _status(sys.stdin)
    elif os.path.lexists(name) and not os.path.isdir(name):
        source, status = Source(Path(name)), os.stat(name)
    else:
        return [Source(file) for file in _search(name, outputs, whole_file)]
    if status and _is_among(status, outputs):
        raise InputError(
            f"{source} is also where the output goes, so it cannot be read. "
            "Send the output to another file."
        )
    return [source]


def _search(name: str, outputs: list[os.stat_result], whole_file: bool) -> list[Path]:
    """The files of a folder or a glob that belong to the corpus."""
    if is_folder := os.path.isdir(name):
        found = [Path(name)]
    elif glob.escape(name) == name:
        raise InputError(f"{name} does not exist.")
    else:
        found = sorted(map(Path, glob.glob(name, recursive=True)))
    # A glob such as data/** names both a folder and its files.
    files = list(dict.fromkeys(file for path in found for file in _files_in(path, ())))
    root = Path(name) if is_folder else _before_wildcards(Path(name))
    left_out = bystanders(files, root, whole_file=whole_file)
    if len(left_out) == len(files) and not is_folder and not name.endswith("*"):
        left_out = set()  # a glob such as *.counts asks for just these
    # A dangling link fails here, not after hours of reading.
    left_out |= {file for file in files if _is_among(file.stat(), outputs)}
    kept = [file for file in files if file not in left_out]
    if not kept:
        others = f" of texts. To read {_listed(left_out, root)}, name each" if left_out else ""
        raise InputError(f"{name} {'holds' if is_folder else 'matches'} no file{others}.")
    if left_out:
        message = f"Left out of {name}, as no part of the corpus: {_listed(left_out, root)}."
        warnings.warn(f"{message} To read such a file, name it.", InputWarning, stacklevel=1)
    return kept


def _files_in(path: Path, parents: tuple[Path, ...]) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    elif (real := path.resolve()) not in parents:  # links may form a loop
        for child in sorted(path.iterdir()):
            if not child.name.startswith((".", "~$")) and child.name not in _LITTER:
                yield from _files_in(child, (*parents, real))


def _before_wildcards(pattern: Path) -> Path:
    return next(folder for folder in pattern.parents if glob.escape(str(folder)) == str(folder))


def _listed(files: set[Path], root: Path) -> str:
    names = sorted(str(file.relative_to(root)) for file in files)
    more = f" and {len(names) - _MOST_LISTED:,} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(names[:_MOST_LISTED]) + more


def _output_files() -> list[os.stat_result]:
    """The files behind standard output and error. Reading one while it grows would never end."""
    statuses = map(_status, (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__))
    return [status for status in statuses if status and stat.S_ISREG(status.st_mode)]


def _status(stream: Any) -> os.stat_result | None:
    with suppress(AttributeError, OSError, ValueError):  # it is closed, or has no file behind it
        return os.fstat(stream.fileno())
    return None


def _is_among(status: os.stat_result, others: list[os.stat_result]) -> bool:
    return any(os.path.samestat(status, other) for other in others)
