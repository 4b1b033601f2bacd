"""What `check`, `diff` and `audit` share: opening tokenizers and texts, and showing the report."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from tokkit.cli import options
from tokkit.cli.output import note, print_json, write_html
from tokkit.cli.paths import Writes
from tokkit.conformance.harness.sides import Origin
from tokkit.conformance.reports.report import Report
from tokkit.corpus.readers.reader import Corpus
from tokkit.support.files import write_files
from tokkit.support.progress import Progress, listening
from tokkit.tokenizer import Tokenizer


def open_source(path: str, backend: str, stored: options.Stored) -> Origin:
    """As `stored.open`, but known differences go to the report, not to a warning."""
    spec, settings = stored.read(path, backend)
    keywords = (
        settings if stored.from_format is None else {"format": stored.from_format, **settings}
    )
    return Origin(Tokenizer.quietly(spec, backend), path, keywords)


@dataclass(frozen=True, kw_only=True)
class Reporting:
    seed: Annotated[int, Option(metavar="N", help="The seed of the probes and samples.")] = 0
    as_json: options.Json = False
    html: options.Html = None
    junit: Annotated[
        Path | None, Option(metavar="PATH", help="Also write JUnit XML."), Writes()
    ] = None

    def run(self, job: Callable[..., Report], corpus: Corpus | None) -> int:
        """Call `job(texts=, seed=, progress=)`, print its report, and return the exit status."""
        with listening(True) as bars:

            def with_totals(event: Progress) -> None:
                if event.total is not None:  # the texts have none, and the reader has its own bar
                    bars(event)

            texts = corpus.texts(bars) if corpus else None
            report = job(texts=texts, seed=self.seed, progress=with_totals)
        if self.html:
            write_html(self.html, report.to_html())
        if self.junit:
            write_files({self.junit: report.to_junit().encode()})
        if self.as_json:
            print_json(report.to_json())
        elif sys.stdout.isatty():
            from rich.console import Console

            from tokkit.conformance.reports.terminal import render

            Console(highlight=False).print(render(report), soft_wrap=True)
        else:
            print(report)
        if report.ok or report.has_failed:
            return int(report.has_failed)
        hint = " `tokkit list` shows the backends." if report.kind == "check" else ""
        note(f"error: {report.verdict}{hint}")
        return 2
