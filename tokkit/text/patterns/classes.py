r"""What \w, \p{...} and [[:alpha:]] hold in each engine."""

from functools import cache

from tokkit.text.unicode import ranges
from tokkit.text.unicode.sets import Ranges, complement, difference, of_points, union
from tokkit.text.unicode.tables import table


def _spans(bounds: str) -> Ranges:
    """From a string of first and last characters: "09af" is 0-9 and a-f."""
    return union(zip(map(ord, bounds[::2]), map(ord, bounds[1::2]), strict=True))


_ASCII_CLASSES = {
    "alnum": "09AZaz",
    "alpha": "AZaz",
    "ascii": "\x00\x7f",
    "blank": "\t\t  ",
    "cntrl": "\x00\x1f\x7f\x7f",
    "digit": "09",
    "graph": "!~",
    "lower": "az",
    "print": " ~",
    "punct": "!/:@[`{~",
    "space": "\t\r  ",
    "upper": "AZ",
    "word": "09AZ__az",
    "xdigit": "09AFaf",
}
_UNICODE_CLASSES = {
    "alnum": "Alphabetic Nd",
    "alpha": "Alphabetic",
    "cntrl": "Cc",
    "digit": "Nd",
    "lower": "Lowercase",
    "punct": "P S",
    "space": "White_Space",
    "upper": "Uppercase",
    "word": "Alphabetic M Nd Pc",
}
_PREFIXES = {
    "gc": "gc",
    "generalcategory": "gc",
    "sc": "sc",
    "script": "sc",
    "scx": "scx",
    "scriptextensions": "scx",
}


@cache
def posix(name: str, oniguruma: bool, version: int) -> Ranges | None:
    """The class [[:name:]], which is ASCII in Rust and Unicode in Oniguruma."""
    if oniguruma:
        if name in _UNICODE_CLASSES:
            return union(*(ranges(part, version) for part in _UNICODE_CLASSES[name].split()))
        if name == "blank":
            return union(ranges("Zs", version), _spans("\t\t"))
        if name in ("graph", "print"):
            hidden = union(*(ranges(part, version) for part in ("White_Space", "Cc", "Cs", "Cn")))
            return complement(difference(hidden, ranges("Zs", version) if name == "print" else ()))
    return _spans(_ASCII_CLASSES[name]) if name in _ASCII_CLASSES else None


@cache
def shorthand(letter: str, oniguruma: bool, bracketed: bool, version: int) -> Ranges:
    r"""\d, \h, \s or \w, or the opposite for a capital letter."""
    if letter.isupper():
        return complement(shorthand(letter.lower(), oniguruma, bracketed, version))
    if letter == "h":
        return _spans(_ASCII_CLASSES["xdigit"])
    if letter == "w" and oniguruma:
        # Outside brackets, Oniguruma looks Latin-1 up in a table of its own.
        latin = of_points(() if bracketed else map(ord, "²³¹¼½¾"))
        return union(posix("word", True, version) or (), latin)
    return ranges({"d": "Nd", "s": "White_Space", "w": "Word"}[letter], version)


def _loose(name: str) -> str:
    return name.replace(" ", "").replace("_", "").replace("-", "").lower()


@cache
def _names() -> dict[str, str]:
    """tokkit's name of each property, by its loose spellings: "lu", "gc=lu", "inarrows"..."""
    aliases = table("aliases")
    names = {}
    for name in table("sets"):
        prefix, _, value = name.rpartition("=")
        spellings = aliases.get(f"sc={value}" if prefix == "scx" else name, value).split()
        for spelling in map(_loose, spellings):
            if prefix in ("", "gc", "sc"):
                names[spelling] = name
            if prefix in _PREFIXES:
                names[f"{prefix}={spelling}"] = name
            if prefix == "blk":
                names[f"in{spelling}"] = name
    return names


@cache
def named(name: str, oniguruma: bool, bracketed: bool, version: int) -> Ranges | None:
    r"""The class \p{name}."""
    key = _loose(name)
    if key == "word":
        return shorthand("w", oniguruma, bracketed, version)
    if key in (_ASCII_CLASSES.keys() - {"punct"} if oniguruma else ("alnum", "blank")):
        return posix(key, True, version)
    prefix, equals, value = key.replace(":", "=").partition("=")
    if equals:
        key = "" if oniguruma else f"{_PREFIXES.get(prefix)}={value}"
    elif not oniguruma:
        key = key.removeprefix("is")
    found = _names().get(key)
    if found is None or (found.startswith("blk=") and not oniguruma):
        return None
    return ranges(found, version)
