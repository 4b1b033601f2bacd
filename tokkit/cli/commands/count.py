"""`tokkit count`: text to a file of word counts."""

from pathlib import Path
from typing import Annotated

from typer import Option

from tokkit.cli import options
from tokkit.cli.mixing import MixFile, files_or_mix
from tokkit.cli.output import print_json, say
from tokkit.cli.paths import Writes
from tokkit.contracts.registry import registry
from tokkit.corpus.counting import count_corpus
from tokkit.corpus.workers.pool import Engine
from tokkit.errors import ConfigError, InputError
from tokkit.support.progress import listening
from tokkit.training.mix import Mix
from tokkit.training.word_counts import WordCounts


def command(
    algorithm: options.Algorithm,
    files: options.OptionalFiles = None,
    mix: MixFile = None,
    *,
    output: Annotated[
        Path,
        Option("--output", "-o", metavar="OUT", help="The file to write, such as a.counts."),
        Writes(),
    ],
    whole: options.WholeTokens = None,
    allowed: options.AllowedSpecial = None,
    settings: options.Set = None,
    reading: options.Reading,
    threads: options.Threads = None,
    engine: options.Engine = "local",
    ray_address: options.RayAddress = None,
    as_json: options.Json = False,
) -> None:
    """Count the words that training would find. Files of counts among FILE are added."""
    chosen = options.training_options(algorithm, settings, whole, allowed)
    bars_wanted, threads = chosen.pop("progress", True), chosen.pop("threads", threads)
    workers = Engine(name=engine, ray_address=ray_address, threads=threads)
    corpus = files_or_mix(files, mix, reading, engine=engine)
    if mix and registry.get("algorithm", algorithm).uses_groups:
        raise ConfigError(f"Counts lose the groups that {algorithm} needs. Train on the mix.")
    with listening(bars_wanted) as bars:
        if isinstance(corpus, Mix):
            counts = WordCounts.from_texts(
                algorithm, corpus, threads=threads, progress=bars, **chosen
            )
        else:
            counts = count_corpus(algorithm, corpus, chosen, workers, bars)
    if not counts:
        raise InputError("The corpus is empty: there is no word to count.")
    counts.save(output)
    if as_json:
        print_json(
            {
                "output": str(output),
                "texts": counts.texts,
                "bytes": counts.bytes,
                "distinct_words": len(counts),
            }
        )
    else:
        facts = f"{len(counts):,} distinct words from {counts.texts:,} texts"
        say(f"Wrote {output}: {facts}.")
