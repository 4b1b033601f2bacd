"""`tokkit compare`: how well each tokenizer fits each file."""

from typing import Annotated

from typer import Argument, Option

from tokkit.cli import options
from tokkit.cli.output import print_json, print_table, write_html
from tokkit.cli.paths import Reads, text_files
from tokkit.corpus.readers.reader import Corpus
from tokkit.support.terminal import printable

TAKE_SEVERAL = ("--text",)


def command(
    sources: Annotated[
        list[str], Argument(metavar="TOKENIZER", help="The tokenizers to compare."), Reads()
    ],
    files: Annotated[
        list[str],
        Option("--text", metavar="FILE...", help="The files to measure on, a row each."),
        Reads(text_files),
    ],
    lm: Annotated[
        bool, Option("--lm", help="Add a language model's bits per byte on held-out texts.")
    ] = False,
    backend: options.Backend = "native",
    from_format: options.From = None,
    load_set: options.LoadSet = None,
    field: options.Field = None,
    encoding: options.Encoding = None,
    whole_file: options.WholeFile = False,
    as_json: options.Json = False,
    html: options.Html = None,
) -> None:
    """Measure compression, losses and speed of tokenizers on texts."""
    from tokkit.vocab.study.comparison import compare

    corpus = Corpus(files, field=field, encoding=encoding, whole_file=whole_file)
    tokenizers = {
        s: options.open_tokenizer(s, backend=backend, from_format=from_format, load_set=load_set)
        for s in sources
    }
    texts = {name: corpus.found_by(name).texts() for name in files}
    comparison = compare(tokenizers, texts, lm=lm, progress=True)
    if html:
        write_html(html, comparison.to_html())
    if as_json:
        print_json(comparison.to_json())
        return
    columns = comparison.columns
    print_table(
        ["text", "tokenizer", "ids", *(column.title for column in columns)],
        (
            [row.text, row.tokenizer, f"{row.vocab_size:,}", *(c.show(row) for c in columns)]
            for row in comparison.rows
        ),
    )
    for line in comparison.notes:
        print(printable(line))
