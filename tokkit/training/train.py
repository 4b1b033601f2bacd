"""Checks a training request and hands it to a backend."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from tokkit.contracts.algorithm import Algorithm, TrainRequest
from tokkit.contracts.backend import Backend
from tokkit.contracts.registry import registry
from tokkit.errors import ConfigError
from tokkit.support import arguments
from tokkit.support.limits import MAX_VOCAB_SIZE
from tokkit.support.progress import Progress, Summary, listening
from tokkit.tokenizer import Tokenizer
from tokkit.training.added_tokens import with_special_named, with_whole_tokens
from tokkit.training.mix import Mix
from tokkit.training.mix_summary import WatchedMix
from tokkit.training.options import parse_options, pipeline_of, with_recorded_options
from tokkit.training.word_counts import WordCounts


def train(
    algorithm: str,
    texts: Iterable[str] | Mapping[str, int],
    *,
    vocab_size: int | None = None,
    backend: str = "native",
    special_tokens: Iterable[str] = (),
    threads: int | None = None,
    progress: bool | Callable[[Progress], None] = False,
    **options: Any,
) -> Tokenizer:
    """Train a tokenizer on `texts`, which are read once, and run it on the same backend.

    `vocab_size` counts special and byte tokens. Left out, it is 8,000 for the subword
    algorithms, and all that the text holds for `word` and `char`. On a `tokkit.corpus.Mix`, the
    summary that `progress` gets has each group's share and bytes per token.
    """
    trainer: Algorithm = registry.get("algorithm", algorithm)
    engine: Backend = registry.get("backend", backend)
    arguments.require_texts(texts)
    if isinstance(texts, WordCounts):
        options = with_recorded_options(trainer, options, texts.pipeline)
    special_tokens = arguments.token_list(special_tokens, "special_tokens")
    options = with_special_named(trainer, options, special_tokens)
    chosen = parse_options(trainer, options)
    if isinstance(texts, WordCounts):
        texts.require_pipeline(pipeline_of(trainer, chosen))
    request = TrainRequest(
        algorithm=trainer,
        texts=texts,
        vocab_size=None if vocab_size is None else _check_size(vocab_size),
        special_tokens=special_tokens,
        options=chosen,
        given=options,
        threads=arguments.thread_count(threads),
    )
    with listening(progress) as listener:
        request = replace(request, progress=listener)
        if isinstance(texts, Mix) and callable(progress):  # bars show no summary
            return _train_and_measure_groups(request, WatchedMix(texts), engine)
        return _train(request, engine)


def _train_and_measure_groups(request: TrainRequest, mix: WatchedMix, engine: Backend) -> Tokenizer:
    """The trainer's summary waits for the finished tokenizer, which measures each group."""
    reported: Summary | None = None

    def listen(event: Progress) -> None:
        nonlocal reported
        if event.summary:
            reported = event.summary
        else:
            request.progress(event)

    tokenizer = _train(replace(request, texts=mix, progress=listen), engine)
    summary = mix.summary(tokenizer, reported, request.threads)
    request.progress(Progress("Done", 1, 1, summary=summary))
    return tokenizer


def _train(request: TrainRequest, engine: Backend) -> Tokenizer:
    spec = with_whole_tokens(engine.train(request), request)
    options = request.options.to_json(defaults=False)
    settings = {"algorithm": request.algorithm.name, "options": options}
    training = {**settings, **spec.metadata.get("training", {})}
    return Tokenizer(
        replace(spec, metadata={**spec.metadata, "training": training}), backend=engine.name
    )


def _check_size(vocab_size: object) -> int:
    size = arguments.positive_int(vocab_size, "vocab_size")
    if size > MAX_VOCAB_SIZE:
        raise ConfigError(("vocab_size", size), f" is over the limit of {MAX_VOCAB_SIZE:,}.")
    return size
