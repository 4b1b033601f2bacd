"""`tokkit prune`: the part of a tokenizer that a corpus needs."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from tokkit.cli import options
from tokkit.cli.paths import Writes
from tokkit.cli.resizing import Output, Resizing
from tokkit.vocab import prune


def command(
    source: options.Tokenizer,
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
    *,
    resizing: Resizing,
) -> None:
    """Keep the pieces that a corpus needs most, and renumber them."""
    resize = partial(prune, vocab_size=vocab_size, keep=keep or ())
    resizing.run(resize, source, files, output, id_map)
