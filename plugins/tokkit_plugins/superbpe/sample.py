"""A sample of bounded size that is the same for any order of the texts."""

from collections.abc import Iterable, Iterator
from zlib import crc32

PASSAGE_BYTES = 1 << 14
LEAST_BYTES = 64
"""What a shorter passage is charged, since it takes memory beyond its bytes."""


class Sample:
    """The distinct passages with the lowest checksums, as few as make up `size` bytes."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._counts: dict[bytes, int] = {}
        self._held = 0
        self._highest = 1 << 32  # no passage with a higher checksum can be in the result

    def watch(self, texts: Iterable[str]) -> Iterator[str]:
        """Pass the texts on, and add each. Their reader will refuse one that is not valid."""
        for text in texts:
            if isinstance(text, str):
                self.add(text)
            yield text

    def add(self, text: str, *, count: int = 1) -> None:
        data = text.encode(errors="replace")
        for passage in _passages(data) if len(data) > PASSAGE_BYTES else (data,):
            if crc32(passage) > self._highest or not passage or not count:
                continue
            seen = self._counts.get(passage, 0)
            self._counts[passage] = seen + count
            if not seen:
                self._held += max(len(passage), LEAST_BYTES)
                if self._held > 2 * (self._size + PASSAGE_BYTES):
                    self._trim()

    def take(self) -> dict[str, int]:
        """Each passage with its count, by checksum. This ends the sample."""
        self._trim()
        counts, self._counts = self._counts, {}
        return {passage.decode(): count for passage, count in counts.items()}

    def _trim(self) -> None:
        kept, self._held = {}, 0
        for passage in sorted(sorted(self._counts), key=crc32):
            kept[passage] = self._counts[passage]
            self._held += max(len(passage), LEAST_BYTES)
            if self._held >= self._size:
                self._highest = crc32(passage)
                break
        self._counts = kept


def _passages(data: bytes) -> Iterator[bytes]:
    """A long text in parts. Each cut is before a space or line break, or else a character."""
    start = 0
    while (end := start + PASSAGE_BYTES) < len(data):
        space = max(data.rfind(mark, start + PASSAGE_BYTES // 2, end) for mark in (b" ", b"\n"))
        end = end if space < 0 else space
        while data[end] & 0xC0 == 0x80:
            end -= 1
        yield data[start:end]
        start = end
    yield data[start:]
