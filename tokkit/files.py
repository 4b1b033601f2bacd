"""Reading and writing tokenizer files, with errors that name the file and the cause."""

import json
import os
import stat
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from tokkit.errors import FormatError, TokkitError
from tokkit.limits import MAX_TOKENIZER_FILE_BYTES

# What a failed download leaves under a tokenizer's name.
_IMPOSTORS = {
    b"version https://git-lfs": "is a Git LFS pointer, not the file itself. Run `git lfs pull`.",
    b"<!doctype html": "is an HTML page, probably an error from a download. Download it again.",
    b"<html": "is an HTML page, probably an error from a download. Download it again.",
}


def read_bytes(path: Path) -> bytes:
    """A tokenizer file's content. An empty, oversized or stand-in file is a `FormatError`."""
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


def write_files(files: Mapping[Path, bytes]) -> None:
    """Write every file aside, then rename each into place, in the order given."""
    aside: dict[Path, Path] = {}
    path = Path()
    try:
        for path, data in files.items():
            if path.is_dir():
                raise TokkitError(f"Cannot write {path}: it is a folder. Choose another name.")
            if path.exists() and not path.is_file():
                raise TokkitError(f"Cannot write {path}: it is not a regular file.")
            path.parent.mkdir(parents=True, exist_ok=True)
            aside[path] = path.with_name(f".{os.urandom(6).hex()}.tokkit-tmp")
            with aside[path].open("xb") as file:
                if path.exists():
                    with suppress(OSError):  # some file systems have no modes
                        aside[path].chmod(stat.S_IMODE(path.stat().st_mode))
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
        for path, temporary in aside.items():
            temporary.replace(path)
    except OSError as error:
        raise TokkitError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        for temporary in aside.values():
            temporary.unlink(missing_ok=True)
