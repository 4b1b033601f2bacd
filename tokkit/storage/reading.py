"""Reads a spec from a file, a folder, the Hugging Face Hub or a format's own kind of address."""

import os
from contextlib import suppress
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
    address: str | None = None
    """What followed the format's own scheme, where there is no file."""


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


def format_of_file(path: Path, name: str | None) -> Format:
    """The format called `name`, or else the one that an existing file's name and content imply."""
    found = None if name else format_by_content(path, registry.formats_for(path.name))
    return found or format_for(path, name)


def format_by_content(path: Path, claimants: list[Format]) -> Format | None:
    """The format that recognizes a file, unless its name settles the matter."""
    if not os.path.isfile(path):  # a pipe can be read only once
        return None
    if len(claimants) == 1 and type(claimants[0]).recognizes is Format.recognizes:
        return None  # a format with no test of content goes by its name
    with suppress(OSError):  # reading it will say why
        # The claimants go first, since asking the others imports every format.
        own = next((format for format in claimants if format.recognizes(path)), None)
        return own or next((format for format in _by_rank(None) if format.recognizes(path)), None)
    return None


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
        format = format_of_file(repository.path, name)
        repository.fetch_file(format)
        return Location(format, repository.path)
    path = as_path(source)
    if isinstance(source, str) and "://" in source and not os.path.exists(path):
        return _at_address(source, name)
    if not os.path.exists(path):
        looks_like_repository = len(path.parts) <= 2 and not path.is_absolute() and not path.suffix
        hint = f" For the Hugging Face Hub, write hf://{source}." if looks_like_repository else ""
        raise FormatError(f"{path} does not exist.{hint}")
    if not path.is_dir():
        return Location(format_of_file(path, name), path)
    formats = _by_rank(name)
    for format in formats:
        if found := format.find(path):
            return _one_of(format, found, name)
    wanted = ", ".join(n for f in formats for n in f.file_names[:1] or map("*".__add__, f.suffixes))
    raise FormatError(f"{path} holds no tokenizer file. Looked for: {wanted}.")


def _at_address(source: str, name: str | None) -> Location:
    scheme, _, address = source.partition("://")
    formats = {format.name: format for format in registry.items("format") if format.has_scheme}
    if scheme not in formats:
        schemes = ", ".join([HUB_SCHEME, *(f"{known}://" for known in formats)])
        raise FormatError(
            f"{source} does not exist as a file, and tokkit opens only addresses that start with "
            f"one of {schemes}. Download the file first."
        )
    if name not in (None, scheme):
        raise ConfigError(f"{source} is in the format {scheme}, not {name}. Leave the format out.")
    return Location(formats[scheme], Path(source), address=address)


def _one_of(format: Format, found: list[Path], name: str | None) -> Location:
    if len(found) > 1:
        names = ", ".join(path.name for path in found)
        raise FormatError(f"{found[0].parent} holds several tokenizers ({names}). Name one file.")
    if name is None:
        format = format_by_content(found[0], [format]) or format
    return Location(format, found[0], is_folder=name is None)


def read_spec(location: Location, options: dict[str, Any]) -> Spec:
    format, path, is_folder, address = location
    checked = format.options.from_json(options, what=f"{format.name} load option")
    request = ReadRequest(path=path, options=checked, is_folder=is_folder, address=address)
    try:
        with collector_paused():  # a vocabulary's many small lists would set it off again and again
            spec = format.read(request)
        if is_folder and not format.applies_settings:
            from tokkit.interop.transformers_files.applying import require_no_change

            require_no_change(spec, path)
        return spec
    except LoadOptionError:
        raise
    except ConfigError as error:
        source = path if address is None else f"{format.name}://{address}"
        raise FormatError(f"{source}: {error}") from None
