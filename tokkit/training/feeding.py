"""What a trainer reads from its request, and what it reports back."""

from collections.abc import Iterator, Mapping
from itertools import repeat

from tokkit.contracts.algorithm import TrainRequest
from tokkit.errors import InputError, UnsupportedError
from tokkit.support.progress import Progress, Summary
from tokkit.training.options import pipeline_of
from tokkit.training.word_counts import WordCounts, with_repeats


def count_words(request: TrainRequest) -> WordCounts:
    """The words of the request's texts, under its algorithm's `pipeline`. There is at least one."""
    pipeline = pipeline_of(request.algorithm, request.options)
    words = WordCounts.from_pipeline(pipeline, request.texts, request)
    if not words:
        raise empty_corpus()
    return words


def each_text(request: TrainRequest) -> Iterator[str]:
    """For a trainer that needs whole texts: each one checked, and as often as it counts."""
    if isinstance(request.texts, WordCounts):
        raise UnsupportedError(
            "This backend trains on texts, not on word counts. Use the native backend."
        )
    has_text = False
    for text, repeats in with_repeats(request.texts, request.progress):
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
