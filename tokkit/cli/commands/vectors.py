"""`tokkit vectors`: word vectors for a tokenizer's pieces."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from tokkit import stats
from tokkit.cli import options
from tokkit.cli.output import note, print_json, print_table
from tokkit.cli.paths import Writes
from tokkit.errors import ConfigError, InputError
from tokkit.support.progress import listening


def command(
    source: options.Tokenizer,
    files: options.Files,
    method: Annotated[str, Option(metavar="NAME", help="skipgram, cbow, fasttext or lsa.")] = (
        "skipgram"
    ),
    dimensions: Annotated[int, Option(metavar="N", help="The length of each vector.")] = 100,
    window: Annotated[int, Option(metavar="N", help="Pieces of context on each side.")] = 5,
    min_count: Annotated[int, Option(metavar="N", help="Leave out rarer pieces.")] = 5,
    epochs: Annotated[int, Option(metavar="N", help="Passes over the text.")] = 5,
    seed: options.Seed = 0,
    threads: Annotated[int, Option(metavar="N", help="On more than one, runs differ.")] = 1,
    near: Annotated[
        list[str] | None, Option(metavar="WORD", help="List its neighbours. Repeat it for more.")
    ] = None,
    count: options.Count = 10,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="OUT", help="Write word2vec text."), Writes()
    ] = None,
    plot: Annotated[
        Path | None,
        Option(metavar="PATH", help="Draw a .png, .svg or .pdf in two dimensions."),
        Writes(),
    ] = None,
    *,
    reading: options.Reading,
    loading: options.Loading,
    as_json: options.Json = False,
) -> int:
    """Train Word2Vec, FastText or LSA vectors; list neighbours, save or plot them."""
    from tokkit.stats.plotting import check_picture_name

    if not (near or output or plot):
        raise ConfigError("Say what to do with the vectors: -o OUT, --near WORD or --plot PATH.")
    corpus = reading.corpus(files)
    if plot:
        check_picture_name(plot)
    tok = loading.open(source)
    name: Any = method.lower().replace("-", "")
    with listening(True) as bars:
        vectors = stats.train_vectors(
            tok,
            corpus.texts(bars),
            method=name,
            dimensions=dimensions,
            window=window,
            min_count=min_count,
            epochs=epochs,
            seed=seed,
            threads=threads,
        )
    if output:
        vectors.save(output)
        note(f"Wrote {output}: {len(vectors.pieces):,} vectors of {dimensions}.")
    neighbours = {}
    for word in near or ():
        try:
            neighbours[word] = vectors.nearest(word, n=count)
        except InputError as error:  # one bad word should not cost the whole run
            note(f"error: {error}")
    if plot:
        vectors.plot(plot, words=list(neighbours), n=len(neighbours) * (count + 1) or 60)
    if as_json:
        print_json({"pieces": len(vectors.pieces), "nearest": neighbours})
    elif neighbours:
        print_table(
            ["word", "nearest"],
            (
                [word, ", ".join(f"{vectors.readable(piece)} {c:.2f}" for piece, c in found)]
                for word, found in neighbours.items()
            ),
        )
    return 2 if len(neighbours) < len(set(near or ())) else 0
