"""Refuses stages that feed each other, such as sixty that each turn "a" into "aa"."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Any

from tokkit.errors import ConfigError
from tokkit.stages.aligned import Aligned
from tokkit.stages.base import Decoder, Normalizer, Splitter, Stage
from tokkit.stages.sentencepiece.charsmap import parse_charsmap
from tokkit.support.limits import MAX_GROWTH

_USUAL_TEXT = "a b é1.가▁"
_SETTING_CHARS = 32
_LONGEST_TRIAL = 1 << 22
_INSERTED = ("replacement", "separator", "unknown_surface")
# The most that one character can become, in the stages that have no text of their own to insert.
_FIXED_GROWTH = {"byte_level": 4, "spell_bytes": 4, "metaspace": 2, "prefix_space": 2}
_FIXED_GROWTH |= {"mark_words": 2, "space_ideographs": 3, "wordpiece_decoder": 2}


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


def _inserted(stage: Stage) -> list[str]:
    texts = [getattr(stage, name, None) for name in _INSERTED]
    if isinstance(charsmap := getattr(stage, "charsmap", None), bytes):
        texts.append(parse_charsmap(charsmap).longest_replacement)
    return [text for text in texts if isinstance(text, str)]


def _most_growth(stage: Stage) -> int:
    return _FIXED_GROWTH.get(stage.kind) or 1 + max(map(len, _inserted(stage)), default=0)


def _own_text(stage: Stage) -> str:
    searched = getattr(getattr(stage, "pattern", None), "source", "")
    return "".join(text[:_SETTING_CHARS] for text in (searched, *_inserted(stage)))
