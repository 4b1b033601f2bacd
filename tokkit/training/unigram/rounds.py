"""Runs a Unigram learner, the kernel's or the reference, and reports each round."""

from dataclasses import dataclass, replace

from tokkit.contracts.algorithm import TrainContext
from tokkit.errors import InputError
from tokkit.support.kernel import kernel
from tokkit.support.limits import MAX_CORPUS_BYTES, MAX_UNIGRAM_CHARACTERS
from tokkit.support.progress import Progress
from tokkit.training.unigram.task import COSTS_PER_NAT, UnigramLearner, UnigramTask
from tokkit.training.word_counts import WordCounts

_KEPT_PERCENT = {"tokens": 60, "likelihood": 75}
_EXCHANGED_PERCENT = {"tokens": (15, 10, 7, 5), "likelihood": ()}
_PRUNES_AN_EXCHANGE = 3
_TASK = "Pruning pieces"


@dataclass(frozen=True)
class ScoredPieces:
    """What was learned."""

    scores: dict[str, float]
    """Best first and then by code point; with the characters, and given pieces that occur."""
    tokens: int
    """How many of them the words take."""


def learn_pieces(request: TrainContext, words: WordCounts, task: UnigramTask) -> ScoredPieces:
    """Learn `task.size` pieces beside the characters, or as many as the words hold."""
    request.progress(Progress(_TASK, 0))
    learner = _learner(request, words, task)
    sizes = [learner.size()]
    while sizes[-1] > task.size:
        sizes.append(max(task.size, sizes[-1] * _KEPT_PERCENT[task.loss] // 100))
    exchanges = _EXCHANGED_PERCENT[task.loss] if len(sizes) > 1 else ()
    rounds, done = len(sizes) + len(exchanges) * _PRUNES_AN_EXCHANGE, 0
    fixed = len(task.groups)

    def prune(size: int) -> int:
        nonlocal done
        done += 1
        pieces = fixed + learner.size()
        loss, tokens = learner.prune(size)
        step = f"round {done}: {pieces} pieces  loss {loss:.2f}  tokens {tokens}"
        request.progress(Progress(_TASK, done, rounds, step=step))
        return tokens

    for size in sizes[1:]:
        learner.estimate()
        prune(size)
    # Pieces that stood in for each other were dropped together, and some that a longer piece made
    # needless are needed now that it is gone. So take the best back, and prune again.
    for percent in exchanges:
        learner.restore(task.size * percent // 100 + 1)
        learner.estimate()
        extra = learner.size() - task.size
        for left in reversed(range(_PRUNES_AN_EXCHANGE)):
            prune(task.size + extra * left // _PRUNES_AN_EXCHANGE)
    learner.estimate()
    learner.estimate()
    tokens = prune(task.size)
    ordered = sorted(learner.costs().items(), key=lambda item: item[1])
    return ScoredPieces({piece: -cost / COSTS_PER_NAT for piece, cost in ordered}, tokens)


def _learner(request: TrainContext, words: WordCounts, task: UnigramTask) -> UnigramLearner:
    if not request.use_kernel:
        from tokkit.training.unigram.reference import ReferenceLearner

        return ReferenceLearner(words, task)
    # Values above these mean the same, and may not fit the kernel's integers.
    task = replace(
        task,
        max_length=min(task.max_length, MAX_UNIGRAM_CHARACTERS),
        min_frequency=min(task.min_frequency, MAX_CORPUS_BYTES + 1),
    )
    try:
        return kernel.UnigramLearner(words.kernel_table, task, request.threads)
    except OverflowError:
        raise InputError(
            f"The distinct words are over the limit of {MAX_UNIGRAM_CHARACTERS:,} characters for "
            "unigram. Train on a sample of the texts."
        ) from None
