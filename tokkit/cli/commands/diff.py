"""`tokkit diff`: how two tokenizers differ, and why."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tokkit.cli import options
from tokkit.cli.paths import Reads
from tokkit.cli.reporting import Reporting, open_source
from tokkit.conformance.diffing import diff
from tokkit.contracts.registry import registry
from tokkit.records import field_types
from tokkit.storage.reading import locate

_NAME, _FORMAT, _SETTING = (partial(Option, metavar=m) for m in ("NAME", "FORMAT", "OPTION=VALUE"))


def command(
    a: Annotated[str, Argument(metavar="A", help=options.TOKENIZER_HELP), Reads()],
    b: Annotated[str, Argument(metavar="B", help=options.TOKENIZER_HELP), Reads()],
    files: options.OptionalFiles = None,
    backend: options.Backend = "native",
    backend_a: Annotated[str | None, _NAME(help="The backend of A alone.")] = None,
    backend_b: Annotated[str | None, _NAME(help="The backend of B alone.")] = None,
    from_format: options.From = None,
    from_a: Annotated[str | None, _FORMAT(help="The format of A.")] = None,
    from_b: Annotated[str | None, _FORMAT(help="The format of B.")] = None,
    load_set: options.LoadSet = None,
    load_set_a: Annotated[list[str] | None, _SETTING(help="A setting for A alone.")] = None,
    load_set_b: Annotated[list[str] | None, _SETTING(help="A setting for B alone.")] = None,
    *,
    reading: options.Reading,
    reporting: Reporting,
) -> int:
    """Say how two tokenizers differ: the first stage, the smallest input, and how often."""
    corpus = reading.corpus(files) if files else None
    shared = _for_each(
        [not registry.formats_for(Path(path).name) and Path(path).is_file() for path in (a, b)]
    )
    formats = [
        own or (from_format if is_for else None)
        for own, is_for in zip((from_a, from_b), shared, strict=True)
    ]
    settings = [list(load_set_a or ()), list(load_set_b or ())]
    for item in load_set or ():
        name = item.partition("=")[0].strip().replace("-", "_")
        takes = [
            name in field_types(locate(*side).format.options)
            for side in zip((a, b), formats, strict=True)
        ]
        for own, is_for in zip(settings, _for_each(takes), strict=True):
            own.extend([item] * is_for)
    backends = backend_a or backend, backend_b or backend
    stored = (
        options.Stored(from_format=f, load_set=s) for f, s in zip(formats, settings, strict=True)
    )
    sources = map(open_source, (a, b), backends, stored)
    run = partial(diff, *sources)
    return reporting.run(run, corpus)


def _for_each(needs: list[bool]) -> list[bool]:
    """A shared option goes to the sides that need it, or else to both."""
    return needs if any(needs) else [True, True]
