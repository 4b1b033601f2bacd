"""sentencepiece's `.model` files, and the backend that runs and trains through sentencepiece."""

from tokkit.plugin import Backend, Format, hookimpl
from tokkit_plugins.sentencepiece.backend import SentencePieceBackend
from tokkit_plugins.sentencepiece.format import SentencePieceFormat


@hookimpl
def tokkit_formats() -> list[Format]:
    return [SentencePieceFormat()]


@hookimpl
def tokkit_backends() -> list[Backend]:
    return [SentencePieceBackend()]
