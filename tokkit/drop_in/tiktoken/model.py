"""The library's own module, for an import that names it."""

import sys
from importlib import import_module

sys.modules[__name__] = import_module("tiktoken.model")
