"""Registers the core's stage kinds."""

from tokkit.hooks import hookimpl
from tokkit.stages import (
    bpe,
    decoders,
    lookup,
    normalizers,
    rejoining,
    splitters,
    unigram,
    wordpiece,
)
from tokkit.stages.base import Stage
from tokkit.stages.sentencepiece import decoders as sentencepiece_decoders
from tokkit.stages.sentencepiece import models as sentencepiece_models
from tokkit.stages.sentencepiece import normalizers as sentencepiece_normalizers

_MODULES = (
    normalizers,
    splitters,
    bpe,
    wordpiece,
    unigram,
    lookup,
    decoders,
    rejoining,
    sentencepiece_normalizers,
    sentencepiece_models,
    sentencepiece_decoders,
)


@hookimpl
def tokkit_stages() -> list[type[Stage]]:
    return [
        value
        for module in _MODULES
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Stage) and "kind" in vars(value)
    ]
