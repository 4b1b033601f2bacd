"""Opens a tokenizer from a file, a folder or the Hugging Face Hub."""

import os
from pathlib import Path
from typing import Any

from tokkit import hub
from tokkit.collector import collector_paused
from tokkit.contracts.format import Format, ReadRequest
from tokkit.errors import ConfigError, FormatError
from tokkit.registry import registry
from tokkit.saving import as_path, format_for
from tokkit.spec import Spec
from tokkit.tokenizer import Tokenizer


def load(
    source: str | os.PathLike[str],
    *,
    format: str | None = None,
    backend: str = "native",
    **options: Any,
) -> Tokenizer:
    """Open a file, a folder or `hf://org/name[@revision]`.

    `options` supply what a format's files do not hold, such as a rank file's `split`.
    """
    registry.get("backend", backend)  # a misspelt name should not wait for a download
    return Tokenizer(read_spec(*locate(source, format), options), backend=backend)


def locate(source: str | os.PathLike[str], name: str | None) -> tuple[Format, Path]:
    """The format and the main file of `source`."""
    if isinstance(source, str) and source.startswith(hub.SCHEME):
        return _find_in(hub.fetch(source, _candidates(name)), name)
    path = as_path(source)
    if not os.path.exists(path):
        looks_like_repository = len(path.parts) <= 2 and not path.is_absolute() and not path.suffix
        hint = f" For the Hugging Face Hub, write hf://{source}." if looks_like_repository else ""
        raise FormatError(f"{path} does not exist.{hint}")
    return _find_in(path, name) if path.is_dir() else (format_for(path, name), path)


def _candidates(name: str | None) -> list[Format]:
    return [registry.get("format", name)] if name else registry.items("format")


def _find_in(folder: Path, name: str | None) -> tuple[Format, Path]:
    formats = _candidates(name)
    for format in sorted(formats, key=lambda format: format.folder_rank):
        found = format.find(folder)
        if len(found) > 1:
            names = ", ".join(path.name for path in found)
            raise FormatError(f"{folder} holds several tokenizers ({names}). Name one file.")
        if found:
            return format, found[0]
    wanted = ", ".join(n for f in formats for n in f.file_names[:1] or map("*".__add__, f.suffixes))
    raise FormatError(f"{folder} holds no tokenizer file. Looked for: {wanted}.")


def read_spec(format: Format, path: Path, options: dict[str, Any]) -> Spec:
    checked = format.options.from_json(options, what=f"{format.name} load option")
    try:
        with collector_paused():  # a vocabulary's many small lists would set it off again and again
            return format.read(ReadRequest(path=path, options=checked))
    except ConfigError as error:
        if str(path) in str(error):
            raise  # the reader itself asks for an option
        raise FormatError(f"{path}: {error}") from None
