"""The known split patterns, as settings of the kernel's scanners, which outrun the automaton."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from tokkit.stages.base import Splitter
from tokkit.stages.pattern import Pattern
from tokkit.stages.splitters import Split
from tokkit.support.frozen import frozen
from tokkit.support.kernel import kernel
from tokkit.text import unicode
from tokkit.text.patterns.known import DEEPSEEK_CHAIN, DEEPSEEK_HAN, is_deepseek_chain
from tokkit.text.unicode import sets
from tokkit.text.unicode.sets import Ranges


@frozen
class _Settings:
    """kernel/split/splitter.hpp explains the switches."""

    family: str
    letters: str = "L"
    han_runs: bool = False
    single_digits: bool = False
    contractions: bool = True
    slashes: bool = False
    last_spaces: bool = False


_SETTINGS = {
    "gpt2": _Settings("gpt2"),
    "cl100k": _Settings("plain", last_spaces=True),
    "llama3": _Settings("plain"),
    "qwen2": _Settings("plain", single_digits=True),
    "qwen35": _Settings("plain", letters="L M", single_digits=True),
    "o200k": _Settings("cased", slashes=True),
    "tekken": _Settings("cased", single_digits=True, contractions=False, slashes=True),
    "kimi": _Settings("cased", han_runs=True),
}
_DEEPSEEK = _Settings("deepseek", letters="L M", contractions=False)


def leading_scanner(stages: Sequence[Splitter]) -> tuple[Any, int] | None:
    """A scanner for the first of the stages, if there is one, and how many it stands for."""
    first = stages[0]
    if type(first) is not Split or type(first.pattern) is not Pattern:
        return None
    version = first.pattern.unicode
    chain = [
        (stage.pattern.source, stage.pattern.dialect)
        for stage in stages[: len(DEEPSEEK_CHAIN)]
        if type(stage) is Split
        and type(stage.pattern) is Pattern
        and (stage.behavior, stage.pattern.unicode) == ("isolated", version)
    ]
    if is_deepseek_chain(chain, version):
        return _scanner(_DEEPSEEK, version), len(chain)
    # The matches of a known pattern cover the text, so there is nothing between them to drop.
    keeps_matches = first.behavior == "isolated" or (first.behavior == "removed" and first.invert)
    if keeps_matches and (settings := _SETTINGS.get(first.pattern.name or "")):
        return _scanner(settings, version), 1
    return None


@cache
def _scanner(settings: _Settings, version: int) -> Any:
    def members(names: str) -> Ranges:
        return sets.union(*(unicode.ranges(name, version) for name in names.split()))

    han = members("Han" if settings.han_runs else "")
    upper: Ranges = ()
    lower: Ranges = ()
    other: Ranges = ()
    if settings.family == "cased":
        upper, lower = members("Lu Lt Lm Lo M"), members("Ll Lm Lo M")
        if han:
            upper, lower = sets.difference(upper, han), sets.difference(lower, han)
    elif settings.family == "deepseek":
        han, other = DEEPSEEK_HAN, sets.complement(members("L M N P S White_Space"))
    return kernel.scanner(
        settings.family,
        [members(settings.letters), members("N"), members("White_Space"), upper, lower, han, other],
        settings.single_digits,
        settings.contractions,
        settings.slashes,
        settings.last_spaces,
    )
