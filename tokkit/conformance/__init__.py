"""Cross-checks of one tokenizer, and comparisons of two, that say why ids differ."""

from tokkit.support.lazy import deferred

if deferred(__name__):
    from tokkit.conformance.auditing.comparing import audit
    from tokkit.conformance.checking import check
    from tokkit.conformance.diffing import diff
    from tokkit.conformance.reports.report import Report
    from tokkit.conformance.testing.kit import parametrize_with_checks

__all__ = ["Report", "audit", "check", "diff", "parametrize_with_checks"]
