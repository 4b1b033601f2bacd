"""Reading and writing tokenizer files, with errors that name the file and the cause."""

import json
import os
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from tokkit.errors import ConfigError, FormatError, TokkitError
from tokkit.support.limits import MAX_TOKENIZER_FILE_BYTES

# What a failed download leaves under a tokenizer's name.
_IMPOSTORS = {
    b"version https://git-lfs": "is a Git LFS pointer, not the file itself. Run `git lfs pull`.",
    b"<!doctype html": "is an HTML page, probably an error from a download. Download it again.",
    b"<html": "is an HTML page, probably an error from a download. Download it again.",
}


class _Hook:
    """Lets the command line hear of each file, and refuse it by raising."""

    def __init__(self, name: str) -> None:
        self._listener: ContextVar[Callable[[Path], None]] = ContextVar(name)

    def __call__(self, path: Path) -> None:
        if listener := self._listener.get(None):
            listener(path)

    @contextmanager
    def calling(self, listener: Callable[[Path], None]) -> Iterator[None]:
        token = self._listener.set(listener)
        try:
            yield
        finally:
            self._listener.reset(token)


before_reading = _Hook("before_reading")
"""Call it with a path before opening that file yourself, so that no command overwrites it."""
before_writing = _Hook("before_writing")


def as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike) or not os.fspath(path) or "\0" in str(path):
        raise ConfigError(f"Expected a path, not {path!r}.")
    return Path(os.path.expanduser(path))


def read_bytes(path: Path) -> bytes:
    """A tokenizer file's content. An empty, oversized or stand-in file is a `FormatError`."""
    before_reading(path)
    try:
        if path.stat().st_size > MAX_TOKENIZER_FILE_BYTES:
            raise FormatError(
                f"{path} is over the limit of {MAX_TOKENIZER_FILE_BYTES >> 20} MiB "
                "for a tokenizer file. Is it the right file?"
            )
        with path.open("rb") as file:
            data = file.read()
    except OSError as error:
        raise FormatError(f"Cannot read {path}: {error.strerror}.") from None
    if not data:
        raise FormatError(f"{path} is empty. Save or download it again.")
    start = data[:256].lstrip().lower()
    for prefix, problem in _IMPOSTORS.items():
        if start.startswith(prefix):
            raise FormatError(f"{path} {problem}")
    return data


def read_text(path: Path) -> str:
    """A tokenizer file as text: UTF-8, a BOM allowed, line ends untouched."""
    data = read_bytes(path)
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise FormatError(
            f"{path}, line {line}: not UTF-8. The file is damaged, or was saved in another "
            "encoding, such as UTF-16. Save it as UTF-8."
        ) from None


def read_json(path: Path, **hooks: Callable[[Any], Any]) -> Any:
    """A JSON file's value. `hooks` go to `json.loads`."""
    text = read_text(path)
    try:
        return json.loads(text, **hooks)  # type: ignore[arg-type]
    except json.JSONDecodeError as error:
        raise FormatError(
            f"{path} is cut short, damaged or not JSON ({error.msg}: line {error.lineno}, "
            f"column {error.colno}). Save or download it again."
        ) from None
    except RecursionError:
        raise FormatError(f"{path} is nested too deeply to be a tokenizer file.") from None
    except FormatError:
        raise
    except (ValueError, OverflowError) as error:
        raise FormatError(f"{path}: {error}") from None


def check_version(path: Path, version: int, newest: int) -> None:
    """Refuse a stored file that a later tokkit wrote."""
    if version > newest:
        raise FormatError(
            f"{path} is in format version {version}, from a newer tokkit; this one reads up to "
            f"version {newest}. Upgrade tokkit."
        )


def writable(path: Path) -> Path:
    """The file that writing to `path` replaces, links followed. Raises if that may not be done."""
    before_writing(path)
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        return Path(os.path.realpath(path))
    except NotADirectoryError:
        file = next((parent for parent in path.parents if parent.exists()), path.parent)
        raise ConfigError(f"Cannot write {path}: {file} is not a folder.") from None
    except OSError as error:
        raise TokkitError(f"Cannot write {path}: {error.strerror}.") from None
    if stat.S_ISDIR(mode):
        raise ConfigError(f"Cannot write {path}: it is a folder. Choose another name.")
    if not stat.S_ISREG(mode):
        raise ConfigError(f"Cannot write {path}: it is not a regular file.")
    refuse_read_only(path)
    return Path(os.path.realpath(path))


def refuse_read_only(path: Path) -> None:
    """A rename would replace it regardless. The mode counts too, since root may write anything."""
    if os.path.exists(path) and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise ConfigError(
            f"Cannot write {path}: it is read-only. Choose another name, or make it writable."
        )


def write_files(
    files: Mapping[Path, bytes | Iterable[bytes]], *, stale: Iterable[Path] = ()
) -> None:
    """Write every file aside, remove the `stale`, then rename each into place, in order."""
    from tokkit.support.temporary import temporary  # loading needs no shutil, tempfile or signal

    names: dict[Path, Path] = {}
    for path in files:
        if (other := names.setdefault(writable(path), path)) != path:
            raise ConfigError(f"Cannot write {path}: it is the same file as {other}. Remove one.")
    with ExitStack() as cleanup:
        aside: dict[Path, Path] = {}
        try:
            for target, path in names.items():
                target.parent.mkdir(parents=True, exist_ok=True)
                name = f".{os.urandom(6).hex()}.tokkit-tmp"
                aside[target] = cleanup.enter_context(temporary(target.with_name(name)))
                _write_new(aside[target], files[path], like=target)
            for target in map(writable, stale):
                target.unlink(missing_ok=True)
            for target in names:
                aside[target].replace(target)
        except OSError as error:
            raise TokkitError(f"Cannot write {names[target]}: {error.strerror}.") from None


def _write_new(path: Path, data: bytes | Iterable[bytes], *, like: Path) -> None:
    with path.open("xb") as file:
        with suppress(OSError):  # there may be no such file, and some file systems have no modes
            path.chmod(stat.S_IMODE(like.stat().st_mode))
        file.writelines([data] if isinstance(data, bytes) else data)
        file.flush()
        os.fsync(file.fileno())
