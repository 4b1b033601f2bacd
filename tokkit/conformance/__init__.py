"""Cross-checks of one tokenizer, and comparisons of two, that say why ids differ."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tokkit.conformance.checking import check
    from tokkit.conformance.diffing import diff
    from tokkit.conformance.reports.report import Report
    from tokkit.conformance.testing.kit import parametrize_with_checks

__all__ = ["Report", "check", "diff", "parametrize_with_checks"]

# The built-in checks live in this package and are listed on every `tokkit.load`: stay light.
_HOMES = {
    "Report": "reports.report",
    "check": "checking",
    "diff": "diffing",
    "parametrize_with_checks": "testing.kit",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
