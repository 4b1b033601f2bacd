"""`tokkit check`: one tokenizer on every backend and in every format."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from tokkit.cli import options
from tokkit.cli.paths import Reads, Writes
from tokkit.cli.reporting import Reporting, open_source
from tokkit.conformance.checking import check

_BACKENDS = "Check only this backend, against the reference. Repeat it to compare several."


def command(
    source: options.Tokenizer,
    files: options.OptionalFiles = None,
    backends: Annotated[
        list[str] | None, Option("--backend", metavar="NAME", help=_BACKENDS)
    ] = None,
    strict: Annotated[bool, Option("--strict", help="Fail on known differences too.")] = False,
    skip: Annotated[
        list[str] | None, Option("--skip", metavar="CHECK", help="Leave out a check. Repeat it.")
    ] = None,
    record: Annotated[
        Path | None,
        Option("--record", metavar="FILE", help="Store the ids as a golden file."),
        Writes(),
    ] = None,
    against: Annotated[
        Path | None,
        Option("--against", metavar="FILE", help="Verify the ids of a golden file."),
        Reads(),
    ] = None,
    *,
    stored: options.Stored,
    reading: options.Reading,
    reporting: Reporting,
) -> int:
    """Cross-check a tokenizer on every backend and format, with fixtures, probes and FILEs."""
    corpus = reading.corpus(files) if files else None
    tokenizer = open_source(source, (backends or ["native"])[0], stored)
    if backends and len(set(backends)) == 1:
        backends = [*backends, "reference"]
    run = partial(
        check,
        tokenizer,
        backends=backends or None,
        skip=skip or (),
        strict=strict,
        record=record,
        against=against,
    )
    return reporting.run(run, corpus)
