"""Cuts a text into slices that each encode within a limit."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, filterfalse

from tokkit.contracts.backend import EncodeRequest, Runner
from tokkit.errors import ConfigError, InputError
from tokkit.model_inputs.boundaries import (
    BOUNDARIES,
    Boundary,
    gaps,
    is_between_clusters,
    next_word,
)
from tokkit.support.arguments import one_of, positive_int

_CHARACTERS_PER_TOKEN = 6  # a first guess at how far to look
_LONGEST_TOKEN = 64  # characters; it bounds the search for a word's end


def room_for_text(runner: Runner, request: EncodeRequest, max_tokens: int) -> int:
    room = positive_int(max_tokens, "max_tokens") - len(runner.encoder(request)(""))
    if room < 1:
        raise ConfigError("max_tokens leaves no room beside the template's tokens. Raise it.")
    return room


def chunks(
    runner: Runner,
    request: EncodeRequest,
    text: str,
    max_tokens: int,
    overlap: int,
    boundary: Boundary,
) -> list[str]:
    one_of(boundary, "boundary", BOUNDARIES)
    bare = replace(request, add_special_tokens=False)
    encode = runner.encoder(bare)
    chunker = Chunker(
        ends=lambda part: [
            end for _, _, end in runner.segment_batch(replace(bare, texts=[part]))[0]
        ],
        count=lambda part: len(encode(part)),
        room=room_for_text(runner, request, max_tokens),
        overlap=overlap,
        boundaries=BOUNDARIES[BOUNDARIES.index(boundary) : -1],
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
    boundaries: tuple[Boundary, ...]
    """Where a slice should end, best first. Failing all of them, it ends after a token."""

    def __post_init__(self) -> None:
        if isinstance(self.overlap, bool) or not hasattr(self.overlap, "__index__"):
            raise ConfigError(f"overlap must be a whole number of tokens, not {self.overlap!r}.")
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
        """The best end, past `done`, for a slice from `start`. None if the overlap must go."""
        limit = self._limit(text, start, done)
        if limit is None or limit == len(text):
            return limit
        for boundary in self.boundaries:
            if end := self._last(boundary, text, start, done, limit):
                return end
            if start < done and self._fits_alone(boundary, text, done):
                return None
        word = self.boundaries and next_word(text, done, limit + _LONGEST_TOKEN * self.room)
        if word and self.count(text[word[0] : word[1]]) <= self.room:
            # It fits alone, though not with the whitespace before it or as its context had it.
            for end in word[1], word[0]:
                if end > done and self._can_end(text, start, end):
                    return end
        return limit

    def _last(self, boundary: Boundary, text: str, start: int, done: int, limit: int) -> int | None:
        for gap_start, gap_end in gaps(text, done, limit, boundary):
            for end in min(gap_end, limit), gap_start:
                if self._can_end(text, start, end):
                    return end
        return None

    def _can_end(self, text: str, start: int, end: int) -> bool:
        return is_between_clusters(text, start, end) and self.count(text[start:end]) <= self.room

    def _fits_alone(self, boundary: Boundary, text: str, start: int) -> bool:
        """Whether the word, sentence or paragraph at `start` fits in a slice with no overlap."""
        limit = self._limit(text, start, start) or start
        return limit == len(text) or bool(self._last(boundary, text, start, start, limit))

    def _limit(self, text: str, start: int, done: int) -> int | None:
        """The furthest end, past `done`, for a slice from `start`."""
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
        whole = (end for end in candidates if is_between_clusters(text, start, end))
        # A grapheme cluster is cut only if it cannot fit alone.
        return next(filterfalse(is_over, whole if start < done else chain(whole, candidates)), None)

    def _overlap_start(self, text: str, start: int, end: int) -> int:
        if not self.overlap:
            return end
        tokens = [start + at for at in self.ends(text[start:end])[-self.overlap - 1 : -1] if at]
        if not tokens:
            return end
        starts = [
            max(gap_start, tokens[0]) if boundary == "word" else gap_end
            for boundary in self.boundaries
            for gap_start, gap_end in reversed([*gaps(text, start, end - 1, boundary)])
            if tokens[0] <= gap_end < end
        ]
        # Only a slice that is one long word repeats a part of a word.
        is_one_word = not self.boundaries or not any(gaps(text, start, end, "word"))
        for at in tokens if is_one_word else starts:
            if is_between_clusters(text, start, at) and self.count(text[at:end]) <= self.overlap:
                return at
        return end
