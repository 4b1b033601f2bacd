"""`tokkit check`: one tokenizer on every backend and in every format."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from tokkit.cli import options, reporting
from tokkit.cli.paths import Reads, Writes
from tokkit.conformance.checking import check
from tokkit.corpus.readers.reader import Corpus

_BACKENDS = "Check only this backend, against the reference. Repeat it to compare several."


def command(
    source: options.Source,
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
    from_format: options.From = None,
    load_set: options.LoadSet = None,
    field: options.Field = None,
    encoding: options.Encoding = None,
    whole_file: options.WholeFile = False,
    seed: reporting.Seed = 0,
    as_json: options.Json = False,
    html: options.Html = None,
    junit: reporting.Junit = None,
) -> int:
    """Cross-check a tokenizer on every backend and format, with fixtures, probes and FILEs."""
    corpus = Corpus(files, field=field, encoding=encoding, whole_file=whole_file) if files else None
    tokenizer = reporting.open_source(source, (backends or ["native"])[0], from_format, load_set)
    if backends and len(set(backends)) == 1:
        backends = [*backends, "reference"]
    run = partial(
        check,
        tokenizer,  # type: ignore[arg-type]
        backends=backends or None,
        skip=skip or (),
        strict=strict,
        record=record,
        against=against,
        seed=seed,
    )
    return reporting.run_and_show(run, corpus, as_json=as_json, html=html, junit=junit)
