"""`tokkit lm`: count an n-gram language model, and use it."""

import math
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from tokkit import stats
from tokkit.cli import options
from tokkit.cli.output import print_json, print_table, say
from tokkit.cli.paths import Reads, Writes, text_files
from tokkit.engine.readable import Readable
from tokkit.errors import ConfigError
from tokkit.stats.ngram_settings import require_backoff
from tokkit.support.progress import listening
from tokkit.tokenizer import Tokenizer

TAKE_SEVERAL = ("--test",)
_SMOOTHINGS = "mle, add_one, add_k, katz, interpolated, kneser_ney or modified_kneser_ney."


def command(
    source: options.Tokenizer,
    files: options.Files,
    order: Annotated[int, Option(metavar="N", help="The length of the n-grams.")] = 3,
    smoothing: Annotated[str, Option(metavar="NAME", help=_SMOOTHINGS)] = "modified_kneser_ney",
    k: Annotated[float | None, Option("--k", metavar="K", help="For add_k. Default: 0.1.")] = None,
    weights: Annotated[
        str | None, Option(metavar="W,W...", help="For interpolated, the unigram's first.")
    ] = None,
    discount: Annotated[float | None, Option(metavar="D", help="For kneser_ney.")] = None,
    test: Annotated[
        list[str] | None,
        Option(metavar="FILE...", help="Report perplexity on these files."),
        Reads(text_files),
    ] = None,
    score: Annotated[
        list[str] | None, Option(metavar="TEXT", help="Report this sentence's probability.")
    ] = None,
    begun: Annotated[
        str | None, Option("--next", metavar="TEXT", help="List the likeliest next pieces.")
    ] = None,
    count: options.Count = 10,
    generate: Annotated[int, Option(metavar="N", min=0, help="Draw N texts.")] = 0,
    prompt: Annotated[str, Option(metavar="TEXT", help="What each drawn text begins with.")] = "",
    max_tokens: Annotated[int, Option(metavar="N", min=1, help="The most to draw for one.")] = 100,
    seed: options.Seed = 0,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="OUT", help="Write an ARPA file."), Writes()
    ] = None,
    *,
    reading: options.Reading,
    loading: options.Loading,
    as_json: options.Json = False,
) -> None:
    """Train an n-gram language model; score, predict, generate, or save it."""
    if prompt and not generate:
        raise ConfigError("--prompt begins the texts of --generate N. Give both, or neither.")
    corpus = reading.corpus([*files, *(test or ())])
    tok = loading.open(source)
    name: Any = smoothing.lower().replace("-", "_")
    model = stats.NgramModel(
        tok, order=order, smoothing=name, k=k, weights=_numbers(weights), discount=discount
    )
    if output:
        require_backoff(name)  # before the counting, which may be long
    with listening(True) as bars:
        model.fit(corpus.found_by(files).texts(bars))
    if output:
        model.save_arpa(output)

    result: dict[str, Any] = {"smoothing": name, "ngrams": model.counts}
    if test:
        result["test"] = _measures(model.evaluate(corpus.found_by(test).texts()))
    if score:
        result["scores"] = [{"text": t, **_measures(model.evaluate([t]))} for t in score]
    if begun is not None:
        result["next"] = model.next_tokens(begun, n=count)
    if generate:
        result["generated"] = [
            model.generate(prompt=prompt, seed=seed + i, max_tokens=max_tokens)
            for i in range(generate)
        ]
    if as_json:
        print_json(result)
    else:
        _print(result, tok, output)


def _numbers(given: str | None) -> list[float] | None:
    try:
        return None if given is None else list(map(float, given.split(",")))
    except ValueError:
        raise ConfigError(f"--weights takes numbers such as 0.2,0.3,0.5, not {given!r}.") from None


def _measures(evaluation: "stats.Evaluation") -> dict[str, Any]:
    """JSON has no infinity, so a measure that is infinite is None."""
    measures = {
        "log10_probability": evaluation.log_probability / math.log(10),
        "perplexity": evaluation.perplexity,
        "bits_per_byte": evaluation.bits_per_byte,
    }
    finite = {name: value if math.isfinite(value) else None for name, value in measures.items()}
    return {"tokens": evaluation.tokens, **finite, "zero_ngram": evaluation.zero_ngram}


def _describe(measures: dict[str, Any], readable: Readable) -> str:
    if ngram := measures["zero_ngram"]:
        unseen = " ".join(map(readable, ngram))
        return f"probability 0 and infinite perplexity, since '{unseen}' was never seen"
    return (
        "perplexity {perplexity:.2f}, {bits_per_byte:.4f} bits per byte, log10 probability "
        "{log10_probability:.4f} over {tokens:,} tokens"
    ).format(**measures)


def _print(result: dict[str, Any], tok: Tokenizer, output: Path | None) -> None:
    readable = Readable(tok.spec)
    sizes = ", ".join(f"{size:,} {n}-grams" for n, size in enumerate(result["ngrams"], start=1))
    lines = [f"{result['smoothing']}: {sizes}.", *([f"Wrote {output}."] if output else [])]
    if "test" in result:
        lines.append(f"Test: {_describe(result['test'], readable)}.")
    lines += [
        f"{score['text']}: {_describe(score, readable)}." for score in result.get("scores", ())
    ]
    for line in [*lines, *result.get("generated", ())]:
        say(line)
    if "next" in result:
        rows = ([f"{chance:.4f}", readable(word)] for word, chance in result["next"])
        print_table(["probability", "next"], rows)
