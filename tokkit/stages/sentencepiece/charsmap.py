"""sentencepiece's precompiled normalization rules: a double-array trie over UTF-8 keys."""

import struct
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NoReturn

from tokkit.errors import ConfigError
from tokkit.support.caching import cached_property

MAX_CHARSMAP_BYTES = 1 << 22
MAX_KEY_BYTES = 256
MAX_REPLACEMENT_BYTES = 1024

_BLOCK = 256  # the children of a node lie in one block of this many units
_LABEL = 0x800000FF  # a unit that holds a value has the top bit set, so it matches no byte
_ENDS_KEY = 0x100
_VALUE = 0x7FFFFFFF
_IS_VALUE = 0x80000000
_EMPTY = -1
_VISITS_PER_UNIT = 8
_FOLLOWING = [(byte >= 0xC0) + (byte >= 0xE0) + (byte >= 0xF0) for byte in range(256)]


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
        self._strings = data[4 + size :]
        self._check()

    def matches(self, text: str, start: int = 0) -> list[tuple[int, str]]:
        """The end and the replacement of each key that begins at `start`, shortest first."""
        return [(end, found) for end, found in self._walk(text, start) if found is not None]

    def is_open(self, text: str, start: int) -> bool:
        """Whether all of `text[start:]` is the beginning of a key, so more text could matter."""
        return any(end == len(text) for end, _ in self._walk(text, start))

    @cached_property
    def longest_replacement(self) -> str:
        """The replacement of the most bytes."""
        return max(self._strings.split(b"\0"), key=len).decode(errors="ignore")

    def keys(self) -> Iterator[str]:
        """Every key, in the order of its bytes. A small map can hold very many."""
        children, units = self._children(), self._units
        pending = [(b"", self._root, 0, 0)]
        while pending:
            key, node, owed, ends_key = pending.pop()
            if ends_key and (text := key.decode(errors="ignore")).encode() == key:
                yield text
            for at in sorted(children.get(node, ()), key=lambda at: -(units[at] & 0xFF)):
                unit, byte = units[at], units[at] & 0xFF
                if (byte & 0xC0 == 0x80) == (owed > 0):
                    left = owed - 1 if owed else _FOLLOWING[byte]
                    pending.append(
                        (key + bytes([byte]), at ^ _offset(unit), left, unit & _ENDS_KEY)
                    )

    @cached_property
    def _long_key_starts(self) -> dict[str, int]:
        """The characters that begin a key of several, each with the node that it leads to."""
        return {char: node for char, node in self._steps(self._root) if node in self._branches}

    def starts_long_key(self, char: str) -> bool:
        """Whether a key of several characters begins with this one."""
        return char in self._long_key_starts

    @cached_property
    def later_in_keys(self) -> frozenset[str]:
        """The characters that come after the first in some key."""
        later: set[str] = set()
        seen = level = set(self._long_key_starts.values())
        while level:
            found = [step for node in level for step in self._steps(node)]
            later.update(char for char, _ in found)
            level = {node for _, node in found} - seen
            seen = seen | level
        return frozenset(later)

    @cached_property
    def _branches(self) -> dict[int, list[int]]:
        """Kept only once a cut is sought, so that a load holds no such table."""
        return self._children()

    def _steps(self, node: int, char: bytes = b"") -> Iterator[tuple[str, int]]:
        """Each character that may come next, with the node that it leads to."""
        if char and len(char) > _FOLLOWING[char[0]]:
            yield char.decode(errors="ignore"), node
            return
        for at in self._branches.get(node, ()):
            unit = self._units[at]
            yield from self._steps(at ^ _offset(unit), char + bytes([unit & 0xFF]))

    def _children(self) -> dict[int, list[int]]:
        children = defaultdict(list)
        for at, unit in enumerate(self._units):
            if 0 < unit & _LABEL < _BLOCK:
                children[at ^ (unit & 0xFF)].append(at)
        return children

    def _walk(self, text: str, start: int) -> Iterator[tuple[int, str | None]]:
        units, node, unit = self._units, self._root, 0
        for at in range(start, len(text)):
            for byte in text[at].encode():
                unit = units[node ^ byte]
                if unit & _LABEL != byte or not byte:
                    return
                node ^= byte ^ _offset(unit)
            yield at + 1, self._replacement(units[node] & _VALUE) if unit & _ENDS_KEY else None

    def _replacement(self, start: int) -> str:
        return self._strings[start : self._strings.index(0, start)].decode()

    def _check(self) -> None:
        """Visit the trie a level at a time, which keeps the work inside comprehensions."""
        units, children = self._units, self._children()
        # Keys share their ends, so a node is met on several levels, but not on many.
        visits_left = _VISITS_PER_UNIT * len(units)
        # Each node goes with the number of bytes that its character still needs.
        level, ends = {(self._root, 0)}, set()
        for _ in range(MAX_KEY_BYTES + 1):
            if max(level)[0] >= len(units):
                _damaged("it points outside itself")
            steps = [
                (
                    at ^ _offset(unit),
                    owed - 1 if owed else _FOLLOWING[unit & 0xFF],
                    unit & _ENDS_KEY,
                )
                for node, owed in level
                for at in children.get(node, ())
                if ((unit := units[at]) & 0xC0 == 0x80) == (owed > 0)
            ]
            level = {(node, owed) for node, owed, _ in steps}
            ends.update([(node, owed) for node, owed, ends_key in steps if ends_key])
            visits_left -= len(steps)
            if not level or visits_left < 0:
                break
        if level:
            _damaged(f"it loops, or has a key over {MAX_KEY_BYTES} bytes")
        if any(owed for _, owed in ends):
            _damaged("a key ends inside a character")
        _check_replacements(self._strings, [units[node] & _VALUE for node, _ in ends])


