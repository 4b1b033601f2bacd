"""The split patterns of the well-known tokenizers, and their equivalent spellings."""

from collections.abc import Sequence
from functools import lru_cache

from tokkit.errors import ConfigError
from tokkit.text.patterns.dialects import DIALECTS, PEER_UNICODE, check_dialect
from tokkit.text.unicode import LATEST

# A pattern is a row of parts joined by "|". Each part lists spellings, in the fancy dialect,
# that match alike at that place in the row. The first means the same in Oniguruma.
Part = tuple[str, ...]

_LEAD = r"[^\r\n\p{L}\p{N}]"
_OTHER = r" ?[^\s\p{L}\p{N}]"
_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_UPPER_NO_HAN, _LOWER_NO_HAN = (rf"{case[:-1]}&&[^\p{{Han}}]]" for case in (_UPPER, _LOWER))

_SUFFIXES = ("(?i:'s|'t|'re|'ve|'m|'ll|'d)", "(?:'(?i:[sdmt]|ll|ve|re))")
_WORD = tuple(rf"{_LEAD}?{a}\p{{L}}+{b}" for a in ("", "+") for b in ("", "+"))
_NUMBER = (r"\p{N}{1,3}", r"\p{N}{1,3}+")
_DIGIT = (r"\p{N}", r"\p{N}{1}")
_SYMBOLS = tuple(rf"{_OTHER}+{a}[\r\n]*{b}" for a in ("", "+") for b in ("", "+"))
_SYMBOLS_AND_SLASHES = (rf"{_OTHER}+[\r\n/]*", rf"{_OTHER}++[\r\n/]*+")
_LINES = (r"\s*[\r\n]+", r"\s*[\r\n]")
_SPACES = (r"\s+(?!\S)|\s+", r"\s+(?!\S)|\s")

_ROWS: dict[str, tuple[Part, ...]] = {
    "gpt2": (
        ("'s|'t|'re|'ve|'m|'ll|'d", "'(?:[sdmt]|ll|ve|re)", "'(?:s|t|re|ve|m|ll|d)"),
        (r" ?\p{L}+", r" ?\p{L}++"),
        (r" ?\p{N}+", r" ?\p{N}++"),
        (f"{_OTHER}+", f"{_OTHER}++"),
        (*_SPACES, *(rf"\s++$|{spaces}" for spaces in _SPACES)),
    ),
    "cl100k": (
        ("'(?i:[sdmt]|ll|ve|re)", _SUFFIXES[0]),
        _WORD[::-1],
        _NUMBER,
        _SYMBOLS[::-1],
        (r"\s++$", r"\s+$", r"\s++(?m:$)"),
        _LINES[::-1],
        _SPACES[::-1],
    ),
    "o200k": (
        tuple(f"{_LEAD}?{_UPPER}*{_LOWER}+{suffix}?" for suffix in _SUFFIXES),
        tuple(f"{_LEAD}?{_UPPER}+{_LOWER}*{suffix}?" for suffix in _SUFFIXES),
        _NUMBER,
        _SYMBOLS_AND_SLASHES,
        _LINES,
        _SPACES,
    ),
    "llama3": (_SUFFIXES, _WORD, _NUMBER, _SYMBOLS, _LINES, _SPACES),
    "qwen2": (_SUFFIXES, _WORD, _DIGIT, _SYMBOLS, _LINES, _SPACES),
    "qwen35": (
        _SUFFIXES,
        (rf"{_LEAD}?[\p{{L}}\p{{M}}]+",),
        _DIGIT,
        (r" ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*",),
        _LINES,
        _SPACES,
    ),
    "tekken": (
        (f"{_LEAD}?{_UPPER}*{_LOWER}+",),
        (f"{_LEAD}?{_UPPER}+{_LOWER}*",),
        _DIGIT,
        _SYMBOLS_AND_SLASHES,
        _LINES,
        _SPACES,
    ),
    "kimi": (
        (r"[\p{Han}]+",),
        tuple(f"{_LEAD}?{_UPPER_NO_HAN}*{_LOWER_NO_HAN}+{suffix}?" for suffix in _SUFFIXES),
        tuple(f"{_LEAD}?{_UPPER_NO_HAN}+{_LOWER_NO_HAN}*{suffix}?" for suffix in _SUFFIXES),
        _NUMBER,
        _SYMBOLS,
        _LINES,
        _SPACES,
    ),
}

KNOWN = {name: "|".join(part[0] for part in row) for name, row in _ROWS.items()}

# DeepSeek V3 runs these in turn, each isolated. They are spelled as in its own file.
DEEPSEEK_HAN = ((0x3040, 0x30FF), (0x4E00, 0x9FA5))
DEEPSEEK_CHAIN = (
    r"\p{N}{1,3}",
    "[\u4e00-\u9fa5\u3040-\u309f\u30a0-\u30ff]+",
    r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|"""
    "[^\r\n\\p{L}\\p{P}\\p{S}]?[\\p{L}\\p{M}]+| ?[\\p{P}\\p{S}]+[\r\n]*|\\s*[\r\n]+|"
    r"\s+(?!\S)|\s+",
)

# Recognised without parsing, which keeps loading quick.
SPELLED_OUT = {
    (pattern, dialect): name for name, pattern in KNOWN.items() for dialect in DIALECTS[1:]
}


def validate(pattern: str, dialect: str) -> None:
    """Raise ConfigError, naming the construct, if tokkit cannot run the pattern exactly."""
    if dialect != "literal" and (pattern, dialect) not in SPELLED_OUT:
        from tokkit.text.patterns.parser import parse

        parse(pattern, dialect, PEER_UNICODE)


@lru_cache(maxsize=128)
def known_name(pattern: str, dialect: str) -> str | None:
    """The name in KNOWN of a pattern that matches exactly as this one does, if any is found."""
    check_dialect(dialect)
    if name := SPELLED_OUT.get((pattern, dialect)):
        return name
    if dialect == "literal" or pattern.count("|") < 5:
        return None
    try:
        for name, row in _ROWS.items():
            # Two versions, or a class written out for one would pass for the property.
            if all(_fits(pattern, dialect, row, version) for version in (PEER_UNICODE, LATEST)):
                return name
    except ConfigError:
        pass
    return None


def is_deepseek_chain(chain: Sequence[tuple[str, str]], version: int) -> bool:
    """Whether the (pattern, dialect) pairs match as DEEPSEEK_CHAIN does."""
    if len(chain) != len(DEEPSEEK_CHAIN):
        return False
    if list(chain) == [(known, "oniguruma") for known in DEEPSEEK_CHAIN]:
        return True  # without parsing, which keeps loading quick
    from tokkit.text.patterns.parser import parse

    return all(
        parse(pattern, dialect, version) == parse(known, "oniguruma", version)
        for (pattern, dialect), known in zip(chain, DEEPSEEK_CHAIN, strict=True)
    )


def _fits(pattern: str, dialect: str, row: tuple[Part, ...], version: int) -> bool:
    from tokkit.text.patterns.parser import parse
    from tokkit.text.patterns.tree import alternatives

    rest = alternatives(parse(pattern, dialect, version))
    for part in row:
        spellings = (alternatives(parse(spelling, "fancy", version)) for spelling in part)
        found = next((nodes for nodes in spellings if rest[: len(nodes)] == nodes), None)
        if found is None:
            return False
        rest = rest[len(found) :]
    return not rest
