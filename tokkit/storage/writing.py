"""Writes a spec to a file or into a folder."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tokkit.contracts.difference import warn_caller, warn_of
from tokkit.contracts.format import Format, ReadRequest, WriteRequest, Written
from tokkit.contracts.registry import registry
from tokkit.errors import ConfigError, TokkitError
from tokkit.spec import Spec
from tokkit.storage.lost_settings import warn_of_lost_settings
from tokkit.storage.reading import format_by_content, format_for
from tokkit.support.files import as_path, write_files


def destination(path: str | os.PathLike[str], name: str | None) -> tuple[Format, Path, bool]:
    """The format, its main file, and whether `path` means a folder.

    It does if it is one, ends in a slash, or has no suffix while the format is named.
    """
    target = as_path(path)
    is_folder = os.path.isdir(target) or os.fspath(path).endswith(("/", os.sep))
    if is_folder and name is None:
        raise ConfigError(
            f"{target} is a folder. Give a file name, or name the format to write into it: "
            f"{', '.join(registry.names('format'))}."
        )
    format = format_for(target, name)
    is_folder |= not target.suffix and not os.path.exists(target) and name is not None
    if is_folder:
        target /= _usual_name(format)
    return format, target, is_folder


def _usual_name(format: Format) -> str:
    return (*format.file_names, "tokenizer" + "".join(format.suffixes[:1]))[0]


def written_as(spec: Spec, format: str) -> Written:
    """The files of a format, in memory, for a backend to hand to its library.

    The metadata is left out, so that the library does not pad, truncate or drop merges.
    """
    writer: Format = registry.get("format", format)
    nowhere = Path(os.devnull, _usual_name(writer))  # no settings lie beside it
    return writer.write(WriteRequest(spec=replace(spec, metadata={}), path=nowhere))


def render(spec: Spec, format: Format, target: Path, is_folder: bool) -> Written:
    written = format.write(WriteRequest(spec=spec, path=target, is_folder=is_folder))
    if is_folder and not format.applies_settings:
        from tokkit.interop.transformers_files.folder import ModelFolder
        from tokkit.interop.transformers_files.writing import folder_differences

        beside = folder_differences(spec, ModelFolder(target.parent), rebuilds=False)
        return replace(written, differences=[*written.differences, *beside])
    return written


def save(spec: Spec, path: str | os.PathLike[str], name: str | None) -> Written:
    format, target, is_folder = destination(path, name)
    written = render(spec, format, target, is_folder)
    warn_of(written.differences, f"Saved as {format.name}, this tokenizer")
    if is_folder:
        warn_if_shadowed(spec, format, target)
    write_files(written.files)
    warn_of_lost_settings(spec, format, target, written)
    return written


def warn_if_shadowed(spec: Spec, format: Format, target: Path) -> None:
    """Warn if loading the folder of `target` would give another vocabulary, which is read first."""
    for other in sorted(registry.items("format"), key=lambda other: other.folder_rank):
        if other.folder_rank >= format.folder_rank:
            return
        if found := other.find(target.parent):
            break
    with suppress(TokkitError):  # loading the folder will report a damaged file
        other = format_by_content(found[0], [other]) or other
        request = ReadRequest(path=found[0], options=other.options(), is_folder=True)
        if other.read(request).pieces != spec.pieces:
            warn_caller(
                f"Loading the folder {target.parent} will read {found[0].name}, which has other "
                f"ids than the new {target.name}. Remove it, or load the new file by its name."
            )
