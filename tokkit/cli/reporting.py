"""What `check` and `diff` share: opening tokenizers and texts, and showing the report."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from tokkit.cli import options
from tokkit.cli.output import note, print_json, write_html
from tokkit.cli.paths import Writes, reading_inputs
from tokkit.conformance.harness.sides import Origin
from tokkit.conformance.reports.report import Report
from tokkit.contracts.registry import registry
from tokkit.corpus.readers.reader import Corpus
from tokkit.storage.reading import locate, read_spec
from tokkit.support.files import write_files
from tokkit.support.progress import listening
from tokkit.tokenizer import Tokenizer

Junit = Annotated[
    Path | None, Option("--junit", metavar="PATH", help="Also write JUnit XML."), Writes()
]
Seed = Annotated[int, Option("--seed", metavar="N", help="The seed of the probes and samples.")]


@reading_inputs()
def open_source(path: str, backend: str, format: str | None, load_set: list[str] | None) -> Origin:
    """As `options.open_tokenizer`, but known differences go to the report, not to a warning."""
    registry.get("backend", backend)
    found = locate(path, format)
    settings = options.parse_settings(load_set, found.format.options, flag="--load-set")
    keywords = settings if format is None else {"format": format, **settings}
    return Origin(Tokenizer.quietly(read_spec(found, settings), backend), path, keywords)


def run_and_show(
    run: Callable[..., Report],
    corpus: Corpus | None,
    *,
    as_json: bool,
    html: Path | None,
    junit: Path | None,
) -> int:
    """Call `run(texts=, progress=)`, print its report, and return the exit status."""
    with listening(True) as listener:

        def all_but_texts(event: Any) -> None:
            if event.task != "Texts":  # the reader's own bar knows the total
                listener(event)

        report = run(texts=corpus.texts(listener) if corpus else None, progress=all_but_texts)
    if html:
        write_html(html, report.to_html())
    if junit:
        write_files({junit: report.to_junit().encode()})
    if as_json:
        print_json(report.to_json())
    elif sys.stdout.isatty():
        from rich.console import Console

        from tokkit.conformance.reports.terminal import render

        Console(highlight=False).print(render(report), soft_wrap=True)
    else:
        print(report)
    if report.ok or report.has_failed:
        return int(report.has_failed)
    note(f"error: {report.verdict} `tokkit list` shows the backends.")
    return 2
