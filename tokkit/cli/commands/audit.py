"""`tokkit audit`: every copy of a model's tokenizer, and what harms the model."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from tokkit.cli import options
from tokkit.cli.paths import Reads, reading_inputs
from tokkit.cli.reporting import Reporting
from tokkit.conformance.auditing.comparing import audit
from tokkit.conformance.reports.report import Report
from tokkit.support.files import before_reading


def command(
    source: Annotated[str, Argument(metavar="SOURCE", help=options.TOKENIZER_HELP), Reads()],
    files: options.OptionalFiles = None,
    *,
    reading: options.Reading,
    reporting: Reporting,
) -> int:
    """Compare every copy of a model's tokenizer, and say what harms the model."""
    corpus = reading.corpus(files) if files else None
    return reporting.run(partial(_audit, source), corpus)


def _audit(source: str, **keywords: Any) -> Report:
    """The files are named as inputs afterwards, or a refusal would pass for a damaged copy."""
    read: list[Path] = []
    with before_reading.calling(read.append):
        report = audit(source, **keywords)
    with reading_inputs():
        for path in read:
            before_reading(path)
    return report
