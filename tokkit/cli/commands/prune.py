"""`tokkit prune`: the part of a tokenizer that a corpus needs."""

from pathlib import Path
from typing import Annotated

from typer import Option

from tokkit.cli import options
from tokkit.cli.paths import Writes
from tokkit.cli.resizing import Output, Resizing


def command(
    source: options.Source,
    files: options.Files,
    vocab_size: Annotated[
        int, Option(metavar="N", help="Ids to keep, with special and byte tokens.")
    ],
    output: Output,
    keep: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="A piece, or a text with its characters, to keep. Repeat it."),
    ] = None,
    id_map: Annotated[
        Path | None, Option(metavar="PATH", help="Write each kept id's new id, as JSON."), Writes()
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
    """Keep the pieces that a corpus needs most, and renumber them."""
    from tokkit.corpus.readers.reader import Corpus
    from tokkit.support.progress import listening
    from tokkit.vocab import prune

    corpus = Corpus(files, field=field, encoding=encoding, whole_file=whole_file)
    old = options.open_tokenizer(
        source, backend=backend, from_format=from_format, load_set=load_set
    )
    job = Resizing(old, output, format, id_map)
    with listening(True) as bars:
        texts = corpus.texts(bars)
        result = prune(
            old, texts, vocab_size=vocab_size, keep=keep or (), threads=threads, progress=bars
        )
    job.finish(result, "new_ids", as_json)
