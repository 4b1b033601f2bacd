"""`from tokkit.drop_in import sentencepiece as spm`: the library's module, with tokkit's speed."""

from importlib import import_module
from typing import Any

import sentencepiece as _library

from tokkit.drop_in.sentencepiece.processor import SentencePieceProcessor as SentencePieceProcessor
from tokkit.drop_in.sentencepiece.trainer import SentencePieceTrainer as SentencePieceTrainer

__all__ = [name for name, value in vars(_library).items() if callable(value) and name[0] != "_"]
__version__: str = _library.__version__


def __getattr__(name: str) -> Any:
    """Every other name is the library's own."""
    if name in ("sentencepiece_model_pb2", "sentencepiece_pb2"):
        return import_module(f"sentencepiece.{name}")
    return getattr(_library, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
