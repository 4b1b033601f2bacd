"""Writes a packed corpus as Megatron's .bin and .idx, or as a bare .bin."""

import os
import struct
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokkit.corpus.packs.manifest import Plan
from tokkit.errors import ConfigError, TokkitError
from tokkit.support.arguments import one_of
from tokkit.support.files import as_path, write_files

FORMATS = ("megatron", "bin")

Shards = Callable[[], Iterator[tuple[NDArray[Any], NDArray[Any]]]]
"""Starts a pass over the shards: the ids of each, and where its texts start."""
Content = Iterator[bytes]

_MEGATRON_UINT16_BELOW = 65_500  # its own choice, and it merges only datasets of one type
_MEGATRON_TYPES = {"uint16": 8, "int32": 4}
_PIECE = 1 << 20


def export(
    shards: Shards, plan: Plan, inputs: Sequence[Path], prefix: str | os.PathLike[str], format: str
) -> list[Path]:
    one_of(format, "format", FORMATS)
    data, index = _names(prefix)
    if format == "megatron":
        dtype = "uint16" if plan.vocab_size < _MEGATRON_UINT16_BELOW else "int32"
        files = {data: _ids(shards, dtype), index: _index(shards, dtype)}
    elif index.exists():
        raise ConfigError(f"{index} would not match a new {data}. Remove it, or change the prefix.")
    else:
        files = {data: _ids(shards, plan.dtype)}
    for path in files:
        if os.path.exists(path) and any(map(path.samefile, inputs)):
            raise ConfigError(f"Cannot write {path}: it is a file of the packed corpus.")
    write_files(files, stale=files.keys() & {index})  # an old index must never meet new ids
    if format == "bin" and plan.dtype != "uint16":
        message = f"{data} holds {plan.dtype}. Read it so, and not as uint16, as nanoGPT does."
        warnings.warn(message, stacklevel=3)
    return list(files)


def _names(prefix: str | os.PathLike[str]) -> tuple[Path, Path]:
    path = as_path(prefix)
    if os.path.basename(prefix) in ("", ".", ".."):
        raise ConfigError(f"{prefix} is a folder. Give a prefix, such as {path / 'train'}.")
    if path.suffix in (".bin", ".idx"):
        path = path.with_suffix("")
    return Path(f"{path}.bin"), Path(f"{path}.idx")


def _ids(shards: Shards, dtype: str) -> Content:
    for ids, _ in shards():
        yield from _stored(ids, dtype)


def _index(shards: Shards, dtype: str) -> Content:
    """Each text is a document of one sequence."""
    texts = sum(len(starts) - 1 for _, starts in shards())
    yield struct.pack("<9sQBQQ", b"MMIDIDX\0\0", 1, _MEGATRON_TYPES[dtype], texts, texts + 1)
    for _, starts in shards():
        lengths = np.diff(starts)
        if lengths.max(initial=0) > np.iinfo(np.int32).max:
            raise TokkitError("Megatron takes no text of 2**31 ids or more. Cut it up.")
        yield from _stored(lengths, "int32")
    before = 0
    for ids, starts in shards():
        yield from _stored((before + starts[:-1]) * np.dtype(dtype).itemsize, "int64")
        before += len(ids)
    for first in range(0, texts + 1, _PIECE):
        yield from _stored(np.arange(first, min(first + _PIECE, texts + 1)), "int64")


def _stored(values: NDArray[Any], dtype: str) -> Content:
    little_endian = np.dtype(dtype).newbyteorder("<")
    for start in range(0, len(values), _PIECE):
        yield values[start : start + _PIECE].astype(little_endian, copy=False).tobytes()
