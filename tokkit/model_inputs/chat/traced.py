"""Strings that remember who wrote each of their characters."""

from collections.abc import Iterable, Iterator
from typing import SupportsIndex

import markupsafe

# An origin is one letter, so that the origins of a text slice and join as the text does.
TEMPLATE = "t"
ANSWER = "a"
"""From a message of the assistant."""
PROMPT = "p"
"""From any other message."""
DATA = "d"
"""From tools or variables, or of no known origin."""


class Traced(str):
    """Whatever drops `origins` gives plain text, which is `DATA`: a slip never adds trust."""

    origins = ""

    def __str__(self) -> str:
        return self

    def __getitem__(self, part: SupportsIndex | slice) -> "Traced":
        return traced(super().__getitem__(part), origins_of(self)[part])

    def __iter__(self) -> Iterator[str]:
        return map(traced, super().__iter__(), origins_of(self))


class Markup(markupsafe.Markup, Traced):
    """What Jinja's `safe` gives. It escapes any plain text that is added to it."""

    def __str__(self) -> str:
        return traced(self, origins_of(self))


def traced(text: str, origins: str) -> Traced:
    result = Traced(plain(text))
    result.origins = origins
    return result


def written_by(origin: str, text: str) -> Traced:
    return traced(text, origin * len(text))


def plain(text: str) -> str:
    return str.__str__(text)


def origins_of(text: str) -> str:
    return (isinstance(text, Traced) and text.origins) or DATA * len(text)


def joined(parts: Iterable[str]) -> Traced:
    parts = list(parts)
    return traced("".join(parts), "".join(map(origins_of, parts)))