def _check_replacements(strings: bytes, starts: list[int]) -> None:
    if not starts:
        return
    if max(starts) >= len(strings) or strings[-1]:
        _damaged("its replacements are cut short")
    if max(map(len, strings.split(b"\0"))) > MAX_REPLACEMENT_BYTES:
        _damaged(f"a replacement is over {MAX_REPLACEMENT_BYTES} bytes")
    is_text = strings.decode(errors="ignore").encode() == strings
    if not is_text or any(strings[start] & 0xC0 == 0x80 for start in starts):
        _damaged("a replacement is not UTF-8")


@lru_cache(8)
def parse_charsmap(data: bytes) -> Charsmap:
    """The checked rules in `data`. Most models share one of a few maps, so they are kept."""
    return Charsmap(data)


def compile_charsmap(rules: Mapping[str, str]) -> bytes:
    """The charsmap that replaces each key with its value. Neither may hold NUL."""
    if not rules:
        return b""
    strings, starts = bytearray(), {}
    for value in sorted(set(rules.values())):
        starts[value] = len(strings)
        strings += value.encode() + b"\0"
    trie: dict[int, Any] = {}
    for key, value in sorted(rules.items()):
        node = trie
        for byte in key.encode():
            node = node.setdefault(byte, {})
        node[0] = starts[value]

    units = [_EMPTY] * _BLOCK
    free, bases = list(range(1, _BLOCK)), {0}

    def place(at: int, label: int, node: dict[int, Any]) -> None:
        first = next(iter(node))
        candidates = (slot ^ first for slot in free[-_BLOCK:] if slot ^ first not in bases)
        fitting = (base for base in candidates if all(units[base ^ b] == _EMPTY for b in node))
        base = next(fitting, len(units))
        if base == len(units):
            free[:] = [*free[-_BLOCK:], *range(base, base + _BLOCK)]
            units.extend([_EMPTY] * _BLOCK)
        bases.add(base)
        units[at] = (at ^ base) << 10 | (_ENDS_KEY if 0 in node else 0) | label
        for byte in node:
            units[base ^ byte] = 0 if byte else _IS_VALUE | node[0]
            if base ^ byte in free:
                free.remove(base ^ byte)
        for byte in filter(None, node):
            place(base ^ byte, byte, node[byte])

    units[0] = 0
    place(0, 0, trie)
    units = [_IS_VALUE if unit == _EMPTY else unit for unit in units]
    return struct.pack(f"<I{len(units)}I", 4 * len(units), *units) + strings
