"""What a trainer reads from its request, and what it reports back."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import repeat

from tokkit.contracts.algorithm import TrainRequest
from tokkit.errors import InputError, UnsupportedError
from tokkit.stages.characters import longest_of
from tokkit.support.progress import Progress, Summary, ignore_progress
from tokkit.training.mix import Mix, in_parts
from tokkit.training.options import pipeline_of
from tokkit.training.word_counts import WordCounts, with_repeats

_HELD_CHARACTERS = 1 << 25


def count_words(request: TrainRequest) -> WordCounts:
    """The words of the request's texts, under its algorithm's `pipeline`. There is at least one."""
    if not (words := _words(request)):
        raise empty_corpus()
    return words


def _words(request: TrainRequest) -> WordCounts:
    pipeline = pipeline_of(request.algorithm, request.options)
    return WordCounts.from_pipeline(pipeline, request.texts, request)


def count_groups(request: TrainRequest) -> dict[str, WordCounts]:
    """`count_words` for each group of the request's mix, in one pass. None is empty."""
    if not isinstance(mix := request.texts, Mix):
        raise InputError(f"{request.algorithm.name} trains on a tokkit.corpus.Mix.")
    totals = {group: _Total() for group in mix.groups}
    read = 0
    for group, texts in in_parts(mix, _HELD_CHARACTERS):
        totals[group].add(_words(replace(request, texts=texts, progress=ignore_progress)))
        read += len(texts)
        request.progress(Progress("Reading texts", read))
    return {group: total.words(group) for group, total in totals.items()}


class _Total:
    """A sum of word counts. A lone part stays as it is, in the kernel."""

    def __init__(self) -> None:
        self._first: WordCounts | None = None
        self._rest: Counter[str] = Counter()
        self._texts = self._bytes = self._added = 0

    def add(self, part: WordCounts) -> None:
        if self._first is None:
            self._first = part
        else:
            self._rest.update(dict(part.items()))
            self._texts, self._bytes = self._texts + part.texts, self._bytes + part.bytes
            self._added += part.added_tokens

    def words(self, group: str) -> WordCounts:
        if self._first is None or not (self._first or self._rest):
            raise InputError(f"The mix gave no word of the group {group!r} to train on.")
        if not self._texts:
            return self._first
        rest = WordCounts(
            self._rest,
            self._first.pipeline,
            texts=self._texts,
            bytes=self._bytes,
            added_tokens=self._added,
        )
        return self._first + rest


def each_text(request: TrainRequest) -> Iterator[str]:
    """For a trainer that needs whole texts: each one checked, and as often as it counts.

    A text that holds whole or allowed special tokens comes as the parts between them.
    """
    if isinstance(request.texts, WordCounts):
        raise UnsupportedError(
            "This backend trains on texts, not on word counts. Use the native backend."
        )
    has_text = False
    tokens = longest_of([*request.options.whole_tokens, *request.options.allowed_special])
    for text, repeats in with_repeats(request.texts, request.progress):
        has_text |= bool(text and repeats)
        for part in tokens.split(text):
            yield from repeat(part, repeats)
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
    tokens += words.added_tokens
    summary = Summary(texts=words.texts, bytes=words.bytes, tokens=tokens, left_out=left_out)
    request.progress(Progress("Done", 1, 1, summary=summary))
