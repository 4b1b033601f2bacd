"""`tokkit compare`: how well each tokenizer fits each file, or each group of a mix."""

from typing import Annotated, Any

from typer import Argument, Option

from tokkit.cli import options
from tokkit.cli.mixing import MixFile, ParallelFile, files_or_mix
from tokkit.cli.output import print_json, print_table, say, write_html
from tokkit.cli.paths import Reads, text_files
from tokkit.errors import ConfigError
from tokkit.training.mix import Mix

TAKE_SEVERAL = ("--text",)


def command(
    sources: Annotated[
        list[str], Argument(metavar="TOKENIZER", help="The tokenizers to compare."), Reads()
    ],
    files: Annotated[
        list[str] | None,
        Option("--text", metavar="FILE...", help="The files to measure on, a row each."),
        Reads(text_files),
    ] = None,
    mix: MixFile = None,
    parallel: ParallelFile = None,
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
    from tokkit.vocab.study.comparison import SPREAD_COLUMNS, compare

    if sum(map(bool, (files, mix, parallel))) != 1:
        raise ConfigError("Give the texts in one way: --text, --mix or --parallel.")
    corpus = files_or_mix(files, mix or parallel, reading)
    texts: Any = corpus
    if not isinstance(corpus, Mix):
        texts = {name: corpus.found_by(name).texts() for name in files or ()}
    tokenizers = {source: loading.open(source) for source in sources}
    comparison = compare(tokenizers, texts, lm=lm, parallel=bool(parallel), progress=True)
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
    if comparison.spreads:
        print(f"\n{comparison.spread_title}")
        print_table(
            ["tokenizer", "worst", "best", *(column.title for column in SPREAD_COLUMNS)],
            (
                [row.tokenizer, row.worst, row.best, *(c.show(row) for c in SPREAD_COLUMNS)]
                for row in comparison.spreads
            ),
        )
    for line in comparison.notes:
        say(line)
