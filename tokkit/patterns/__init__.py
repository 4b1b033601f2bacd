"""Regular expressions, read as the library that owns them would read them.

Dialects:
    "literal"          plain text
    "oniguruma"        tokenizers 0.23
    "fancy"            the Rust crate fancy-regex: tiktoken, and tokenizers 1.0's "fancy_regex"
    "fancy-oniguruma"  that crate's partial imitation of Oniguruma: tokenizers 1.0's "oniguruma"
"""

from tokkit.patterns.conversion import convert, word_regex
from tokkit.patterns.dialects import DIALECTS, PEER_UNICODE
from tokkit.patterns.known import KNOWN, known_name
from tokkit.patterns.matching import find_all, validate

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
