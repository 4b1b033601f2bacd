"""Pieces as people read them, and as the words of files that are split at whitespace."""

import re

_UNSAFE = re.compile(r"[\s\x00-\x1f\x7f-\x9f]|%(?=[0-9A-Fa-f]{2})")


def escape(piece: str) -> str:
    """Percent-encode whitespace and controls. `urllib.parse.unquote` gives the piece back."""
    return _UNSAFE.sub(lambda hit: "".join(f"%{byte:02X}" for byte in hit[0].encode()), piece)
