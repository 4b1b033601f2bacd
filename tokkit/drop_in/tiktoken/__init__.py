"""`from tokkit.drop_in import tiktoken`: the library's module, with encoding done by tokkit.

`TiktokenEncoding`, which `as_tiktoken()` returns, needs no tiktoken. Every other name does.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from tokkit.drop_in.tiktoken.any_tokenizer import MissingToken as MissingToken
from tokkit.drop_in.tiktoken.any_tokenizer import TiktokenEncoding as TiktokenEncoding
from tokkit.errors import missing_extra

if TYPE_CHECKING:
    from tokkit.drop_in.tiktoken.encoding import Encoding, encoding_for_model, get_encoding

__all__ = ["Encoding", "encoding_for_model", "get_encoding"]
_OURS = tuple(__all__)
__all__ += ["encoding_name_for_model", "list_encoding_names"]
_MODULES = ("core", "load", "model", "registry")


def __getattr__(name: str) -> Any:
    if name not in (*__all__, *_MODULES, "__version__"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if find_spec("tiktoken") is None:
        raise missing_extra(name, "tiktoken")
    if name in _MODULES:
        return import_module(f"tiktoken.{name}")
    return getattr(import_module(f"{__name__}.encoding" if name in _OURS else "tiktoken"), name)
