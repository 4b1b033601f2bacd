"""`tokkit compare`: how well each tokenizer fits each file."""

from typing import Annotated

from typer import Argument, Option

from tokkit.cli import options
from tokkit.cli.output import print_json, print_table, say, write_html
from tokkit.cli.paths import Reads, text_files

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
    *,
    loading: options.Loading,
    reading: options.Reading,
    as_json: options.Json = False,
    html: options.Html = None,
) -> None:
    """Measure compression, losses and speed of tokenizers on texts."""
    from tokkit.vocab.study.comparison import compare

    corpus = reading.corpus(files)
    tokenizers = {source: loading.open(source) for source in sources}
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
        say(line)
