"""Character properties: general categories, binary properties, scripts and ages."""

from bisect import bisect_right
from functools import cache

from tokkit.errors import ConfigError
from tokkit.text.unicode import sets
from tokkit.text.unicode.sets import Ranges
from tokkit.text.unicode.tables import OLDEST, changes_up_to, numbers, table

# Classes that are unions of properties.
_UNIONS = {
    "Word": ("Alphabetic", "M", "Nd", "Pc", "Join_Control"),  # \w, as UTS #18 defines it
}


@cache
def ranges(name: str, version: int) -> Ranges:
    """The sorted, inclusive code point ranges that have a property.

    `name` is a general category ("L", "Mn"), a binary property ("White_Space"), a script
    ("Hangul"), "Word", or a value with its prefix ("scx=Han", "blk=Arrows", "GCB=Extend").
    """
    if name in _UNIONS:
        return sets.union(*(ranges(part, version) for part in _UNIONS[name]))
    histories = table("sets")
    history = histories.get(name) or histories.get(f"gc={name}") or histories.get(f"sc={name}")
    if history is None:
        raise ConfigError(f"Unknown Unicode property {name!r}.")
    flips: set[int] = set()
    for change in changes_up_to(version, history):
        flips.symmetric_difference_update(numbers(change))
    ordered = sorted(flips)
    return tuple(zip(ordered[::2], [end - 1 for end in ordered[1::2]], strict=True))


@cache
def _boundaries(name: str, version: int) -> list[int]:
    return [point for first, last in ranges(name, version) for point in (first, last + 1)]


def has(name: str, char: str, version: int) -> bool:
    """Whether `char` is in `ranges(name, version)`."""
    return bisect_right(_boundaries(name, version), ord(char)) % 2 == 1


@cache
def scripts(version: int) -> tuple[tuple[int, int, str], ...]:
    """Sorted (first, last, script) ranges; the code points left out are "Unknown"."""
    names = [name for name in table("sets") if name.startswith("sc=") and name != "sc=Unknown"]
    return tuple(sorted((a, b, name[3:]) for name in names for a, b in ranges(name, version)))


def script(char: str, version: int) -> str:
    """The script's long name: "Latin", "Han", "Common", "Inherited", "Unknown"..."""
    spans = scripts(version)
    _, last, name = spans[bisect_right(spans, (ord(char) + 1,)) - 1]
    return name if ord(char) <= last else "Unknown"


def new_in(version: int) -> Ranges:
    """The code points that `version` added. For OLDEST, all that it has."""
    before = ranges("Assigned", version - 1) if version > OLDEST else ()
    return sets.difference(ranges("Assigned", version), before)
