"""Decompresses gzip, xz, Zstandard and bzip2: every stream of a file, or an error.

The standard library's `lzma.open` and `bz2.open` take whatever they cannot read after the first
stream for the end of the file, so the streams are walked here.
"""

import re
import sys
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module
from itertools import chain
from typing import Any

from tokkit.errors import InputError

_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
_LONGEST_MARK = 10


class _Gzip:
    """zlib's decompressor, with the interface that the other three share."""

    def __init__(self) -> None:
        self._zlib = zlib.decompressobj(wbits=16 + zlib.MAX_WBITS)
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: bytes, most: int) -> bytes:
        block = self._zlib.decompress(self._zlib.unconsumed_tail + data, most)
        self.eof, self.unused_data = self._zlib.eof, self._zlib.unused_data
        self.needs_input = len(block) < most
        return block


def _zstd() -> Any:
    zstd = import_module(_ZSTD)
    window = zstd.DecompressionParameter.window_log_max  # by default, too small for `--long=31`
    return zstd.ZstdDecompressor(options={window: window.bounds()[1]})


@dataclass(frozen=True)
class _Kind:
    name: str
    suffixes: tuple[str, ...]
    mark: bytes
    """A pattern for how such a file starts."""
    decompressor: Callable[[], Any]
    padding: int | None = None
    """Zero bytes may follow a stream, in multiples of this."""


_KINDS = (
    _Kind("gzip", (".gz", ".gzip", ".bgz"), rb"\x1f\x8b\x08", _Gzip, padding=1),
    _Kind(
        "xz",
        (".xz", ".lzma"),
        rb"\xfd7zXZ\x00",
        lambda: import_module("lzma").LZMADecompressor(),
        padding=4,
    ),
    # pzstd starts with a frame that holds no data.
    _Kind("Zstandard", (".zst", ".zstd"), rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", _zstd),
    _Kind(
        "bzip2",
        (".bz2", ".bzip2", ".bz"),
        rb"BZh[1-9](1AY&SY|\x17rE8P\x90)",  # a block, or the end of an empty stream
        lambda: import_module("bz2").BZ2Decompressor(),
    ),
)
SUFFIXES = {suffix: kind for kind in _KINDS for suffix in kind.suffixes}


def peek(blocks: Iterator[bytes], size: int) -> tuple[bytes, Iterator[bytes]]:
    """A start that would hold a mark of `size` bytes, and the blocks with none used up."""
    start = b""
    for block in blocks:  # a pipe may deliver a mark in parts, but a typed line must not wait
        start += block
        if len(start) >= size or b"\n" in start:
            break
    return start, chain([start] if start else [], blocks)


def unpacked(blocks: Iterator[bytes], name: str, suffix: str, most: int) -> Iterator[bytes]:
    """The content of a file that may be compressed, decompressed `most` bytes at a time."""
    start, blocks = peek(blocks, _LONGEST_MARK)
    kind = next((kind for kind in _KINDS if re.match(kind.mark, start)), SUFFIXES.get(suffix))
    if kind is None:
        yield from blocks
        return
    try:
        yield from _streams(blocks, kind, most)
    except (MemoryError, ImportError, InputError):
        raise
    except Exception as error:  # each library has errors of its own
        raise InputError(
            f"{name} is cut short, damaged or not a {kind.name} archive ({error}). "
            "Download or compress it again."
        ) from None


def _streams(blocks: Iterator[bytes], kind: _Kind, most: int) -> Iterator[bytes]:
    data = b""
    while True:
        stream = kind.decompressor()
        while not stream.eof:
            if stream.needs_input and not (data := data or next(blocks, b"")):
                raise EOFError("it ends too soon")
            if block := stream.decompress(data, most):
                yield block
            data = b""
        if not (data := _next_stream(chain([stream.unused_data], blocks), kind)):
            return


def _next_stream(blocks: Iterator[bytes], kind: _Kind) -> bytes:
    """The first bytes after any padding. There are none at the end of the file."""
    zeros, rest = 0, b""
    for block in blocks:
        rest = block.lstrip(b"\0")
        zeros += len(block) - len(rest)
        if rest:
            break
    if zeros and (kind.padding is None or zeros % kind.padding):
        raise ValueError("stray zero bytes follow a stream")
    return rest
