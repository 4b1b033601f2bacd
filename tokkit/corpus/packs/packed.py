"""Opens what `tokkit pack` wrote."""

from __future__ import annotations

import operator
import os
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from tokkit.corpus.packs.manifest import JOURNAL, MANIFEST, Manifest, read_manifest
from tokkit.errors import FormatError
from tokkit.support.files import as_path

if TYPE_CHECKING:
    from numpy.typing import NDArray

_MAPPED_SHARDS = 64  # each holds two file descriptors


class Packed(Sequence["NDArray[Any]"]):
    """The ids of each text, as read-only arrays mapped from disk. `open_packed` makes one.

    It pickles as its path, so it can go to the workers of a data loader.
    """

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self._folder, self._manifest = folder, manifest
        self._firsts = [0, *accumulate(shard.texts for shard in manifest.shards)]
        self._mapped = lru_cache(_MAPPED_SHARDS)(self._map)

    @property
    def fingerprint(self) -> str:
        """That of the tokenizer which made the ids."""
        return self._manifest.plan.fingerprint

    @property
    def tokens(self) -> int:
        """The number of ids in all."""
        return self._manifest.tokens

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
            raise IndexError(f"There is no text {index}: {self._folder} has {len(self):,}.")
        text = operator.index(index) % len(self)
        number = bisect_right(self._firsts, text) - 1
        ids, starts = self._mapped(number)
        row = text - self._firsts[number]
        return ids[starts[row] : starts[row + 1]]

    def __reduce__(self) -> tuple[Any, ...]:
        return open_packed, (self._folder,)

    def __repr__(self) -> str:
        return f"<Packed {self._folder}: {len(self):,} texts, {self.tokens:,} tokens>"

    def _map(self, number: int) -> tuple[NDArray[Any], NDArray[Any]]:
        import numpy as np

        shard = self._manifest.shards[number]
        try:
            ids, starts = (
                np.asarray(np.load(self._folder / file.name, mmap_mode="r", allow_pickle=False))
                for file in (shard.ids, shard.starts)
            )
            if (ids.shape, starts.shape) == ((shard.tokens,), (shard.texts + 1,)):
                return ids, starts
        except (ValueError, EOFError):
            pass
        raise _damaged(self._folder / shard.ids.name)


def open_packed(folder: str | os.PathLike[str], *, verify: bool = False) -> Packed:
    """Map a packed corpus. Sizes are always checked; `verify` also reads every checksum."""
    path = as_path(folder).absolute()
    if not (path / MANIFEST).exists():
        if (path / JOURNAL).exists():
            raise FormatError(f"{path} is unfinished. Run the same `tokkit pack` command again.")
        problem = f"has no {MANIFEST}" if path.exists() else "does not exist"
        raise FormatError(f"{path} {problem}. Name a folder that `tokkit pack` wrote.")
    manifest = read_manifest(path / MANIFEST)
    for shard in manifest.shards:
        if file := shard.damaged_file(path, checksum=verify):
            raise _damaged(path / file.name)
    return Packed(path, manifest)


def _damaged(path: Path) -> FormatError:
    return FormatError(
        f"{path} is missing, cut short or damaged. Run the same `tokkit pack` command to mend it."
    )
