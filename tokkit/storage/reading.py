"""Reads a spec from a file, a folder or the Hugging Face Hub."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from tokkit.contracts.format import Format, ReadRequest
from tokkit.contracts.registry import registry
from tokkit.errors import ConfigError, FormatError, LoadOptionError
from tokkit.spec import Spec
from tokkit.storage import HUB_SCHEME
from tokkit.support.collector import collector_paused
from tokkit.support.files import as_path


class Location(NamedTuple):
    """A tokenizer's main file."""

    format: Format
    path: Path
    is_folder: bool = False
    """It was found in a folder, and not named or picked by its format."""


def format_for(path: Path, name: str | None) -> Format:
    """The format called `name`, or else the one that the file's name implies."""
    if name is not None:
        return registry.get("format", name)  # type: ignore[no-any-return]
    found = registry.formats_for(path.name)
    if len(found) != 1:
        suffixes = sorted({s for f in registry.items("format") for s in f.suffixes})
        raise ConfigError(
            f"The name of {path} does not tell its format. End it in one of {', '.join(suffixes)}, "
            f"or name the format: {', '.join(registry.names('format'))}."
        )
    return found[0]


def _by_rank(name: str | None) -> list[Format]:
    formats = [registry.get("format", name)] if name else registry.items("format")
    return sorted(formats, key=lambda format: format.folder_rank)


def locate(source: str | os.PathLike[str], name: str | None) -> Location:
    if name:
        registry.get("format", name)  # a misspelt name should not wait for a download
    if isinstance(source, str) and source.startswith(HUB_SCHEME):
        from tokkit.storage.hub import Repository

        repository = Repository(source, format=name)
        if not repository.path.is_file():
            return _one_of(*repository.fetch_first(_by_rank(name)), name)
        format = format_for(repository.path, name)
        repository.fetch_file(format)
        return Location(format, repository.path)
    path = as_path(source)
    if not os.path.exists(path):
        looks_like_repository = len(path.parts) <= 2 and not path.is_absolute() and not path.suffix
        hint = f" For the Hugging Face Hub, write hf://{source}." if looks_like_repository else ""
        raise FormatError(f"{path} does not exist.{hint}")
    if not path.is_dir():
        return Location(format_for(path, name), path)
    formats = _by_rank(name)
    for format in formats:
        if found := format.find(path):
            return _one_of(format, found, name)
    wanted = ", ".join(n for f in formats for n in f.file_names[:1] or map("*".__add__, f.suffixes))
    raise FormatError(f"{path} holds no tokenizer file. Looked for: {wanted}.")


def _one_of(format: Format, found: list[Path], name: str | None) -> Location:
    if len(found) > 1:
        names = ", ".join(path.name for path in found)
        raise FormatError(f"{found[0].parent} holds several tokenizers ({names}). Name one file.")
    return Location(format, found[0], is_folder=name is None)


def read_spec(location: Location, options: dict[str, Any]) -> Spec:
    format, path, is_folder = location
    checked = format.options.from_json(options, what=f"{format.name} load option")
    try:
        with collector_paused():  # a vocabulary's many small lists would set it off again and again
            spec = format.read(ReadRequest(path=path, options=checked, is_folder=is_folder))
        if is_folder and not format.applies_settings:
            from tokkit.interop.transformers_files.applying import require_no_change

            require_no_change(spec, path)
        return spec
    except LoadOptionError:
        raise
    except ConfigError as error:
        raise FormatError(f"{path}: {error}") from None
