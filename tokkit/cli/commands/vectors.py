"""`tokkit vectors`: word vectors for a tokenizer's pieces."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from tokkit import stats
from tokkit.cli import options
from tokkit.cli.output import note, print_json, print_table
from tokkit.cli.paths import Reads, Writes
from tokkit.errors import Argument, ConfigError, InputError
from tokkit.support.progress import listening


def _number(help: str) -> Any:
    return Option(metavar="N", help=help)


def command(
    source: options.Tokenizer,
    files: options.OptionalFiles = None,
    load: Annotated[
        Path | None,
        Option(metavar="PATH", help="Open word2vec or GloVe text, in place of training on FILE."),
        Reads(),
    ] = None,
    method: Annotated[
        str | None, Option(metavar="NAME", help="skipgram (default), cbow, fasttext, glove or lsa.")
    ] = None,
    dimensions: Annotated[int | None, _number("The length of each vector. Default: 100.")] = None,
    window: Annotated[
        int | None, _number("Pieces of context on each side. Default: 5, or 10 for glove.")
    ] = None,
    min_count: Annotated[int | None, _number("Leave out rarer pieces. Default: 5.")] = None,
    epochs: Annotated[int | None, _number("Passes to make. Default: 5, or 25 for glove.")] = None,
    seed: Annotated[int | None, _number("The same seed gives the same result. Default: 0.")] = None,
    threads: Annotated[
        int | None, _number("Default: 1. On more, runs differ, except with glove.")
    ] = None,
    near: Annotated[
        list[str] | None, Option(metavar="WORD", help="List its neighbours. Repeat it for more.")
    ] = None,
    similarity: Annotated[
        tuple[str, str] | None, Option(metavar="A B", help="Give the cosine of two words.")
    ] = None,
    analogy: Annotated[
        tuple[str, str, str] | None, Option(metavar="A B C", help="A is to B as C is to what?")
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
    """Train word vectors, or load them; find neighbours and analogies, compare, save or plot."""
    from tokkit.stats.plotting import check_picture_name

    if not (near or similarity or analogy or output or plot):
        raise ConfigError(
            "Say what to do with the vectors: -o OUT, --near WORD, --similarity A B, "
            "--analogy A B C or --plot PATH."
        )
    if bool(files) == bool(load):
        raise ConfigError("Give either FILE, to train on, or --load PATH, for saved vectors.")
    if plot:
        check_picture_name(plot)
    settings = _given(
        method=method and method.lower().replace("-", ""),
        dimensions=dimensions,
        window=window,
        min_count=min_count,
        epochs=epochs,
        seed=seed,
        threads=threads,
    )
    if load:
        whole_file = reading.whole_file or None
        settings |= _given(field=reading.field, encoding=reading.encoding, whole_file=whole_file)
        if unused := next(iter(settings), None):
            raise ConfigError(Argument(unused), " is for training on FILE. Drop it with --load.")
        vectors = stats.load_vectors(load, loading.open(source))
    else:
        corpus, tok = reading.corpus(files or []), loading.open(source)
        with listening(True) as bars:
            vectors = stats.train_vectors(tok, corpus.texts(bars), **settings)
    if output:
        vectors.save(output)
        note("Wrote {}: {:,} vectors of {}.".format(output, *vectors.matrix.shape))

    errors: list[InputError] = []

    def ask(question: Callable[..., Any], *words: str, **keywords: int) -> Any:
        try:
            return question(*words, **keywords)
        except InputError as error:  # one bad word should not cost the whole run
            note(f"error: {error}")
            errors.append(error)
            return None

    neighbours = _given(**{word: ask(vectors.nearest, word, n=count) for word in near or ()})
    answers = _given(
        similarity=similarity and ask(vectors.similarity, *similarity),
        analogy=analogy and ask(vectors.analogy, *analogy, n=count),
    )
    if plot:
        vectors.plot(plot, words=list(neighbours), n=len(neighbours) * (count + 1) or 60)
    if as_json:
        print_json({"pieces": len(vectors.pieces), "nearest": neighbours, **answers})
    else:
        if neighbours:
            rows = ([word, _listed(vectors, found)] for word, found in neighbours.items())
            print_table(["word", "nearest"], rows)
        if similarity and "similarity" in answers:
            print_table(["a", "b", "similarity"], [[*similarity, f"{answers['similarity']:.4f}"]])
        if analogy and "analogy" in answers:
            row = [*analogy, _listed(vectors, answers["analogy"])]
            print_table(["a", "is to b", "as c", "is to"], [row])
    return 2 if errors else 0


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _listed(vectors: "stats.Vectors", found: list[tuple[str, float]]) -> str:
    return ", ".join(f"{vectors.readable(piece)} {cosine:.2f}" for piece, cosine in found)
