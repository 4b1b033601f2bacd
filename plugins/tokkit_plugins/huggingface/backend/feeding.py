"""Runs one of tokenizers' trainers on a stream of texts."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from itertools import islice
from queue import Full, Queue
from threading import Event, Thread
from typing import Any

from tokkit import InputError
from tokkit.plugin import Normalizer, Splitter, fork_guard
from tokkit_plugins.huggingface import library
from tokkit_plugins.huggingface.generations import OLD
from tokkit_plugins.huggingface.write.stages import write_normalizers, write_splitters

_BATCH = 256
_PARALLELISM = "TOKENIZERS_PARALLELISM"
_EMPTY_MODEL = {"type": "BPE", "vocab": {}, "merges": []}


def run_trainer(
    model: Any,
    trainer: Any,
    normalizers: Sequence[Normalizer],
    splitters: Sequence[Splitter],
    texts: Iterable[str],
    threads: int,
) -> dict[str, Any]:
    """The trained model's JSON.

    The library works on another thread, so this one reads the texts and can take Ctrl-C.
    """
    import tokenizers

    document = {
        "normalizer": write_normalizers(normalizers, OLD),
        "pre_tokenizer": write_splitters(splitters, OLD),
        "model": _EMPTY_MODEL,
    }
    tokenizer = tokenizers.Tokenizer.from_str(json.dumps(document))
    with fork_guard:  # the library builds its tables on first use, under a lock
        tokenizer.encode("a")
    tokenizer.model = model
    batches: Queue[list[str] | None] = Queue(16)
    abandoned, outcome = Event(), Future[None]()

    def work() -> None:
        try:
            with library.failures_as(InputError, "train on this text"):
                tokenizer.train_from_iterator(_until_end(batches, abandoned), trainer)
            outcome.set_result(None)
        except BaseException as error:
            outcome.set_exception(error)

    def put(batch: list[str] | None) -> None:
        while not outcome.done():
            with suppress(Full):
                return batches.put(batch, timeout=0.1)

    with _parallelism(threads > 1 and library.may_use_threads()):
        worker = Thread(target=work, daemon=True)
        worker.start()
        try:
            stream = iter(texts)
            while batch := list(islice(stream, _BATCH)):
                put(batch)
        except BaseException as error:
            abandoned.set()
            put(None)
            # A thread that still reads when Python exits panics. Ctrl-C does not wait for long.
            worker.join(None if isinstance(error, Exception) else 0.5)
            raise
        put(None)
        outcome.result()
    trained: dict[str, Any] = json.loads(tokenizer.to_str())["model"]
    return trained


def _until_end(batches: "Queue[list[str] | None]", abandoned: Event) -> Iterator[list[str]]:
    while (batch := batches.get()) is not None:
        if not abandoned.is_set():
            yield batch


@contextmanager
def _parallelism(is_wanted: bool) -> Iterator[None]:
    """The environment holds the library's only switch."""
    before = os.environ.get(_PARALLELISM)
    if not is_wanted:
        os.environ[_PARALLELISM] = "false"
    try:
        yield
    finally:
        if before is None:
            os.environ.pop(_PARALLELISM, None)
        else:
            os.environ[_PARALLELISM] = before
