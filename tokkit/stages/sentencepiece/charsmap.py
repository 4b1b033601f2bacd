"""sentencepiece's precompiled normalization rules: a double-array trie over UTF-8 keys."""

import struct
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NoReturn

from tokkit.errors import ConfigError

MAX_CHARSMAP_BYTES = 1 << 24
MAX_KEY_BYTES = 256
MAX_REPLACEMENT_BYTES = 1024

_BLOCK = 256  # the children of a node lie in one block of this many units
_LABEL = 0x800000FF  # a unit that holds a value has the top bit set, so it matches no byte
_ENDS_KEY = 0x100
_VALUE = 0x7FFFFFFF


def _offset(unit: int) -> int:
    return (unit >> 10) << (8 if unit & 0x200 else 0)


def _damaged(cause: str) -> NoReturn:
    raise ConfigError(f"The charsmap (the normalization rules) is damaged: {cause}.")


class Charsmap:
    """The size of the trie in bytes, the trie, then the replacements, each ended by NUL.

    Building one checks every node that text can reach, so no walk can fail or run on.
    Empty data holds no rule.
    """

    def __init__(self, data: bytes) -> None:
        size = int.from_bytes(data[:4], "little")
        if len(data) > MAX_CHARSMAP_BYTES:
            raise ConfigError(f"The charsmap is over the limit of {MAX_CHARSMAP_BYTES >> 20} MiB.")
        if data and (not size or size % (4 * _BLOCK) or 4 + size >= len(data)):
            _damaged("its stated size does not fit its length")
        self._units = struct.unpack_from(f"<{size // 4}I", data, 4) if data else (0,) * _BLOCK
        self._root = _offset(self._units[0])
        self._replacements: dict[int, str] = {}
        self._check(data[4 + size :])

    def matches(self, text: str, start: int = 0) -> list[tuple[int, str]]:
        """The end and the replacement of each key that begins at `start`, shortest first."""
        return [(end, found) for end, found in self._walk(text, start) if found is not None]

    def is_open(self, text: str, start: int) -> bool:
        """Whether all of `text[start:]` is the beginning of a key, so more text could matter."""
        return any(end == len(text) for end, _ in self._walk(text, start))

    def _walk(self, text: str, start: int) -> Iterator[tuple[int, str | None]]:
        units, node, unit = self._units, self._root, 0
        for at in range(start, len(text)):
            for byte in text[at].encode():
                unit = units[node ^ byte]
                if unit & _LABEL != byte or not byte:
                    return
                node ^= byte ^ _offset(unit)
            yield at + 1, self._replacements[node] if unit & _ENDS_KEY else None

    def _check(self, strings: bytes) -> None:
        units = self._units
        children = defaultdict(list)
        for at, unit in enumerate(units):
            if 0 < unit & _LABEL < _BLOCK:
                children[at ^ (unit & 0xFF)].append(at)
        heights: dict[tuple[int, int], int] = {}

        def height(node: int, owed: int, depth: int) -> int:
            """The longest path below `node`, where a character still needs `owed` bytes."""
            if node >= len(units):
                _damaged("it points outside itself")
            if depth + heights.get((node, owed), 0) > MAX_KEY_BYTES:
                _damaged(f"it loops, or has a key over {MAX_KEY_BYTES} bytes")
            if (node, owed) not in heights:
                longest = 0
                for at in children.get(node, ()):
                    unit, byte = units[at], units[at] & 0xFF
                    if (byte >> 6 == 2) != bool(owed):
                        continue  # no valid text comes this way
                    left = owed - 1 if owed else (byte >= 0xC0) + (byte >= 0xE0) + (byte >= 0xF0)
                    child = at ^ _offset(unit)
                    longest = max(longest, 1 + height(child, left, depth + 1))
                    if unit & _ENDS_KEY:
                        if left:
                            _damaged("a key ends inside a character")
                        self._replacements[child] = _replacement(strings, units[child] & _VALUE)
                heights[node, owed] = longest
            return heights[node, owed]

        height(self._root, 0, 0)


def _replacement(strings: bytes, start: int) -> str:
    end = strings.find(0, start, start + MAX_REPLACEMENT_BYTES + 1)
    if end < 0:
        _damaged(f"a replacement is cut short, or over {MAX_REPLACEMENT_BYTES} bytes")
    try:
        return strings[start:end].decode()
    except UnicodeDecodeError:
        _damaged("a replacement is not UTF-8")


@lru_cache(8)
def parse_charsmap(data: bytes) -> Charsmap:
    """The checked rules in `data`. Most models share one of a few maps, so they are kept."""
    return Charsmap(data)
