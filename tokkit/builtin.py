"""Registers what the core itself offers: its stage kinds, two backends and its own format."""

from tokkit.contracts.backend import Backend
from tokkit.contracts.format import Format
from tokkit.contracts.hooks import hookimpl
from tokkit.engine.native import NativeBackend
from tokkit.engine.reference import ReferenceBackend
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
from tokkit.storage.tokkit_file import TokkitFormat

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


@hookimpl
def tokkit_backends() -> list[Backend]:
    return [NativeBackend(), ReferenceBackend()]


@hookimpl
def tokkit_formats() -> list[Format]:
    return [TokkitFormat()]
