"""One rule for every command: an output is never an input, nor another output.

A parameter that names files says so with `Reads` or `Writes` in its annotation. The files are
compared before the command starts. Those that only a format knows of, such as a merges.txt, are
compared when they are about to be opened.
"""

import os
import stat
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any, get_type_hints

from tokkit.corpus.readers.sources import find_sources
from tokkit.errors import ConfigError
from tokkit.storage.writing import destination
from tokkit.support import files
from tokkit.support.files import as_path
from tokkit.support.frozen import frozen

Arguments = Mapping[str, Any]
Finder = Callable[[Any, Arguments], Iterable[Any]]
"""The files that one parameter's value stands for, given the whole command line."""


def named_files(value: Any, arguments: Arguments) -> list[Path]:
    return list(map(as_path, value if isinstance(value, list) else [value]))


def text_files(value: Any, arguments: Arguments) -> list[Path | IO[Any]]:
    with warnings.catch_warnings(action="ignore"):  # the command gives them, when it reads
        sources = find_sources(value, whole_file=bool(arguments.get("whole_file")))
    return [source.path or sys.stdin for source in sources]


def main_file(value: Any, arguments: Arguments) -> list[Path]:
    """Of a tokenizer that is written in the format of `--format`."""
    return [destination(value, arguments["format"])[1]]


@frozen
class Reads:
    find: Finder = named_files


@frozen
class Writes:
    find: Finder = named_files
    is_folder: bool = False


def roles(command: Callable[..., Any]) -> dict[str, Reads | Writes]:
    """What `command` does with each parameter that names files."""
    return {
        name: note
        for name, hint in get_type_hints(command, include_extras=True).items()
        for note in getattr(hint, "__metadata__", ())
        if isinstance(note, Reads | Writes)
    }


@contextmanager
def guarding(command: Callable[..., Any], arguments: Arguments) -> Iterator[None]:
    """Hold one run of `command` to the rule."""
    given = [(role, arguments[name]) for name, role in roles(command).items() if arguments[name]]
    outputs = [(role, value) for role, value in given if isinstance(role, Writes)]
    ledger = _Ledger()
    for role, value in given:
        if outputs and isinstance(role, Reads):
            for file in role.find(value, arguments):
                ledger.add_input(file)
    for role, value in outputs:
        for path in role.find(value, arguments):
            (ledger.add_output_folder if role.is_folder else ledger.add_output)(path)
    ledger.add_standard_output()
    token = _ledger.set(ledger)
    try:
        with files.before_writing.calling(ledger.refuse_input):
            yield
    finally:
        _ledger.reset(token)


@contextmanager
def reading_inputs() -> Iterator[None]:
    """Count each tokenizer file that is opened meanwhile as an input."""
    with files.before_reading.calling(_ledger.get(_Ledger()).add_input):
        yield


def add_companions(written: Iterable[Path], main: Path) -> None:
    """Hold the files that a format writes beside `main` to the rule, before the work."""
    for path in written:
        if path != main:
            _ledger.get().add_output(path)


class _Ledger:
    """The files of one command, each known by what it is and not by its name."""

    def __init__(self) -> None:
        self._inputs: dict[object, Path | str] = {}
        self._outputs: dict[object, Path | str] = {}

    def add_input(self, file: Path | IO[Any]) -> None:
        identity, name = _identity(file), file if isinstance(file, Path) else "standard input"
        if identity in self._outputs:
            raise _is_input(self._outputs[identity], name)
        self._inputs[identity] = name

    def add_output(self, path: Path) -> None:
        self.refuse_input(path)
        self._add_unique(_identity(path), path)
        _try_folder_of(path)

    def add_output_folder(self, path: Path) -> None:
        files.refuse_read_only(path)
        if os.path.isfile(path):
            raise ConfigError(f"Cannot write into {path}: it is a file. Name a folder.")
        self.refuse_input(path)
        self._add_unique(_identity(path), path)

    def add_standard_output(self) -> None:
        self._add_unique(_identity(sys.stdout), "standard output")

    def refuse_input(self, path: Path) -> None:
        if name := self._inputs.get(_identity(path)):
            raise _is_input(path, name)

    def _add_unique(self, identity: object, name: Path | str) -> None:
        if identity in self._outputs:
            raise ConfigError(
                f"Cannot write {self._outputs[identity]}: it is named twice, being the same file "
                f"as {name}. Give each output its own file."
            )
        self._outputs[identity] = name


_ledger: ContextVar[_Ledger] = ContextVar("ledger")


def _is_input(output: Path | str, read_as: Path | str) -> ConfigError:
    return ConfigError(
        f"Cannot write {output}: it is part of the input, being the same file as {read_as}. "
        "Choose another name."
    )


def _identity(file: Path | IO[Any]) -> object:
    """The same for all the names of a file, and for an open stream of it."""
    try:
        status = os.stat(file if isinstance(file, Path) else file.fileno())
    except (OSError, ValueError, AttributeError):  # not there yet, or a closed stream
        return os.path.realpath(file) if isinstance(file, Path) else object()
    holds_data = stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)
    return (status.st_dev, status.st_ino) if holds_data else object()


def _try_folder_of(path: Path) -> None:
    """Refuse now, before a long job, a file that could not be written after it."""
    folder = next(parent for parent in files.writable(path).parents if parent.exists())
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise ConfigError(f"Cannot write {path}: {error.strerror}.") from None
