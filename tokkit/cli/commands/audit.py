"""`tokkit audit`: every copy of a model's tokenizer, and what harms the model."""

from functools import partial
from typing import Annotated, Any

from typer import Argument

from tokkit.cli import options
from tokkit.cli.paths import Reads, reading_inputs
from tokkit.cli.reporting import Reporting
from tokkit.conformance.auditing.comparing import audit
from tokkit.conformance.reports.report import Report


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


@reading_inputs()
def _audit(source: str, **keywords: Any) -> Report:
    return audit(source, **keywords)
