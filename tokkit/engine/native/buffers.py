"""The kernel's work on texts that stay in one buffer, with no Python object for each."""

import codecs
import inspect
from collections import deque
from collections.abc import Generator, Iterator
from itertools import chain
from typing import cast

from tokkit.support.kernel import has_kernel, kernel

TEXT_END = b"\xff"
"""Ends each of several texts that may hold line feeds. UTF-8 never has it."""

Chunk = bytes | list[str]
"""Valid texts: strings, or UTF-8 whose last byte, a line feed or `TEXT_END`, ends each."""

_SLICE_BYTES = 1 << 14


def texts_in(chunk: Chunk) -> list[str]:
    if isinstance(chunk, list):
        return chunk
    if chunk.endswith(TEXT_END):
        return list(map(bytes.decode, chunk.split(TEXT_END)[:-1]))
    return chunk.decode().split("\n")[:-1]


class ChunkedTexts(chain[str]):
    """An iterator of texts, which the kernel can take a buffer at a time."""

    _chunks: Iterator[Chunk]
    _lists: Generator[list[str], None, None]

    def __new__(cls, chunks: Iterator[Chunk]) -> "ChunkedTexts":
        lists = (texts_in(chunk) for chunk in chunks)
        self = cast(ChunkedTexts, cls.from_iterable(lists))  # a chain, so `next` runs no Python
        self._chunks, self._lists = chunks, lists
        return self

    @property
    def is_unread(self) -> bool:
        return inspect.getgeneratorstate(self._lists) == inspect.GEN_CREATED

    def buffers(self) -> Iterator[bytes]:
        """In place of the texts, while `is_unread`."""
        for chunk in self._chunks:
            if isinstance(chunk, bytes):
                yield chunk
            else:
                yield TEXT_END.join(map(str.encode, [*chunk, ""]))


def count_lines(data: bytes) -> int | None:
    """The number of line feeds, or None if `data` is not valid UTF-8."""
    if has_kernel():
        return kernel.count_lines(data)
    # In slices: large strings of every size, dropped at once, slowly fragment the heap.
    slices = (data[at : at + _SLICE_BYTES] for at in range(0, len(data), _SLICE_BYTES))
    try:
        deque(codecs.iterdecode(slices, "utf-8"), maxlen=0)
    except UnicodeDecodeError:
        return None
    return data.count(b"\n")


def json_texts(lines: bytes, field: str) -> bytes | None:
    """The string under the key `field` on each line of valid UTF-8, each ended by `TEXT_END`.

    None if any line is at all unusual, or there is no kernel. The `json` module then decides.
    """
    return kernel.json_texts(lines, field.encode(errors="surrogatepass")) if has_kernel() else None
