"""Registers the core's stage kinds."""

from tokkit.hooks import hookimpl
from tokkit.stages import bpe, decoders, lookup, normalizers, splitters, unigram, wordpiece
from tokkit.stages.base import Stage

_MODULES = (
    normalizers,
    splitters,
    bpe,
    wordpiece,
    unigram,
    lookup,
    decoders,
)


@hookimpl
def tokkit_stages() -> list[type[Stage]]:
    return [
        value
        for module in _MODULES
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Stage) and "kind" in vars(value)
    ]
