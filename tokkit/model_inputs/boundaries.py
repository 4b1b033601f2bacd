"""Where a reader sees the end of a character, a word, a sentence or a paragraph."""

import re
from collections.abc import Iterator
from typing import Literal

from tokkit.text import unicode

Boundary = Literal["paragraph", "sentence", "word", "token"]
BOUNDARIES: tuple[Boundary, ...] = ("paragraph", "sentence", "word", "token")
"""From the widest to the narrowest."""

_CLUSTER_CONTEXT = 32
_CLUSTER_UNICODE = 17
_CONTEXT = 64

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_UNSPACED = "[\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff01-\uff9f\U00020000-\U0003ffff]"
_CLOSERS = "\"')\\]»”’」』）"
_GAP = re.compile(
    rf"[^\S\xa0\u2007\u202f]+|(?:(?<={_UNSPACED})|(?={_UNSPACED}))(?![、。，！？{_CLOSERS}])"
)
_FULL_STOP = re.compile(rf"[.!?…।॥؟۔։።。！？][{_CLOSERS}]*\Z")
_BLANK_LINE = re.compile(r"\n[^\n]*\n|\r[^\r]*\r|\u2029")


def gaps(text: str, start: int, end: int, boundary: Boundary) -> Iterator[tuple[int, int]]:
    """The whitespace, which may be empty, at each boundary that begins in `(start, end]`.

    The last comes first.
    """
    for gap in reversed(list(_GAP.finditer(text, start, end + _CONTEXT))):
        if start < gap.start() <= end and _ends(boundary, text, gap):
            yield gap.span()


def _ends(boundary: Boundary, text: str, gap: re.Match[str]) -> bool:
    if boundary == "word" or _BLANK_LINE.search(gap[0]):
        return True
    start, end = gap.span()
    stop = boundary == "sentence" and _FULL_STOP.search(text, max(start - 8, 0), start)
    return bool(stop) and not text[end : end + 1].islower()  # as after "e.g."


def next_word(text: str, start: int, end: int) -> tuple[int, int] | None:
    """The word at `start`, or after the whitespace there, if it ends by `end`."""
    if space := _GAP.match(text, start, end):
        start = space.end()
    if gap := _GAP.search(text, start + 1, end):
        return start, gap.start()
    return (start, len(text)) if start < len(text) <= end else None


def is_between_clusters(text: str, start: int, at: int) -> bool:
    """Whether `at` cuts no grapheme cluster of `text[start:]`."""
    if at in (start, len(text)):
        return True
    if (pair := text[at - 1 : at + 1]).isascii():
        return pair != "\r\n"
    reach = run = max(start, at - _CLUSTER_CONTEXT)
    while run > start and "🇦" <= text[run - 1] <= "🇿":
        run -= 1
    reach -= (reach - run) % 2  # flags pair up from the start of their run
    return len(unicode.graphemes(text[reach : at + 1], _CLUSTER_UNICODE)[-1]) == 1
