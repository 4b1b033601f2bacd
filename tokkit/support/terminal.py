"""Makes users' text safe to show on a terminal."""

import re

# Controls, line and paragraph separators, the marks that reorder a line, and lone surrogates.
_UNSAFE = r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


def printable(text: str, *, keep: str = "") -> str:
    """`text` with each character that could steer a terminal as an escape, such as `\\x1b`.

    The result is one line, unless `keep`, the characters to leave alone, holds a line feed.
    """
    if text.isprintable():
        return text
    return re.sub(_UNSAFE, lambda hit: hit[0] if hit[0] in keep else ascii(hit[0])[1:-1], text)
