"""`tokkit train`: text to a tokenizer file."""

from typing import Annotated

from typer import Argument, Option

import tokkit
from tokkit.cli import options
from tokkit.corpus import read_texts
from tokkit.saving import destination


def command(
    algorithm: Annotated[str, Argument(metavar="ALGORITHM", help="Such as bpe or unigram.")],
    files: options.Files,
    output: Annotated[str, Option("--output", "-o", metavar="OUT", help="The file to write.")],
    vocab_size: Annotated[
        int | None, Option(metavar="N", help="Ids in all, with special and byte tokens.")
    ] = None,
    settings: options.Set = None,
    backend: options.Backend = "native",
    format: options.Format = None,
    field: options.Field = None,
    encoding: options.Encoding = None,
    whole_file: options.WholeFile = False,
) -> None:
    """Train a tokenizer and save it."""
    keywords = {"progress": True, **options.training_options(algorithm, settings)}
    destination(output, format)
    texts = read_texts(files, field=field, encoding=encoding, whole_file=whole_file)
    tokenizer = tokkit.train(algorithm, texts, vocab_size=vocab_size, backend=backend, **keywords)
    tokenizer.save(output, format=format)
    print(f"Wrote {output}: {algorithm}, {tokenizer.vocab_size:,} ids.")
