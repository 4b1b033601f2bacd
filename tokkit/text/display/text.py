"""Spells out the characters that a reader could not see, or that a terminal would obey."""

import unicodedata

from tokkit.text import unicode

_SHORT = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}
_UNSEEN = ("Cc", "Cf", "Cs", "Co", "Zs", "Zl", "Zp", "Default_Ignorable_Code_Point")
_BRAILLE_BLANK = "\u2800"


def _has(name: str, char: str) -> bool:
    return unicode.has(name, char, unicode.LATEST)


def _is_unseen(char: str) -> bool:
    if char.isascii():
        return not char.isprintable()
    if char == _BRAILLE_BLANK or not _has("Assigned", char):
        return True
    return any(_has(name, char) for name in _UNSEEN)


def _attaches(char: str) -> bool:
    """Whether it is drawn as part of a neighbour: a mark, or a conjoining Hangul letter."""
    return not char.isascii() and (_has("M", char) or "\u1100" <= char <= "\u11ff")


def _escape(char: str) -> str:
    point = ord(char)
    return _SHORT.get(char) or (f"\\u{point:04x}" if point <= 0xFFFF else f"\\U{point:08x}")


def visible(text: str, *, marks: bool = False) -> str:
    """`text` with controls, odd spaces and other invisible characters as Python escapes.

    With `marks`, combining characters are escaped too, so that composed and decomposed text differ.
    """
    if text.isascii() and text.isprintable():
        return text
    return "".join(_escape(c) if _is_unseen(c) or (marks and _attaches(c)) else c for c in text)


def quoted(text: str) -> str:
    """A Python literal of `text` in which every character can be seen."""
    return '"' + visible(text.replace("\\", "\\\\").replace('"', '\\"'), marks=True) + '"'


def code_points(text: str) -> list[str]:
    """Such as "U+0301 COMBINING ACUTE ACCENT", for each distinct character but plain ASCII."""
    odd = dict.fromkeys(c for c in text if not (c.isascii() and c.isprintable()))
    return [f"U+{ord(char):04X} {unicodedata.name(char, '')}".rstrip() for char in odd]
