"""One interface to train, run, convert and cross-check tokenizers."""

import pkgutil

# In a checkout this folder hides the installed package, which holds the kernel.
__path__ = pkgutil.extend_path(__path__, __name__)

from tokkit.contracts.backend import Token
from tokkit.contracts.registry import algorithms, backends, formats, register
from tokkit.errors import (
    ConfigError,
    DifferenceWarning,
    FormatError,
    InputError,
    InputWarning,
    PluginWarning,
    TokkitError,
    UnsupportedError,
)
from tokkit.spec import Spec
from tokkit.support.kernel import has_kernel
from tokkit.support.lazy import deferred
from tokkit.support.version import __version__ as __version__
from tokkit.tokenizer import Tokenizer, load

if deferred(__name__):
    from tokkit import conformance, corpus, plugin, stats, vocab  # noqa: F401
    from tokkit.conformance import audit, check, diff
    from tokkit.corpus import read_texts
    from tokkit.training.train import train

__all__ = [
    "ConfigError",
    "DifferenceWarning",
    "FormatError",
    "InputError",
    "InputWarning",
    "PluginWarning",
    "Spec",
    "Token",
    "Tokenizer",
    "TokkitError",
    "UnsupportedError",
    "algorithms",
    "audit",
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
