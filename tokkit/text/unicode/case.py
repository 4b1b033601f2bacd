"""Lowercasing and case folding. The tables returned are shared: do not change them."""

from functools import cache

from tokkit.text.unicode.tables import changes_up_to, rows, table


@cache
def _mapping(name: str, version: int) -> dict[int, str]:
    return {
        point: "".join(map(chr, mapped))
        for change in changes_up_to(version, table("case")[name])
        for point, *mapped in rows(change)
    }


def lowercases(version: int) -> dict[int, str]:
    """Every code point that lowercasing changes, as a table for `str.translate`."""
    return _mapping("lowercase", version)


def lowercase(char: str, version: int) -> str:
    """One character in lower case, whatever surrounds it: a final sigma is an ordinary one."""
    return lowercases(version).get(ord(char), char)


def simple_folds(version: int) -> dict[int, str]:
    """The case foldings that give one character."""
    return _mapping("simple_fold", version)


def full_folds(version: int) -> dict[int, str]:
    """The case foldings that give several characters, such as "ß" to "ss"."""
    return _mapping("full_fold", version)
