"""Runs a merge learner, the kernel's or the reference, and reports each merge."""

from dataclasses import dataclass

from tokkit.contracts.algorithm import Progress, TrainRequest
from tokkit.training.merge_task import Learner, MergeTask
from tokkit.training.word_counts import WordCounts


@dataclass(frozen=True)
class Merges:
    """What was learned."""

    pairs: tuple[tuple[str, str], ...]
    pieces: tuple[str, ...]
    """The alphabet, then what each merge spells."""
    uses: tuple[int, ...]
    """How often each piece stands in the words after the last merge."""


def learn_merges(request: TrainRequest, words: WordCounts, task: MergeTask, most: int) -> Merges:
    """Merge the best pair of symbols `most` times, or until no pair is left."""
    learner = _learner(request, words, task)
    made: list[tuple[str, str]] = []
    while batch := learner.learn(most - len(made)):
        if request.is_watched:
            for number, (left, right, count, score) in enumerate(batch, len(made) + 1):
                step = f"merge {number}: {printable(left)} {printable(right)}  count {count}"
                if task.score == "likelihood":
                    step += f"  score {score:.6g}"
                request.progress(Progress("Merging pairs", number, most, step=step))
        made += [merge[:2] for merge in batch]
    pieces = (*task.alphabet, *[task.join(*pair) for pair in made])
    return Merges(tuple(made), pieces, tuple(learner.uses()))


def _learner(request: TrainRequest, words: WordCounts, task: MergeTask) -> Learner:
    from tokkit.training.merge_reference import ReferenceLearner

    return ReferenceLearner(words, task)


def printable(piece: str) -> str:
    """`piece` on one line of a terminal, with escapes for what would not show."""
    if piece.isprintable():
        return piece
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in piece)
