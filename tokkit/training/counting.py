"""Texts to word counts."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from tokkit import inputs
from tokkit.contracts.algorithm import Progress, Summary, TrainRequest, WordPipeline
from tokkit.engine.encoding import normalize, split
from tokkit.errors import InputError
from tokkit.progress import Listener
from tokkit.stages.aligned import Aligned
from tokkit.training.options import pipeline_of
from tokkit.training.word_counts import WordCounts, check_count

Texts = Iterable[str] | Mapping[str, int]
READING = "Reading texts"


def count_words(request: TrainRequest) -> WordCounts:
    """The words of the request's texts, under its algorithm's `pipeline`. There is at least one."""
    pipeline = pipeline_of(request.algorithm, request.options)
    words = count(request.texts, pipeline, request.threads, request.progress, request.use_kernel)
    if not words:
        raise InputError(
            "The corpus is empty: there is no word to train on. Check that the files hold text, "
            "and that an iterator has not been read already."
        )
    return words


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
    return _count_in_python(texts, pipeline, progress)


def _count_in_python(texts: Texts, pipeline: WordPipeline, progress: Listener) -> WordCounts:
    counts: Counter[str] = Counter()
    read = size = 0
    for row, (text, repeats) in enumerate(_with_repeats(texts)):
        if row % 256 == 0:
            progress(Progress(READING, row))
        if repeats:
            for word in split(
                normalize(Aligned.of(text), pipeline.normalizers), pipeline.splitters
            ):
                counts[word.text] += repeats
            read += repeats
            size += len(text.encode()) * repeats
    return WordCounts(counts, pipeline, texts=read, bytes=size)


def _with_repeats(texts: Texts) -> Iterator[tuple[str, int]]:
    for text in inputs.checked_texts(texts):
        yield text, check_count(text, texts[text]) if isinstance(texts, Mapping) else 1
