"""Opens what `tokkit pack` wrote."""

from __future__ import annotations

import operator
import os
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from tokkit.corpus.packs.blocks import Blocks
from tokkit.corpus.packs.manifest import JOURNAL, MANIFEST, Manifest, read_manifest
from tokkit.errors import ConfigError, FormatError
from tokkit.support.arguments import positive_int
from tokkit.support.files import as_path

if TYPE_CHECKING:
    from numpy.typing import NDArray

_MAPPED_SHARDS = 64  # each holds two file descriptors
_SHARED_OPTIONS = ("end_id", "add_special_tokens", "backend")


class Packed(Sequence["NDArray[Any]"]):
    """The ids of each text, as read-only arrays mapped from disk. `open_packed` makes one.

    It pickles as its paths, so it can go to the workers of a data loader.
    """

    def __init__(self, manifests: Mapping[Path, Manifest]) -> None:
        self._folders = list(manifests)
        self._plan = manifests[self._folders[0]].plan
        self._shards = [(path, shard) for path in manifests for shard in manifests[path].shards]
        self._firsts = [0, *accumulate(shard.texts for _, shard in self._shards)]
        self._first_ids = [0, *accumulate(shard.tokens for _, shard in self._shards)]
        self._mapped = lru_cache(_MAPPED_SHARDS)(self._map)

    @property
    def fingerprint(self) -> str:
        """That of the tokenizer which made the ids."""
        return self._plan.fingerprint

    @property
    def tokens(self) -> int:
        """The number of ids in all."""
        return self._first_ids[-1]

    def blocks(self, length: int, *, seed: int | None = None) -> Blocks:
        """All the ids end to end, cut into arrays of `length`. A shorter rest is left out.

        It is a PyTorch dataset as it is. With a seed, the blocks come in shuffled order.
        """
        length = positive_int(length, "length")
        if length > self.tokens:
            raise ConfigError(f"There are only {self.tokens:,} ids, and a block needs {length:,}.")
        if seed is not None and (isinstance(seed, bool) or not hasattr(seed, "__index__")):
            raise ConfigError(f"seed must be a whole number or None, not {seed!r}.")
        return Blocks(self, length, None if seed is None else operator.index(seed))

    def export(self, prefix: str | os.PathLike[str], *, format: str = "megatron") -> list[Path]:
        """Write prefix.bin and prefix.idx for Megatron or, with "bin", only the ids.

        Returns the paths written.
        """
        from tokkit.corpus.packs.export import export  # it imports NumPy

        if not self.tokens:  # no reader can map an empty file
            raise ConfigError(f"{self._name} has no ids to export.")
        inputs = [folder / MANIFEST for folder in self._folders]
        inputs += [path / file.name for path, s in self._shards for file in (s.ids, s.starts)]
        numbers = range(len(self._shards))
        return export(lambda: map(self._map, numbers), self._plan, inputs, prefix, format)

    def __len__(self) -> int:
        return self._firsts[-1]

    @overload
    def __getitem__(self, index: int) -> NDArray[Any]: ...
    @overload
    def __getitem__(self, index: slice) -> list[NDArray[Any]]: ...
    def __getitem__(self, index: int | slice) -> NDArray[Any] | list[NDArray[Any]]:
        if isinstance(index, slice):
            return [self[text] for text in range(len(self))[index]]
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"There is no text {index}: {self._name} has {len(self):,}.")
        text = operator.index(index) % len(self)
        number = bisect_right(self._firsts, text) - 1
        ids, starts = self._mapped(number)
        row = text - self._firsts[number]
        return ids[starts[row] : starts[row + 1]]

    def __reduce__(self) -> tuple[Any, ...]:
        return open_packed, (self._folders,)

    def __repr__(self) -> str:
        return f"<Packed {self._name}: {len(self):,} texts, {self.tokens:,} tokens>"

    @property
    def _name(self) -> str:
        return " + ".join(map(str, self._folders))

    def _ids_between(self, start: int, end: int) -> Iterator[NDArray[Any]]:
        """A range of all the ids, as a part from each shard that it reaches."""
        while start < end:
            number = bisect_right(self._first_ids, start) - 1
            ids, _ = self._mapped(number)
            part = ids[start - self._first_ids[number] : end - self._first_ids[number]]
            yield part
            start += len(part)

    def _map(self, number: int) -> tuple[NDArray[Any], NDArray[Any]]:
        import numpy as np

        folder, shard = self._shards[number]
        try:
            ids, starts = (
                np.asarray(np.load(folder / file.name, mmap_mode="r", allow_pickle=False))
                for file in (shard.ids, shard.starts)
            )
            if (ids.shape, starts.shape) == ((shard.tokens,), (shard.texts + 1,)):
                return ids, starts
        except (ValueError, EOFError, FileNotFoundError):
            pass
        raise _damaged(folder / shard.ids.name)


def open_packed(
    folder: str | os.PathLike[str] | Iterable[str | os.PathLike[str]], *, verify: bool = False
) -> Packed:
    """Map a packed corpus, or several as one, in the order given.

    Sizes are always checked; `verify` also reads every checksum.
    """
    if isinstance(folder, str | bytes | os.PathLike) or not isinstance(folder, Iterable):
        folder = [folder]
    manifests: dict[Path, Manifest] = {}
    for given in folder:
        path = as_path(given).absolute()
        manifest = _whole_manifest(path, verify)
        for other, theirs in manifests.items():
            if problem := _mismatch(theirs, manifest):
                raise ConfigError(f"{other} and {path} do not belong together: {problem}")
        manifests[path] = manifest
    if not manifests:
        raise ConfigError("No folder was named. Name one that `tokkit pack` wrote.")
    return Packed(manifests)


def _mismatch(first: Manifest, second: Manifest) -> str | None:
    if first.plan.fingerprint != second.plan.fingerprint:
        return "they were packed with different tokenizers. Pack one again."
    for name in _SHARED_OPTIONS:
        one, other = getattr(first.plan, name), getattr(second.plan, name)
        if one != other:
            return f"one was packed with {name}={one!r}, the other with {other!r}. Pack one again."
    if first.shards and first.shards == second.shards:
        return "they hold the same texts. Name each corpus once."
    return None


def _whole_manifest(path: Path, verify: bool) -> Manifest:
    if not (path / MANIFEST).exists():
        if (path / JOURNAL).exists():
            raise FormatError(f"{path} is unfinished. Run the same `tokkit pack` command again.")
        problem = f"has no {MANIFEST}" if path.exists() else "does not exist"
        raise FormatError(f"{path} {problem}. Name a folder that `tokkit pack` wrote.")
    manifest = read_manifest(path / MANIFEST)
    for shard in manifest.shards:
        if file := shard.damaged_file(path, checksum=verify):
            raise _damaged(path / file.name)
    return manifest


def _damaged(path: Path) -> FormatError:
    return FormatError(
        f"{path} is missing, cut short or damaged. Run the same `tokkit pack` command to mend it."
    )
