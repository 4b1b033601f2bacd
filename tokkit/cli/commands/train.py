"""`tokkit train`: text to a tokenizer file."""

import dataclasses
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import tokkit
from tokkit.cli import options
from tokkit.cli.finishing import Finishing
from tokkit.cli.mixing import MixFile, ParallelFile, files_or_mix
from tokkit.cli.output import note, print_json, say
from tokkit.cli.paths import Arguments, Writes, main_file
from tokkit.cli.source_code import line_break_advice, read_by_line
from tokkit.cli.trained_output import check_trained_output, finished, save_trained
from tokkit.contracts.format import Written
from tokkit.contracts.registry import registry
from tokkit.corpus.counting import count_corpus, holds_counts
from tokkit.corpus.mix_file import corpora_of, read_mix
from tokkit.corpus.workers.pool import Engine
from tokkit.errors import ConfigError
from tokkit.records import field_types
from tokkit.storage.writing import destination
from tokkit.support.progress import Progress, Summary, listening
from tokkit.support.terminal import printable
from tokkit.training.added_tokens import with_special_named
from tokkit.training.mix import Mix, require_whole


def _trained_files(output: str, arguments: Arguments) -> list[Path]:
    if arguments["sweep"] is None:
        return main_file(output, arguments)
    from tokkit.cli.sweep import sized_outputs

    paths = sized_outputs(output, arguments["sweep"]).values()
    return [file for path in paths for file in main_file(path, arguments)]


def command(
    algorithm: options.Algorithm,
    files: options.OptionalFiles = None,
    mix: MixFile = None,
    parallel: ParallelFile = None,
    output: Annotated[
        str | None,
        Option(
            "--output", "-o", metavar="OUT", help="The file or, with --format, folder to write."
        ),
        Writes(_trained_files),
    ] = None,
    vocab_size: Annotated[
        int | None, Option(metavar="N", help="Ids in all, with special and byte tokens.")
    ] = None,
    special_tokens: Annotated[
        list[str] | None,
        Option("--special-token", metavar="TOKEN", help="A special token. Repeat it for more."),
    ] = None,
    whole: options.WholeTokens = None,
    allowed: options.AllowedSpecial = None,
    settings: options.Set = None,
    trace: Annotated[bool, Option("--trace", help="Print each merge or round.")] = False,
    sweep: Annotated[
        str | None,
        Option(metavar="N,N...", help="Train at each size, and draw compression against size."),
    ] = None,
    backend: options.Backend = "native",
    format: options.Format = None,
    *,
    finishing: Finishing,
    reading: options.Reading,
    threads: options.Threads = None,
    engine: options.Engine = "local",
    ray_address: options.RayAddress = None,
    as_json: options.Json = False,
    html: options.Html = None,
) -> None:
    """Train a tokenizer on texts, a mix or files of word counts, and save it."""
    chosen: dict[str, Any] = options.training_options(algorithm, settings, whole, allowed)
    chosen = with_special_named(registry.get("algorithm", algorithm), chosen, special_tokens or ())
    bars_wanted, threads = chosen.pop("progress", not trace), chosen.pop("threads", threads)
    workers = Engine(name=engine, ray_address=ray_address, threads=threads)
    corpus = files_or_mix(files, mix, reading, engine=engine)
    if parallel:
        chosen["parallel"] = _parallel_texts(parallel, algorithm, chosen)
    keywords: dict[str, Any] = chosen | {"backend": backend, "special_tokens": special_tokens or ()}
    finish = finishing.settings()
    if sweep is not None:
        from tokkit.cli.sweep import run_sweep

        if vocab_size is not None or trace or engine != "local":
            raise ConfigError("--sweep does not go with --vocab-size, --trace or --engine.")
        keywords |= {"threads": threads, "progress": bars_wanted}
        texts: Any = corpus if isinstance(corpus, Mix) else corpus.texts()
        where: dict[str, Any] = {"output": output, "format": format, "html": html}
        return run_sweep(
            algorithm, texts, sweep, keywords, finishing=finish, as_json=as_json, **where
        )
    if output is None:
        raise ConfigError("Name the file to write with -o, such as -o tokenizer.tokkit.")
    if html:
        raise ConfigError("--html draws the curve of --sweep. Give both, or neither.")
    target = destination(output, format)[1]
    check_trained_output(output, format, algorithm, keywords, finishing=finish)
    summaries: list[Summary] = []
    has_steps = False
    with listening(bars_wanted) as bars:

        def listen(event: Progress) -> None:
            nonlocal has_steps
            bars(event)
            if trace and event.step is not None:
                has_steps = True
                (note if as_json else print)(printable(event.step))
            if event.summary:
                summaries.append(event.summary)

        if isinstance(corpus, Mix):
            texts = corpus
        elif engine != "local" or any(map(holds_counts, corpus.sources)):
            texts = count_corpus(algorithm, corpus, chosen, workers, bars)
        else:
            texts = corpus.texts(bars)
        tokenizer = tokkit.train(
            algorithm, texts, vocab_size=vocab_size, threads=threads, progress=listen, **keywords
        )
    if trace and not has_steps:
        note(f"warning: --trace has nothing to show: {algorithm} reported no step on {backend}.")
    tokenizer = finished(tokenizer, finish, output, format)
    written = save_trained(tokenizer, output, format)
    summary = summaries[-1] if summaries else None
    by_line = read_by_line(corpora_of(corpus) if isinstance(corpus, Mix) else [corpus])
    _report(tokenizer, algorithm, str(target), written, summary, by_line, as_json)


def _parallel_texts(path: Path, algorithm: str, chosen: dict[str, Any]) -> dict[str, list[str]]:
    if "parallel" not in field_types(registry.get("algorithm", algorithm).options):
        raise ConfigError(f"{algorithm} takes no parallel text. Use parity_bpe, or drop it.")
    if "parallel" in chosen:
        raise ConfigError("Give either --parallel or --set parallel, not both.")
    require_whole(mix := read_mix(path))
    return {group: list(texts) for group, texts in mix.groups.items()}


def _report(
    tokenizer: tokkit.Tokenizer,
    algorithm: str,
    path: str,
    written: Written,
    summary: Summary | None,
    source_files_by_line: int,
    as_json: bool,
) -> None:
    if as_json:
        facts = {"output": path, "algorithm": algorithm, "vocab_size": tokenizer.vocab_size}
        facts |= {"fingerprint": tokenizer.fingerprint, "load_options": written.load_options}
        facts |= {"source_files_by_line": source_files_by_line}
        print_json(facts | (dataclasses.asdict(summary) if summary else {}))
        return
    if summary:
        print(summary)
    if source_files_by_line:
        say(line_break_advice(source_files_by_line))
    say(f"Wrote {path}: {algorithm}, {tokenizer.vocab_size:,} ids.")
    if written.load_options:
        say(options.how_to_load(written.load_options))
