"""Cuts a failing text down until no character can go."""

from collections.abc import Callable

MAX_SHRINK_WORK = 1_000_000
"""The characters that may be tried for one text. Only a failure that needs a long text hits it."""


def shrink(text: str, fails: Callable[[str], bool]) -> tuple[str, bool]:
    """The shortest failing text found, and whether no single character can be taken from it."""
    work = MAX_SHRINK_WORK + 8 * len(text)
    size = max(len(text) // 2, 1)
    while text:
        before, at = text, 0
        while at < len(text):
            candidate = text[:at] + text[at + size :]
            work -= len(candidate)
            if work < 0:
                return text, False
            if fails(candidate):
                text = candidate
            else:
                at += size
        if size == 1 and text == before:
            break
        size = max(min(size, len(text)) // 2, 1)
    return text, True
