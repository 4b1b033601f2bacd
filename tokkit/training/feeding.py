"""Texts to word counts."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import repeat

from tokkit.contracts.algorithm import TrainRequest, WordPipeline
from tokkit.engine.encoding import normalize, split
from tokkit.errors import InputError, UnsupportedError
from tokkit.stages.aligned import Aligned
from tokkit.support import arguments
from tokkit.support.kernel import load_kernel
from tokkit.support.progress import Listener, Progress, Summary
from tokkit.training.options import pipeline_of
from tokkit.training.word_counts import WordCounts, check_count, check_total, is_byte_level

Texts = Iterable[str] | Mapping[str, int]
READING = "Reading texts"


def count_words(request: TrainRequest) -> WordCounts:
    """The words of the request's texts, under its algorithm's `pipeline`. There is at least one."""
    pipeline = pipeline_of(request.algorithm, request.options)
    words = count(request.texts, pipeline, request.threads, request.progress, request.use_kernel)
    if not words:
        raise empty_corpus()
    if request.use_kernel:
        words._table  # noqa: B018 (counts from a file move into the kernel here)
    return words


def each_text(request: TrainRequest) -> Iterator[str]:
    """For a trainer that needs whole texts: each one checked, and as often as it counts."""
    if isinstance(request.texts, WordCounts):
        raise UnsupportedError(
            "This backend trains on texts, not on word counts. Use the native backend."
        )
    has_text = False
    for row, (text, repeats) in enumerate(_with_repeats(request.texts)):
        if row % 256 == 0:
            request.progress(Progress(READING, row))
        has_text |= bool(text and repeats)
        yield from repeat(text, repeats)
    if not has_text:
        raise empty_corpus()


def empty_corpus() -> InputError:
    """The error for texts that hold no word."""
    return InputError(
        "The corpus is empty: there is no word to train on. Check that the files hold text, "
        "and that an iterator has not been read already."
    )


def report_summary(
    request: TrainRequest, words: WordCounts, tokens: int, left_out: Mapping[str, int]
) -> None:
    """End a run: the words take `tokens` tokens, and the alphabet lacks `left_out`."""
    summary = Summary(texts=words.texts, bytes=words.bytes, tokens=tokens, left_out=left_out)
    request.progress(Progress("Done", 1, 1, summary=summary))


def count(
    texts: Texts, pipeline: WordPipeline, threads: int, progress: Listener, use_kernel: bool
) -> WordCounts:
    if isinstance(texts, WordCounts):
        texts.require_pipeline(pipeline)
        return texts
    if isinstance(texts, Mapping):
        check_total(sum(len(text.encode()) * repeats for text, repeats in _with_repeats(texts)))
    if use_kernel:
        return _count_in_kernel(texts, pipeline, threads, progress)
    return _count_in_python(texts, pipeline, progress)


def _count_in_python(texts: Texts, pipeline: WordPipeline, progress: Listener) -> WordCounts:
    counts: Counter[str] = Counter()
    read = size = 0
    for row, (text, repeats) in enumerate(_with_repeats(texts)):
        if row % 256 == 0:
            progress(Progress(READING, row))
        if repeats:
            normalized = normalize(Aligned.of(text), pipeline.normalizers)
            for word in split(normalized, pipeline.splitters):
                counts[word.text] += repeats
            read += repeats
            size += len(text.encode()) * repeats
    return WordCounts._of(pipeline, read, size, _counts=dict(counts))


def _count_in_kernel(
    texts: Texts, pipeline: WordPipeline, threads: int, progress: Listener
) -> WordCounts:
    from tokkit.engine.native.pipeline import compile_pipeline

    kernel = load_kernel()
    byte_level = is_byte_level(pipeline)
    splitters = pipeline.splitters[:-1] if byte_level else pipeline.splitters
    counter = kernel.WordCounter(
        compile_pipeline(pipeline.normalizers, splitters), byte_level, threads
    )
    read_next = partial(kernel.take_texts, iter(texts), counter.appetite())
    row = read = size = 0
    batch = read_next()
    while batch:
        repeats = [int(texts[text]) for text in batch] if isinstance(texts, Mapping) else []
        try:
            batch_size, following = counter.add(batch, repeats, read_next)
        except (TypeError, ValueError):
            for at, text in enumerate(batch, row):
                arguments.check_text(text, at)
            raise
        row += len(batch)
        read += sum(repeats) if repeats else len(batch)
        size += batch_size
        batch = following
        progress(Progress(READING, row))
    return WordCounts._of(pipeline, read, size, _table=counter.take())


def _with_repeats(texts: Texts) -> Iterator[tuple[str, int]]:
    counts = texts if isinstance(texts, Mapping) else None
    for text in arguments.checked_texts(texts):
        yield text, 1 if counts is None else check_count(text, counts[text])
