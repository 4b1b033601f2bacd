"""Regular expressions, read as the library that owns them would read them.

Dialects:
    "literal"          plain text
    "oniguruma"        tokenizers 0.23
    "fancy"            the Rust crate fancy-regex: tiktoken, and tokenizers 1.0's "fancy_regex"
    "fancy-oniguruma"  that crate's partial imitation of Oniguruma: tokenizers 1.0's "oniguruma"
"""

from importlib import import_module
from typing import TYPE_CHECKING

from tokkit.text.patterns.dialects import DIALECTS, PEER_UNICODE
from tokkit.text.patterns.known import KNOWN, known_name, validate

if TYPE_CHECKING:
    from tokkit.text.patterns.conversion import convert, word_regex
    from tokkit.text.patterns.matching import find_all

__all__ = [
    "DIALECTS",
    "KNOWN",
    "PEER_UNICODE",
    "convert",
    "find_all",
    "known_name",
    "validate",
    "word_regex",
]

# These import the parser, which most tokenizers never need.
_HOMES = {"convert": "conversion", "find_all": "matching", "word_regex": "conversion"}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    found = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return found
