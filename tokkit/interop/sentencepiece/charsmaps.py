"""Normalizers as a charsmap."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from tokkit.engine.encoding import normalize
from tokkit.stages.aligned import Aligned
from tokkit.stages.base import Normalizer
from tokkit.stages.normalizers import NMT_CHANGES, Lowercase, Nmt, StripMarks, UnicodeForm
from tokkit.stages.sentencepiece.charsmap import compile_charsmap
from tokkit.text import unicode

TABULATED = (UnicodeForm, Lowercase, StripMarks, Nmt)
"""The normalizers that a table of short keys can stand in for."""

_SYLLABLES = range(0xAC00, 0xD7A4)


def normalized(text: str, normalizers: Sequence[Normalizer]) -> str:
    return normalize(Aligned.of(text), normalizers).text


@lru_cache(8)
def charsmap_of(normalizers: tuple[Normalizer, ...], then: tuple[tuple[str, str], ...]) -> bytes:
    """The rules that do what `normalizers` do, and `then` swap single characters."""
    swaps = str.maketrans(dict(then))
    keys = sorted({key for stage in normalizers for key in _keys(stage)} | dict(then).keys())
    # No stage changes NUL or joins across it, so one pass serves for all the keys.
    values = normalized("\0".join(keys), normalizers).translate(swaps).split("\0")
    return compile_charsmap({k: v for k, v in zip(keys, values, strict=False) if k != v})


def _keys(stage: Normalizer) -> Iterator[str]:
    """What the stage may change: single characters, and the usual ways to type a composed one."""
    if isinstance(stage, Lowercase):
        yield from map(chr, unicode.lowercases(stage.unicode))
    elif isinstance(stage, Nmt):
        yield from NMT_CHANGES
    elif isinstance(stage, StripMarks):
        for first, last in unicode.ranges(stage.category, stage.unicode):
            yield from map(chr, range(first, last + 1))
    elif isinstance(stage, UnicodeForm):
        parts = unicode.decompositions("k" in stage.form, stage.unicode)
        yield from map(chr, parts)
        if stage.form.endswith("d"):
            yield from map(chr, _SYLLABLES)
            return
        for pair, composed in unicode.compositions(stage.unicode).items():
            yield "".join(map(chr, pair))
            yield unicode.normalize("nfd", chr(composed), stage.unicode)
        syllables = "\0".join(map(chr, _SYLLABLES))
        for at, jamo in enumerate(unicode.normalize("nfd", syllables, stage.unicode).split("\0")):
            yield jamo
            yield chr(_SYLLABLES[at - at % 28]) + jamo[2:]  # an open syllable, then its last jamo
