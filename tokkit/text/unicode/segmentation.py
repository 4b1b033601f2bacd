"""Extended grapheme clusters (UAX #29)."""

import re
from functools import cache

from tokkit.errors import ConfigError
from tokkit.text.unicode import sets
from tokkit.text.unicode.properties import ranges
from tokkit.text.unicode.sets import Ranges

_BREAK_VALUES = "CR LF Control Extend ZWJ Regional_Indicator Prepend SpacingMark L V T LV LVT"
_VERSIONS = (17,)  # those whose rules `_cluster` spells out


@cache
def grapheme_classes(version: int) -> dict[str, Ranges]:
    """The sets that the rules refer to.

    The values of Grapheme_Cluster_Break ("CR", "Extend", "LV"...) are disjoint.
    "Extended_Pictographic", "InCB=Consonant", "InCB=Linker" and "InCB=Extend" overlap them.
    """
    if version not in _VERSIONS:
        raise ConfigError(
            f"Grapheme clusters are not available for Unicode version {version!r}. "
            f"Use {' or '.join(map(str, _VERSIONS))}."
        )
    others = ("Extended_Pictographic", "InCB=Consonant", "InCB=Linker", "InCB=Extend")
    classes = {name: ranges(f"GCB={name}", version) for name in _BREAK_VALUES.split()}
    return classes | {name: ranges(name, version) for name in others}


@cache
def _cluster(version: int) -> re.Pattern[str]:
    classes = grapheme_classes(version)

    def one(*names: str) -> str:
        return sets.regex_class(sets.union(*(classes[name] for name in names)))

    control = one("CR", "LF", "Control")
    lead, vowel, tail = one("L"), one("V"), one("T")
    picture, consonant = one("Extended_Pictographic"), one("InCB=Consonant")
    link = f"{one('InCB=Extend')}*+{one('InCB=Linker')}{one('InCB=Extend', 'InCB=Linker')}*+"
    cores = [
        f"{lead}*+(?:{vowel}+|{one('LV')}{vowel}*|{one('LVT')}){tail}*|{lead}+|{tail}+",
        one("Regional_Indicator") + "{2}",
        f"{picture}(?:{one('Extend')}*+{one('ZWJ')}{picture})*+",
        f"{consonant}(?:{link}{consonant})++",
        f"(?!{control}).",
    ]
    marks = one("Extend", "ZWJ", "SpacingMark")
    return re.compile(rf"\r\n|{control}|{one('Prepend')}*(?:{'|'.join(cores)}){marks}*", re.DOTALL)


def graphemes(text: str, version: int) -> list[str]:
    """`text` cut into what readers see as single characters."""
    return _cluster(version).findall(text)
