"""Finds and opens every copy of a tokenizer that a folder, a file or a repository holds."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from tokkit.conformance.auditing.written_ids import GENERATION_CONFIG
from tokkit.conformance.harness.live import OwnedFile, running
from tokkit.conformance.harness.outcomes import Raised, outcome
from tokkit.conformance.harness.sides import Origin
from tokkit.contracts.format import Format, ReadRequest, WriteRequest
from tokkit.contracts.live import FolderLoader
from tokkit.contracts.registry import registry
from tokkit.errors import DifferenceWarning, FormatError, TokkitError, UnsupportedError
from tokkit.interop.transformers_files.applying import change_in_ids
from tokkit.interop.transformers_files.folder import CONFIG, ModelFolder
from tokkit.spec import Spec
from tokkit.storage import HUB_SCHEME
from tokkit.storage.reading import Location, locate, read_spec
from tokkit.support.files import as_path
from tokkit.text.display import quoted
from tokkit.tokenizer import Tokenizer

_TEMPLATE_LOSS = "template-not-stored"


@dataclass(frozen=True)
class Copy:
    """One way to get the model's tokenizer."""

    name: str
    origin: Origin
    file: Path | None = None
    is_bare: bool = False
    """Its format holds no template or added tokens, and the folder could not supply them."""
    may_shift: bool = False
    """The folder names a class whose rules are unknown, and which may move every id."""
    judge: "Copy | None" = None
    """For a file in its owner's library: the same file in tokkit, to which it is compared."""

    @property
    def spec(self) -> Spec:
        return self.origin.tokenizer.spec


@dataclass
class Holdings:
    """The copies of one source. The first is the one that `tokkit.load` gives."""

    source: str
    folder: Path
    copies: list[Copy] = field(default_factory=list)
    opened: set[Path] = field(default_factory=set)
    broken: dict[str, str] = field(default_factory=dict)
    """Why each copy that is there could not be opened."""
    unavailable: dict[str, str] = field(default_factory=dict)
    """Why a library could not be tried."""
    notes: list[str] = field(default_factory=list)


def open_copies(source: str | os.PathLike[str]) -> Holdings:
    address = os.fspath(source)
    notes: list[str] = []
    folder, files, broken = _find(source, notes)
    found = Holdings(address, folder or files[0].path.parent, broken=broken, notes=notes)
    is_alone = len({file.path for file in files}) == 1
    with warnings.catch_warnings(action="ignore", category=DifferenceWarning):
        for location in files:
            if location.path not in found.opened:
                _add_file(found, location, is_alone=is_alone, in_folder=bool(folder))
        if folder and _is_for_loaders(folder, files):
            for backend in registry.items("backend"):
                for loader in backend.folder_loaders():
                    _add_loaded(found, loader)
    if folder is None and files[0].address is None:
        found.notes.append("Only this file was opened. Name its folder to compare the others.")
    with suppress(FormatError):
        if folder and ModelFolder(folder).config.get("auto_map"):
            found.notes.append(f"{CONFIG} names code of the model's own, which was not run.")
        settings = ModelFolder(found.folder)
        with _noting_unread(found.notes):
            settings.read(GENERATION_CONFIG)
    return found


@contextmanager
def _noting_unread(notes: list[str]) -> Iterator[None]:
    """No copy depends on that file, so nothing else would tell."""
    try:
        yield
    except FormatError as error:
        notes.append(f"The ids in {GENERATION_CONFIG} were not checked. {error}")


def _is_for_loaders(folder: Path, files: list[Location]) -> bool:
    """Given only a config, or files of weights, a library may make up an empty one."""
    apart = [file.format for file in files if not file.format.reads_head]
    if files and not apart:
        return False
    return (folder / CONFIG).is_file() or any(format.applies_settings for format in apart)


def _find(
    source: str | os.PathLike[str], notes: list[str]
) -> tuple[Path | None, list[Location], dict[str, str]]:
    """The folder, unless a file is named; each main file; and why any could not be fetched."""
    formats = sorted(registry.items("format"), key=lambda format: format.folder_rank)
    files: list[Location] = []
    broken: dict[str, str] = {}
    if isinstance(source, str) and source.startswith(HUB_SCHEME):
        from tokkit.storage.hub import Repository

        repository = Repository(source)
        folder = repository.path
        with _noting_unread(notes):
            repository.fetch([GENERATION_CONFIG])
        for format in filter(repository.holds, () if folder.is_file() else formats):
            try:
                paths = repository.fetch_first([format])[1]
                repository.fetch(name for path in paths for name in _versions(format, path))
                files += _located(format, paths)
            except FormatError as error:
                broken[f"the {format.name} files"] = str(error)
    elif (folder := as_path(source)).is_dir():
        files = [file for format in formats for file in _located(format, format.find(folder))]
    if files or broken or (folder / CONFIG).is_file():
        return folder, files, broken
    return None, [locate(source, None)], broken  # one file, or else the usual error


