"""Writes a stream of encoded texts as shards, holding none of it in memory."""

import os
from collections.abc import Generator, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokkit.corpus.packs.manifest import File, Plan, Shard, sha256_of

Rows = tuple[NDArray[Any], NDArray[np.int64]]
"""Ids, and where each text starts in them, with the end last."""


def write_shards(
    batches: Iterable[Rows], folder: Path, plan: Plan, part: int
) -> Generator[Shard, None, None]:
    """Yield each shard once it is on disk, under a name that no other attempt has.

    A shard ends with the text that fills it, so its content does not depend on the batches.
    """
    writer = None
    try:
        for ids, starts in batches:
            while len(starts) > 1:
                writer = writer or _ShardWriter(folder, part, plan.dtype)
                full_at = int(starts[0]) + plan.shard_size - writer.ids.length
                end = min(int(starts.searchsorted(full_at)), len(starts) - 1)
                writer.add(ids, starts[: end + 1])
                starts = starts[end:]
                if writer.ids.length >= plan.shard_size:
                    yield writer.finish()
                    writer = None
        if writer:
            yield writer.finish()
    finally:
        if writer:
            writer.ids.close()
            writer.starts.close()


class _ShardWriter:
    def __init__(self, folder: Path, part: int, dtype: str) -> None:
        self._part, name = part, os.urandom(8).hex()
        self.ids = _ArrayFile(folder / f"{name}.ids.npy", dtype)
        self.starts = _ArrayFile(folder / f"{name}.starts.npy", "int64")
        self.starts.add(np.zeros(1, np.int64))

    def add(self, ids: NDArray[Any], starts: NDArray[np.int64]) -> None:
        self.starts.add(starts[1:] + (self.ids.length - starts[0]))
        self.ids.add(ids[starts[0] : starts[-1]])

    def finish(self) -> Shard:
        texts, tokens = self.starts.length - 1, self.ids.length
        ids, starts = self.ids.finish(), self.starts.finish()
        return Shard(texts=texts, tokens=tokens, ids=ids, starts=starts, part=self._part)


class _ArrayFile:
    """A .npy file of one dimension that grows."""

    def __init__(self, path: Path, dtype: str) -> None:
        self.length, self._path = 0, path
        self._dtype = np.dtype(dtype).newbyteorder("<")
        self._file = path.open("xb")
        self._write_header()

    def add(self, values: NDArray[Any]) -> None:
        self._file.write(np.ascontiguousarray(values, self._dtype).data)
        self.length += len(values)

    def finish(self) -> File:
        size = self._file.tell()
        self._file.seek(0)
        self._write_header()  # NumPy leaves room in it for any length
        self._file.flush()
        os.fsync(self._file.fileno())
        self._file.close()
        return File(name=self._path.name, bytes=size, sha256=sha256_of(self._path))

    def close(self) -> None:
        with suppress(OSError):  # a full disk refuses the last flush too
            self._file.close()

    def _write_header(self) -> None:
        header = {"descr": self._dtype.str, "fortran_order": False, "shape": (self.length,)}
        np.lib.format.write_array_header_1_0(self._file, header)
