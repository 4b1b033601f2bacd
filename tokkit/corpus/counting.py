"""Word counts of a corpus whose files hold texts, counts made earlier, or both."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from tokkit.contracts.registry import registry
from tokkit.corpus.readers.batches import chunk_of
from tokkit.corpus.readers.lines import COUNTS_MARK
from tokkit.corpus.readers.parts import divide, spans_of
from tokkit.corpus.readers.reader import Corpus
from tokkit.corpus.readers.sources import Source
from tokkit.corpus.workers.pool import Engine
from tokkit.corpus.workers.sharing import Reading, over_parts
from tokkit.engine.native.buffers import Chunk, ChunkedTexts
from tokkit.errors import ConfigError, InputError
from tokkit.support.progress import Listener
from tokkit.training.options import with_recorded_options
from tokkit.training.word_counts import WordCounts, read_pipeline

SMALLEST_PART = 8 << 20
_PARTS_A_CORE = 2


def holds_counts(source: Source) -> bool:
    """Whether `tokkit count` wrote this file, under whatever name."""
    if source.path is None or source.size is None:
        return False
    try:
        with source.path.open("rb") as file:
            return source.suffix == ".counts" or COUNTS_MARK in file.read(len(COUNTS_MARK) + 3)
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror}.") from None


def count_corpus(
    algorithm: str, corpus: Corpus, options: Mapping[str, Any], engine: Engine, progress: Listener
) -> WordCounts:
    """The words that training would find, in the order first seen, whatever the engine."""
    if first := next(filter(holds_counts, corpus.sources), None):
        recorded = read_pipeline(Path(str(first)))
        options = with_recorded_options(registry.get("algorithm", algorithm), options, recorded)
    nothing = WordCounts.from_texts(algorithm, [], **options)  # checks the options first
    if engine.name == "local" and not any(map(holds_counts, corpus.sources)):
        texts = corpus.texts(progress)
        return WordCounts.from_texts(algorithm, texts, threads=engine.threads, **options)
    total: Counter[str] = Counter()
    read = size = added = 0
    for part in _parts(_Count(algorithm, options), corpus, nothing, engine, progress):
        for word, count in part.items():
            total[word] += count
        read, size = read + part.texts, size + part.bytes
        added += part.added_tokens
    return WordCounts(total, nothing.pipeline, texts=read, bytes=size, added_tokens=added)


@dataclass(frozen=True)
class _Count:
    algorithm: str
    options: Mapping[str, Any]

    def __call__(self, chunks: Iterable[Chunk]) -> WordCounts:
        texts = ChunkedTexts(iter(chunks))
        return WordCounts.from_texts(self.algorithm, texts, threads=1, **self.options)

    def read(self, reading: Reading) -> Iterator[WordCounts]:
        chunks = map(chunk_of, reading.part.batches(reading.notes, reading.progress))
        if reading.is_by_worker:
            yield self(chunks)
        else:
            yield from reading.mapper.map(self, chunks)


def _parts(
    job: _Count, corpus: Corpus, like: WordCounts, engine: Engine, progress: Listener
) -> Iterator[WordCounts]:
    with engine.start() as workers:
        for are_counts, sources in groupby(corpus.sources, holds_counts):
            if are_counts:
                yield from (_load(source, like) for source in sources)
            elif engine.name == "local":
                batches = corpus.part(sources).batches(progress)
                yield from workers.map(job, map(chunk_of, batches))
            else:
                # Few and large parts, so that workers do most of the adding up.
                spans = spans_of(corpus.part(sources))
                size = sum(span.size or 0 for span in spans) // (_PARTS_A_CORE * workers.cores())
                size = max(size, SMALLEST_PART)
                parts = divide(corpus, spans, size)
                yield from over_parts(job.read, parts, size, workers, progress)


def _load(source: Source, like: WordCounts) -> WordCounts:
    counts = WordCounts.load(str(source))
    try:
        counts.require_pipeline(like.pipeline)
    except ConfigError as error:
        raise ConfigError(f"{source}: {error}") from None
    return counts
