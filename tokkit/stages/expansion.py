"""Refuses stages that feed each other, such as sixty that each turn "a" into "aa"."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Any

from tokkit.errors import ConfigError
from tokkit.stages.aligned import Aligned
from tokkit.stages.base import Decoder, Normalizer, Splitter, Stage
from tokkit.stages.decoders import Join, ReplaceDecoder, WordPieceDecoder
from tokkit.stages.normalizers import Replace, SpaceIdeographs, SpellBytes
from tokkit.stages.sentencepiece.charsmap import parse_charsmap
from tokkit.stages.sentencepiece.decoders import Denormalizer, SentencePieceDecoder
from tokkit.stages.sentencepiece.normalizers import Precompiled, SentencePieceNormalizer
from tokkit.stages.splitters import ByteLevel, MarkWords, Metaspace, PrefixSpace, Split
from tokkit.support.limits import MAX_GROWTH

_USUAL_TEXT = "a b é1.가▁"
_SETTING_CHARS = 32
_LONGEST_TRIAL = 1 << 22
# The most that one character can become, in the stages that have no text of their own to insert.
_FIXED_GROWTH = {
    (ByteLevel, SpellBytes): 4,
    (SpaceIdeographs,): 3,
    (Metaspace, MarkWords, PrefixSpace, WordPieceDecoder): 2,
}


def check_growth(
    normalizers: Sequence[Normalizer], splitters: Sequence[Splitter], decoders: Sequence[Decoder]
) -> None:
    """Raise `ConfigError` if the stages blow up a short text made of their own settings.

    Only chains that could pass the limit are tried, which leaves out every usual one.
    """
    _try([*normalizers, *splitters], lambda text: [Aligned.of(text)])
    _try(decoders, lambda text: [text, *text])


def _try(stages: Sequence[Stage], start: Callable[[str], list[Any]]) -> None:
    if prod(map(_most_growth, stages)) <= MAX_GROWTH:
        return
    parts = start(_USUAL_TEXT + "".join(map(_own_text, stages)))
    size = sum(map(len, parts))
    limit = size * MAX_GROWTH
    for stage in stages:
        if size * _most_growth(stage) <= _LONGEST_TRIAL:
            parts = _apply(stage, parts)
            size = sum(map(len, parts))
            if size <= limit:
                continue
        raise ConfigError(
            f"The stages up to {stage.kind} lengthen text past the limit of {MAX_GROWTH} times."
        )


def _apply(stage: Stage, parts: list[Any]) -> list[Any]:
    if isinstance(stage, Normalizer):
        return list(map(stage.normalize, parts))
    if isinstance(stage, Splitter):
        return [word for part in parts if part for word in stage.split(part)]
    return stage.decode(parts) if isinstance(stage, Decoder) else parts


def _inserted(stage: Stage) -> str:
    """The longest text that the stage can put in place of one character."""
    match stage:
        case Replace() | ReplaceDecoder():
            return stage.replacement
        case Join():
            return stage.separator
        case SentencePieceDecoder():
            return stage.unknown_surface
        case SentencePieceNormalizer() | Precompiled() | Denormalizer():
            return parse_charsmap(stage.charsmap).longest_replacement
    return ""


def _most_growth(stage: Stage) -> int:
    fixed = (growth for kinds, growth in _FIXED_GROWTH.items() if isinstance(stage, kinds))
    return next(fixed, 0) or 1 + len(_inserted(stage))


def _own_text(stage: Stage) -> str:
    searched = stage.pattern.source if isinstance(stage, Replace | ReplaceDecoder | Split) else ""
    return searched[:_SETTING_CHARS] + _inserted(stage)[:_SETTING_CHARS]
