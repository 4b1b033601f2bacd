"""Choosing the pieces of a WordPiece vocabulary."""

from tokkit.contracts.algorithm import TrainRequest
from tokkit.training.counting import report_summary
from tokkit.training.layout import Layout
from tokkit.training.merge_task import MergeTask
from tokkit.training.merges import learn_merges
from tokkit.training.word_counts import WordCounts

PREFIX = "##"
MAX_WORD_LENGTH = 100


def learn_wordpieces(request: TrainRequest, words: WordCounts, layout: Layout) -> tuple[str, ...]:
    """The whole vocabulary. The request's options need a `score`."""
    options = request.options
    seen = {char if first else PREFIX + char for char, first, _ in words._places}
    task = MergeTask(
        alphabet=tuple(sorted(seen - layout.reserved, key=lambda s: (len(s), s))),
        reserved=layout.reserved,
        prefix=PREFIX,
        max_length=min(options.max_piece_length or MAX_WORD_LENGTH, MAX_WORD_LENGTH),
        min_frequency=options.min_frequency,
        score=options.score,
    )
    merges = learn_merges(request, words, task, layout.room(len(task.alphabet)))
    vocab = layout.vocab(merges.pieces)
    report_summary(request, words, sum(merges.uses), {})
    return vocab