def _located(format: Format, paths: list[Path]) -> list[Location]:
    versions = [path.with_name(name) for path in paths for name in _versions(format, path)]
    return [Location(format, path) for path in (*paths, *filter(Path.is_file, versions))]


def _versions(format: Format, path: Path) -> list[str]:
    """Names such as tokenizer.model.v3, which `load` passes over beside tokenizer.model."""
    return [path.stem + s for s in format.suffixes if s.startswith(f"{path.suffix}.")]


def _add_file(found: Holdings, file: Location, *, is_alone: bool, in_folder: bool) -> None:
    """The file as its folder applies it, then by itself and in its owner, where those can tell."""
    name, format = file.path.name, file.format
    # Such a file is only a part of a tokenizer, and is meant to get the rest from its folder.
    is_part = any(item.name == _TEMPLATE_LOSS for item in format.known_differences())
    own = _read(file)
    applied = _read(file._replace(is_folder=True)) if in_folder and format.applies_settings else own
    if isinstance(own, str) and isinstance(applied, str):
        found.broken.setdefault(name, own)
        return
    found.broken.pop(name, None)  # another format had claimed the name
    found.opened.add(file.path)
    address = f"{found.source.rstrip('/')}/{name}" if in_folder else found.source
    if isinstance(applied, str):
        assert isinstance(own, Spec)
        found.notes.append(f"{name} was opened without the folder's settings. {applied}")
        alone = Copy(name, _native(own, address), file.path, is_bare=is_part, may_shift=is_part)
    elif isinstance(own, Spec) and not change_in_ids(own, applied):
        has_settings = in_folder and is_part and ModelFolder(found.folder).tokenizer_class
        alone = Copy(
            name, _native(applied, address), file.path, is_bare=is_part and not has_settings
        )
    else:
        origin = _native(applied, found.source)
        if found.copies:
            wanted = f"a folder with the settings and {quoted(name)}, and no other copy"
            origin = replace(origin, source=f"{{variable}} = tokkit.load(...)  # {wanted}")
        found.copies.append(Copy(f"{name} with the settings", origin, file.path))
        if is_part or isinstance(own, str):
            return
        alone = Copy(name, _native(own, address), file.path)
    found.copies.append(alone)
    if is_alone or not is_part:
        _add_owner(found, file, alone)


def _native(spec: Spec, address: str) -> Origin:
    return Origin(Tokenizer.quietly(spec, "native"), address)


def _read(file: Location) -> Spec | str:
    """The spec, or why there is none."""
    try:
        return read_spec(file, {})
    except TokkitError as error:
        return str(error).replace(f"{file.path.parent}{os.sep}", "")


def _add_owner(found: Holdings, file: Location, judge: Copy) -> None:
    format, name = file.format, f"{file.path.name} in its own library"
    request = ReadRequest(path=file.path, options=format.options(), address=file.address)
    try:
        owner = outcome(format.open_with_owner, request)
    except UnsupportedError as error:
        found.unavailable[name] = str(error)
        return
    if isinstance(owner, Raised):
        found.broken[name] = owner.message
    elif owner is None:
        if type(format).open_with_owner is not Format.open_with_owner:
            found.unavailable[name] = "No library that is installed opens it by itself."
    else:
        known = format.owner_differences(WriteRequest(spec=judge.spec, path=file.path))
        origin = Origin(running(OwnedFile(owner, judge.spec, known)))
        found.copies.append(
            Copy(f"{file.path.name} in {owner.library}", origin, file.path, judge=judge)
        )


def _add_loaded(found: Holdings, loader: FolderLoader) -> None:
    try:
        live = loader.open(found.folder)
    except TokkitError as error:
        # A folder with no settings, such as Meta's own for Llama 3, was never meant for it.
        is_damaged = (found.folder / CONFIG).is_file() and not isinstance(error, UnsupportedError)
        (found.broken if is_damaged else found.unavailable)[loader.name] = str(error)
    else:
        source = loader.source.replace("{folder}", quoted(str(found.folder)))
        found.copies.append(Copy(loader.name, Origin(running(live), source=source)))
