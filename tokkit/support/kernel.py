"""Finds the compiled kernel, which a machine with no compiler lacks."""

import importlib
import importlib.util
from functools import cache
from typing import TYPE_CHECKING, Any

from tokkit.errors import ConfigError
from tokkit.support import kernel_sources


@cache
def load_kernel() -> Any:
    """The kernel module, or None if it was not built."""
    if importlib.util.find_spec("tokkit._kernel") is None:
        return None
    module = importlib.import_module("tokkit._kernel")
    # In a checkout, the Python code may have moved on since the kernel was built.
    sources = kernel_sources.SOURCES
    is_checkout = (sources / "bindings" / "module.cpp").is_file()
    if is_checkout and getattr(module, "source_checksum", None) != kernel_sources.checksum(sources):
        raise ConfigError(
            f"The kernel {module.__file__} was not built from the source now in {sources}. "
            f"Rebuild it: pip install --force-reinstall --no-deps {sources.parent}"
        )
    return module


def has_kernel() -> bool:
    """Whether the C++ kernel is there. Without it, `native` gives the same ids, far slower."""
    return load_kernel() is not None


class _Kernel:
    def __getattr__(self, name: str) -> Any:
        return getattr(load_kernel(), name)


# Call the kernel through this name: it loads on first use, and mypy checks it against the stub.
if TYPE_CHECKING:
    from tokkit import _kernel

    kernel = _kernel
else:
    kernel = _Kernel()
