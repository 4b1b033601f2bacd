"""Regular expressions, read as the library that owns them would read them.

Dialects:
    "literal"          plain text
    "oniguruma"        tokenizers 0.23
    "fancy"            the Rust crate fancy-regex: tiktoken, and tokenizers 1.0's "fancy_regex"
    "fancy-oniguruma"  that crate's partial imitation of Oniguruma: tokenizers 1.0's "oniguruma"
"""

from tokkit.support.lazy import deferred
from tokkit.text.patterns.dialects import DIALECTS, PEER_UNICODE
from tokkit.text.patterns.known import KNOWN, known_name, validate

if deferred(__name__):  # these import the parser, which most tokenizers never need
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
