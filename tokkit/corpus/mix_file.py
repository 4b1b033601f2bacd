"""A mix as a TOML file: each group's paths, weight and reader options."""

import glob
import os
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

from tokkit.corpus.readers.reader import Corpus
from tokkit.corpus.readers.sources import Source
from tokkit.errors import ConfigError, InputError, unknown_name
from tokkit.records import Record
from tokkit.support.files import as_path, read_text
from tokkit.training.mix import Mix

_KEYS = ("groups", "max_bytes", "seed")
_EXAMPLE = 'such as [groups.en], then paths = ["en.txt"]'


@dataclass(frozen=True, kw_only=True)
class _Group(Record):
    paths: str | tuple[str, ...]
    weight: float | None = None
    field: str | None = None
    encoding: str | None = None
    whole_file: bool = False


@dataclass(frozen=True)
class _Files:
    """Texts that can be read again."""

    corpus: Corpus

    def __iter__(self) -> Iterator[str]:
        return self.corpus.texts()


def read_mix(path: str | os.PathLike[str]) -> Mix:
    """The mix that a TOML file describes. Its paths are relative to the file's folder."""
    file = as_path(path)
    try:
        return _mix(tomllib.loads(read_text(file)), file)
    except tomllib.TOMLDecodeError as error:
        hint = " Write paths with / or in 'single quotes'." if "\\" in read_text(file) else ""
        raise ConfigError(f"{file} is not TOML: {error}.{hint}") from None
    except (ConfigError, InputError) as error:
        raise type(error)(f"{file}: {error}") from None


def corpora_of(mix: Mix) -> list[Corpus]:
    """How each group of a mix from `read_mix` is read."""
    return [texts.corpus for texts in mix.groups.values() if isinstance(texts, _Files)]


def sources_of(mix: Mix) -> list[Source]:
    """The files of a mix from `read_mix`."""
    return [source for corpus in corpora_of(mix) for source in corpus.sources]


def _mix(settings: dict[str, object], file: Path) -> Mix:
    for key in settings:
        if key not in _KEYS:
            raise ConfigError(f"{unknown_name('key', key, _KEYS)} A group is a table {_EXAMPLE}.")
    tables = settings.pop("groups", None)
    if not isinstance(tables, dict) or not tables:
        raise ConfigError(f"A mix needs a table for each group, {_EXAMPLE}.")
    groups, weights = {}, {}
    for name, table in tables.items():
        if isinstance(table, dict) and (key := min({"max_bytes", "seed"} & set(table), default="")):
            raise ConfigError(f"{key} is for the whole mix. Write it above the first group.")
        try:
            group = _Group.from_json(table, what="key")
            groups[name] = _Files(_corpus(group, file))
        except (ConfigError, InputError) as error:
            raise type(error)(f"In the group {name!r}: {error}") from None
        if group.weight is not None:
            weights[name] = group.weight
    mix = Mix(groups, weights=weights or None, **settings)  # type: ignore[arg-type]
    if mix.weights or mix.max_bytes:  # a group may be cut short, so not always at its last files
        for name, files in groups.items():
            Random(f"{mix.seed} files of {name}").shuffle(files.corpus.sources)
    return mix


def _corpus(group: _Group, file: Path) -> Corpus:
    names = [group.paths] if isinstance(group.paths, str) else group.paths
    paths = [_beside(file.absolute().parent, name) for name in names]
    corpus = Corpus(paths, field=group.field, encoding=group.encoding, whole_file=group.whole_file)
    return corpus.part(source for source in corpus.sources if not file.samefile(str(source)))


def _beside(folder: Path, name: str) -> str:
    if not name:
        raise ConfigError("A path is empty.")
    path = os.path.join(folder, os.path.expanduser(name))
    if os.path.lexists(path) or glob.escape(name) == name:
        return path
    return os.path.join(glob.escape(str(folder)), os.path.expanduser(name))
