"""`tokkit extend`: a tokenizer with new pieces for new text."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from tokkit.cli import options
from tokkit.cli.paths import Writes
from tokkit.cli.resizing import Output, Resizing
from tokkit.training.options import MarkedSpaceOptions
from tokkit.vocab import extend


def command(
    source: options.Tokenizer,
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
    *,
    resizing: Resizing,
) -> None:
    """Learn new pieces from new text. Every old id keeps its piece."""
    resize = partial(extend, add=add, script=script or None, character_coverage=character_coverage)
    resizing.run(resize, source, files, output, id_map)
