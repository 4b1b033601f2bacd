"""One interface to train, run, convert and cross-check tokenizers."""

import pkgutil
from typing import TYPE_CHECKING

# In a checkout this folder hides the installed package, which holds the kernel.
__path__ = pkgutil.extend_path(__path__, __name__)

from tokkit.contracts.backend import Token
from tokkit.contracts.registry import algorithms, backends, formats, register
from tokkit.errors import (
    ConfigError,
    DifferenceWarning,
    FormatError,
    InputError,
    PluginWarning,
    TokkitError,
    UnsupportedError,
)
from tokkit.spec import Spec
from tokkit.support.kernel import has_kernel
from tokkit.support.version import __version__ as __version__
from tokkit.tokenizer import Tokenizer, load
from tokkit.training.train import train

if TYPE_CHECKING:
    from tokkit.conformance import check, diff
    from tokkit.corpus import read_texts

__all__ = [
    "ConfigError",
    "DifferenceWarning",
    "FormatError",
    "InputError",
    "PluginWarning",
    "Spec",
    "Token",
    "Tokenizer",
    "TokkitError",
    "UnsupportedError",
    "algorithms",
    "backends",
    "check",
    "diff",
    "formats",
    "has_kernel",
    "load",
    "read_texts",
    "register",
    "train",
]

# The tools are imported on first use, which keeps `import tokkit` quick.
_TOOLS = {
    "check": "tokkit.conformance",
    "diff": "tokkit.conformance",
    "read_texts": "tokkit.corpus",
}
_SUBPACKAGES = ("conformance", "corpus", "plugin", "stats", "vocab")


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name in _SUBPACKAGES:
        return import_module(f"tokkit.{name}")
    if name in _TOOLS:
        return getattr(import_module(_TOOLS[name]), name)
    raise AttributeError(f"module 'tokkit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *_TOOLS})
