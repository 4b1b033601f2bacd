"""The kernel's work on texts that stay in one buffer, with no Python object for each."""

import codecs
from collections import deque

from tokkit.support.kernel import has_kernel, kernel

TEXT_END = b"\xff"
"""Ends each of several texts that may hold line feeds. UTF-8 never has it."""

_SLICE_BYTES = 1 << 14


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
