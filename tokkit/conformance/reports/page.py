"""A report as one HTML page."""

from tokkit.conformance.reports import layout
from tokkit.conformance.reports.report import Report
from tokkit.text.display import render_page


def render(report: Report) -> str:
    return render_page("tokkit.conformance", "report.html", report=report, layout=layout)
