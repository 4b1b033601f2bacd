"""Finds the compiled kernel, which a machine with no compiler lacks."""

import importlib
import importlib.util
from functools import cache
from typing import Any


@cache
def load_kernel() -> Any:
    """The kernel module, or None if it was not built."""
    if importlib.util.find_spec("tokkit._kernel") is None:
        return None
    return importlib.import_module("tokkit._kernel")


def has_kernel() -> bool:
    """Whether the C++ kernel is there. Without it, `native` gives the same ids, far slower."""
    return load_kernel() is not None
