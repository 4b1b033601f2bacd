"""Cuts a text into slices that each encode within a limit."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, filterfalse

from tokkit.contracts.backend import EncodeRequest, Runner
from tokkit.errors import ConfigError, InputError
from tokkit.support.arguments import positive_int
from tokkit.text import unicode

_CHARACTERS_PER_TOKEN = 6  # a first guess at how far to look
_CLUSTER_CONTEXT = 32
_CLUSTER_UNICODE = 17


def chunks(
    runner: Runner, request: EncodeRequest, text: str, max_tokens: int, overlap: int
) -> list[str]:
    bare = replace(request, add_special_tokens=False)
    encode = runner.encoder(bare)
    chunker = Chunker(
        ends=lambda part: [
            end for _, _, end in runner.segment_batch(replace(bare, texts=[part]))[0]
        ],
        count=lambda part: len(encode(part)),
        room=positive_int(max_tokens, "max_tokens") - len(runner.encoder(request)("")),
        overlap=overlap,
    )
    return list(chunker.chunks(text))


@dataclass(frozen=True)
class Chunker:
    """A slice need not encode as it did within the whole, so each one is counted again."""

    ends: Callable[[str], list[int]]
    """Where each token of a text ends."""
    count: Callable[[str], int]
    room: int
    """The tokens that a slice may have, the template's aside."""
    overlap: int

    def __post_init__(self) -> None:
        if isinstance(self.overlap, bool) or not hasattr(self.overlap, "__index__"):
            raise ConfigError(f"overlap must be a whole number of tokens, not {self.overlap!r}.")
        if self.room < 1:
            raise ConfigError("max_tokens leaves no room beside the template's tokens. Raise it.")
        if not 0 <= self.overlap < self.room:
            raise ConfigError(
                f"overlap must be from 0 to {self.room - 1}, less than a chunk, not {self.overlap}."
            )

    def chunks(self, text: str) -> Iterator[str]:
        start = done = 0
        while done < len(text):
            end = self._end(text, start, done)
            if end is None and start == done:
                raise InputError(
                    f"The character {text[start]!r} at position {start} takes "
                    f"{self.count(text[start])} tokens, and a chunk has room for {self.room}. "
                    "Raise max_tokens."
                )
            if end is None:
                start = done  # nothing new fits after the overlap
                continue
            yield text[start:end]
            start, done = self._overlap_start(text, start, end), end

    def _end(self, text: str, start: int, done: int) -> int | None:
        """The best end, past `done`, for a slice from `start`."""
        size = _CHARACTERS_PER_TOKEN * (self.room + 1)
        while len(ends := self.ends(text[start : start + size])) <= self.room:
            if start + size >= len(text):
                return len(text)
            size *= 2

        def is_over(end: int) -> bool:
            return self.count(text[start:end]) > self.room

        last = max(start + ends[self.room - 1], done + 1)
        if is_over(last):  # the last token shares its span with the next, or encodes otherwise
            last = max(done + bisect_left(range(done + 1, last), True, key=is_over), done + 1)
        candidates = range(last, done, -1)
        whole = (end for end in candidates if _is_between_clusters(text, start, end))
        # A grapheme cluster is cut only if it cannot fit alone.
        return next(filterfalse(is_over, whole if start < done else chain(whole, candidates)), None)

    def _overlap_start(self, text: str, start: int, end: int) -> int:
        if not self.overlap:
            return end
        for at in self.ends(text[start:end])[-self.overlap - 1 : -1]:
            is_whole = at > 0 and _is_between_clusters(text, start, start + at)
            if is_whole and self.count(text[start + at : end]) <= self.overlap:
                return start + at
        return end


def _is_between_clusters(text: str, start: int, at: int) -> bool:
    if at == len(text):
        return True
    if (pair := text[at - 1 : at + 1]).isascii():
        return pair != "\r\n"
    # An even reach keeps the halves of a run of flags paired.
    reach = max(start, at - _CLUSTER_CONTEXT - (at - start) % 2)
    return len(unicode.graphemes(text[reach : at + 1], _CLUSTER_UNICODE)[-1]) == 1
