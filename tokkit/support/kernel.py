"""Finds the compiled kernel, which a machine with no compiler lacks."""

import importlib
import importlib.util
from functools import cache
from typing import Any

from tokkit.errors import ConfigError
from tokkit.support import kernel_sources


@cache
def load_kernel() -> Any:
    """The kernel module, or None if it was not built."""
    if importlib.util.find_spec("tokkit._kernel") is None:
        return None
    kernel = importlib.import_module("tokkit._kernel")
    # In a checkout, the Python code may have moved on since the kernel was built.
    sources = kernel_sources.SOURCES
    is_checkout = (sources / "bindings" / "module.cpp").is_file()
    if is_checkout and getattr(kernel, "source_checksum", None) != kernel_sources.checksum(sources):
        raise ConfigError(
            f"The kernel {kernel.__file__} was not built from the source now in {sources}. "
            f"Rebuild it: pip install --force-reinstall --no-deps {sources.parent}"
        )
    return kernel


def has_kernel() -> bool:
    """Whether the C++ kernel is there. Without it, `native` gives the same ids, far slower."""
    return load_kernel() is not None
