"""Finds the files that paths, folders and globs name, and reads their bytes."""

import glob
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from tokkit.errors import InputError

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

BLOCK_BYTES = 1 << 18

_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
# suffix -> the module that opens such a file, and how the file starts
_ARCHIVES = {
    ".gz": ("gzip", b"\x1f\x8b\x08"),
    ".xz": ("lzma", b"\xfd7zXZ\x00"),
    ".zst": (_ZSTD, b"\x28\xb5\x2f\xfd"),
    ".bz2": ("bz2", b"BZh91AY&SY"),
}
_LITTER = ("__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini")


@dataclass(frozen=True)
class Source:
    """One file, or standard input if `path` is None."""

    path: Path | None

    def __str__(self) -> str:
        return "Standard input" if self.path is None else str(self.path)

    @property
    def suffix(self) -> str:
        """The suffix that tells the format: `.csv` for `a.CSV.gz`."""
        name = Path(self.path.name.lower() if self.path else "")
        return Path(name.stem).suffix if name.suffix in _ARCHIVES else name.suffix

    @property
    def size(self) -> int | None:
        """Bytes on disk. None for a pipe, which can be read only once."""
        return self.path.stat().st_size if self.path and self.path.is_file() else None

    def blocks(self, on_read: Callable[[int], None] = lambda done: None) -> Iterator[bytes]:
        """The content, decompressed. `on_read` hears how many bytes of the file have gone by."""
        try:
            with self._open() as file:
                seekable, done = file.seekable(), 0
                for block in self._unpacked(file):
                    done = file.tell() if seekable else done + len(block)
                    on_read(done)
                    yield block
        except OSError as error:
            raise InputError(f"Cannot read {self}: {error.strerror or error}.") from None

    def _open(self) -> AbstractContextManager[Any]:
        if self.path is None and sys.stdin is None:
            raise InputError("Standard input is closed. Name a file.")
        return nullcontext(sys.stdin.buffer) if self.path is None else self.path.open("rb")

    def _unpacked(self, file: Any) -> Iterator[bytes]:
        suffix = self.path.suffix.lower() if self.path else ""
        start = file.peek(16) if hasattr(file, "peek") else None
        if suffix not in _ARCHIVES and start:
            suffix = next((s for s, (_, mark) in _ARCHIVES.items() if start.startswith(mark)), "")
        if suffix not in _ARCHIVES:
            if start != b"":  # a terminal tells of its end only once
                # `read1` gives what a pipe has now, so a line is answered when it is typed.
                yield from iter(lambda: file.read1(BLOCK_BYTES), b"")
            return
        module = import_module(_ARCHIVES[suffix][0])
        try:
            if start == b"":
                raise EOFError("it is empty")
            with module.open(file) as archive:
                yield from iter(lambda: archive.read(BLOCK_BYTES), b"")
            if file.read(1):  # lzma and bz2 stop without a word at a damaged later stream
                raise EOFError("only its first part can be read")
        except MemoryError:
            raise
        except Exception as error:  # each library has errors of its own
            raise InputError(
                f"{self} is cut short, damaged or not a {suffix} archive ({error}). "
                "Download or compress it again."
            ) from None


def find_sources(paths: Paths) -> list[Source]:
    """The files named, in the order given. Within a folder or a glob, in order of name."""
    if isinstance(paths, str | bytes | os.PathLike) or not isinstance(paths, Iterable):
        paths = [paths]
    sources = [source for path in paths for source in _expand(path)]
    if not sources:
        raise InputError("No file was named. Give a path, a folder, a glob, or - for stdin.")
    return sources


def _expand(given: object) -> list[Source]:
    if not isinstance(given, str | os.PathLike) or not os.fspath(given):
        raise InputError(f"Expected a path, not {given!r}.")
    if given == "-":
        return [Source(None)]
    name = os.path.expanduser(given)
    if os.path.lexists(name):
        found = [Path(name)]
    elif glob.escape(name) == name:
        raise InputError(f"{name} does not exist.")
    else:
        found = sorted(map(Path, glob.glob(name, recursive=True)))
    try:
        # A glob such as data/** names both a folder and its files.
        files = dict.fromkeys(file for path in found for file in _files_in(path, ()))
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None
    if not files:
        raise InputError(f"{name} {'holds' if os.path.isdir(name) else 'matches'} no file.")
    return [Source(file) for file in files]


def _files_in(path: Path, parents: tuple[Path, ...]) -> Iterator[Path]:
    if not path.is_dir():
        path.stat()  # a dangling link fails now, not after hours of reading
        yield path
    elif (real := path.resolve()) not in parents:  # links may form a loop
        for child in sorted(path.iterdir()):
            if not child.name.startswith(".") and child.name not in _LITTER:
                yield from _files_in(child, (*parents, real))
