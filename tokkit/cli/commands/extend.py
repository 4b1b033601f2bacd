"""`tokkit extend`: a tokenizer with new pieces for new text."""

from pathlib import Path
from typing import Annotated

from typer import Option

from tokkit.cli import options
from tokkit.cli.paths import Writes
from tokkit.cli.resizing import Output, Resizing
from tokkit.training.options import MarkedSpaceOptions


def command(
    source: options.Source,
    files: options.Files,
    add: Annotated[int, Option("--add", metavar="N", help="How many pieces to add.")],
    output: Output,
    script: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Keep to this Unicode script, such as Hangul. Repeat it."),
    ] = None,
    character_coverage: Annotated[
        float, Option(metavar="SHARE", help="The share of the characters that must have a piece.")
    ] = MarkedSpaceOptions.character_coverage,
    id_map: Annotated[
        Path | None, Option(metavar="PATH", help="Write each new id's old ids, as JSON."), Writes()
    ] = None,
    format: options.Format = None,
    backend: options.Backend = "native",
    from_format: options.From = None,
    load_set: options.LoadSet = None,
    field: options.Field = None,
    encoding: options.Encoding = None,
    whole_file: options.WholeFile = False,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Learn new pieces from new text. Every old id keeps its piece."""
    from tokkit.corpus.readers.reader import Corpus
    from tokkit.support.progress import listening
    from tokkit.vocab import extend

    corpus = Corpus(files, field=field, encoding=encoding, whole_file=whole_file)
    old = options.open_tokenizer(
        source, backend=backend, from_format=from_format, load_set=load_set
    )
    job = Resizing(old, output, format, id_map)
    with listening(True) as bars:
        result = extend(
            old,
            corpus.texts(bars),
            add=add,
            script=script or None,
            character_coverage=character_coverage,
            threads=threads,
            progress=bars,
        )
    job.finish(result, "old_ids", as_json)
