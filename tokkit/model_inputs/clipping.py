"""Encodes only as much of a long text as truncation keeps."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import pairwise, takewhile
from typing import TYPE_CHECKING

from tokkit.contracts.backend import EncodeRequest, Runner
from tokkit.engine.cuts import Cuts
from tokkit.errors import InputError
from tokkit.model_inputs.boundaries import is_between_clusters
from tokkit.model_inputs.chunking import room_for_text
from tokkit.model_inputs.truncation import Side, Truncation
from tokkit.stages.aligned import Span
from tokkit.stages.template import TemplatePart
from tokkit.support import arguments

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from tokkit.contracts.backend import Flat

_CHARACTERS_PER_TOKEN = 6  # a first guess, which doubles until it is enough
_WORTH_CLIPPING = 128  # characters; to encode fewer is quicker than to find a cut


def _clip(cuts: Cuts, text: str, size: int, side: Side) -> str:
    """About `size` characters or more, up to a cut. One cut on the left starts with its lead-in."""
    while len(text) > size + size // 4 + _WORTH_CLIPPING:
        if side == "right" and (at := cuts.find(text, size, both_sides=False)):
            return text[:at]
        if side == "left" and (at := cuts.find(text, len(text) - size)):
            return text[at - 1 :]
        size *= 2
    return text


def truncate(
    runner: Runner, cuts: Cuts, request: EncodeRequest, text: str, max_tokens: int, side: Side
) -> str:
    """Cut between two tokens of the whole text. What is left is counted again, on its own."""
    arguments.one_of(side, "side", ("left", "right"))
    room = room_for_text(runner, request, max_tokens)
    bare = replace(request, add_special_tokens=False)
    encode = runner.encoder(bare)
    if (part := _part_over(room, encode, cuts, text, side)) is None:
        return text

    # Under tokenizers' charsmap, characters that vanish at the very start shift every offset.
    skipped = len(list(takewhile(lambda char: not char.isspace() and not encode(char), part)))
    tokens = runner.segment_batch(replace(bare, texts=[part[skipped:]]))[0]
    if side == "right":
        spans = [(skipped + start, skipped + end) for _, start, end in tokens[: room + 1]]
    else:  # measured from the end
        size = len(part) - skipped
        spans = [(size - end, size - start) for _, start, end in tokens[: -room - 2 : -1]]

    def kept(length: int) -> str:
        return text[:length] if side == "right" else text[len(text) - length :]

    def is_over(length: int) -> bool:
        return len(encode(kept(length))) > room

    for length in _lengths(spans, is_over):
        at = length if side == "right" else len(text) - length
        if is_between_clusters(text, 0, at) and not is_over(length):
            return kept(length)
    return ""


def _part_over(
    room: int, encode: Callable[[str], list[int]], cuts: Cuts, text: str, side: Side
) -> str | None:
    """A part of `text` with more than `room` of its tokens, or None if it has no more."""
    if not isinstance(text, str):
        arguments.check_text(text)
    size = _CHARACTERS_PER_TOKEN * (room + 1)
    while True:
        part = _clip(cuts, text, size, side)
        try:
            arguments.check_text(part)
        except InputError as error:
            failure = error
            break
        is_whole = len(part) == len(text)
        lead_in = 0 if is_whole or side == "right" else len(encode(part[0]))
        if len(encode(part)) - lead_in > room:
            return part
        if is_whole:
            return None
        size *= 2
    arguments.check_text(text)  # for the position in the whole text
    raise failure


def _lengths(spans: list[Span], is_over: Callable[[int], bool]) -> Iterator[int]:
    """The lengths worth trying, longest first, given the tokens up to the first that must go."""
    if len(spans) > 1 and spans[-2] == spans[-1]:
        # Byte tokens may share the span of a whole run of characters, of which some may fit.
        start, end = spans[-1]
        inside = range(start + 1, min(end, start + len(spans)))
        yield from reversed(inside[: bisect_left(inside, True, key=is_over)])
    for (start, _), (_, end) in pairwise(reversed(spans)):
        yield min(start, end)


def encode_enough(
    encode: Callable[[Iterable[str]], Flat],
    cuts: Cuts,
    texts: Iterable[str],
    pairs: Iterable[str] | None,
    parts: tuple[TemplatePart, ...],
    truncation: Truncation | None,
) -> tuple[Flat, Flat | None]:
    """The ids of texts and of their pairs, less some of those that `truncation` would drop."""
    if truncation is None or truncation.stride is not None:
        return encode(texts), None if pairs is None else encode(pairs)
    room, side, strategy = truncation.room(parts), truncation.truncation_side, truncation.truncation
    size = _CHARACTERS_PER_TOKEN * (room + 1)
    texts, pairs = _listed(texts), None if pairs is None else _listed(pairs)
    if not _has_long_text([*texts, *(pairs or ())], size):
        return encode(texts), None if pairs is None else encode(pairs)

    first = _Column(encode, cuts, side, texts, None if strategy == "only_second" else size)
    if pairs is None:
        while rows := first.clipped_to(lambda row: room):
            first.lengthen(rows)
        return first.flat(), None

    second = _Column(encode, cuts, side, pairs, None if strategy == "only_first" else size)
    # The longer text gets the odd token, so it is read until it is known to be the longer.
    compares = strategy == "longest_first" and room % 2 == 1

    def falling_short(column: _Column, other: _Column) -> list[int]:
        return column.clipped_to(lambda row: max(room, other.counts[row]) if compares else room)

    while len(first.counts) == len(second.counts):  # else `padded` says so
        firsts, seconds = falling_short(first, second), falling_short(second, first)
        if not firsts and not seconds:
            break
        first.lengthen(firsts)
        second.lengthen(seconds)
    return first.flat(), second.flat()


def _listed(texts: Iterable[str]) -> list[str]:
    arguments.require_texts(texts)
    return list(texts)


def _has_long_text(texts: list[str], size: int) -> bool:
    try:
        return max(map(len, texts), default=0) > size + _WORTH_CLIPPING
    except TypeError:
        return False  # the encoder names what is no text


class _Column:
    """The texts of a batch, each encoded up to a cut about `size` characters in."""

    def __init__(
        self,
        encode: Callable[[Iterable[str]], Flat],
        cuts: Cuts,
        side: Side,
        texts: list[str],
        size: int | None,
    ) -> None:
        self._encode, self._cuts, self._side = encode, cuts, side
        self._texts = texts
        self._sizes = {  # of the rows that are clipped
            row: size
            for row, text in enumerate(self._texts)
            if size and isinstance(text, str) and len(text) > size + _WORTH_CLIPPING
        }
        self._redone: dict[int, NDArray[np.uint32]] = {}
        parts = self._texts.copy()
        for row in list(self._sizes):
            parts[row] = self._part(row)
        self._flat = self._encoded(parts)
        starts = self._flat[1]
        self.counts: list[int] = (starts[1:] - starts[:-1]).tolist()
        self._drop_lead_ins({row: parts[row] for row in self._sizes})

    def clipped_to(self, most: Callable[[int], int]) -> list[int]:
        """The clipped rows that have no more tokens than `most(row)`."""
        return [row for row in self._sizes if self.counts[row] <= most(row)]

    def lengthen(self, rows: list[int]) -> None:
        for row in rows:
            self._sizes[row] *= 2
        parts = {row: self._part(row) for row in rows}
        ids, starts = self._encoded(list(parts.values()))
        for at, row in enumerate(rows):
            self._redone[row] = ids[starts[at] : starts[at + 1]]
            self.counts[row] = len(self._redone[row])
        self._drop_lead_ins({row: parts[row] for row in rows if row in self._sizes})

    def flat(self) -> Flat:
        import numpy as np

        if not self._redone and (self._side == "right" or not self._sizes):
            return self._flat
        ids, starts = self._flat
        rows = [
            self._redone.get(row, whole) for row, whole in enumerate(np.split(ids, starts[1:-1]))
        ]
        kept = [row[len(row) - count :] for row, count in zip(rows, self.counts, strict=False)]
        return np.concatenate([ids[:0], *kept]), np.cumsum([0, *self.counts], dtype=np.int64)

    def _part(self, row: int) -> str:
        part = _clip(self._cuts, self._texts[row], self._sizes[row], self._side)
        if len(part) == len(self._texts[row]):
            del self._sizes[row]
        return part

    def _drop_lead_ins(self, parts: dict[int, str]) -> None:
        if self._side == "left" and parts:
            starts = self._encode([part[0] for part in parts.values()])[1].tolist()
            for at, row in enumerate(parts):
                self.counts[row] -= starts[at + 1] - starts[at]

    def _encoded(self, parts: list[str]) -> Flat:
        try:
            return self._encode(parts)
        except InputError:
            list(arguments.checked_texts(self._texts))  # for the row and position in the whole
            raise
