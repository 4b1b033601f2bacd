"""sentencepiece's `.model` files, and the backend that runs and trains through sentencepiece."""

from tokkit.plugin import Backend, Format, Stage, hookimpl
from tokkit_plugins.sentencepiece.backend import SentencePieceBackend
from tokkit_plugins.sentencepiece.format import SentencePieceFormat
from tokkit_plugins.sentencepiece.marian import MarianSplit


@hookimpl
def tokkit_formats() -> list[Format]:
    return [SentencePieceFormat()]


@hookimpl
def tokkit_backends() -> list[Backend]:
    return [SentencePieceBackend()]


@hookimpl
def tokkit_stages() -> list[type[Stage]]:
    return [MarianSplit]
