"""Runs a merge learner, the kernel's or the reference, and reports each merge."""

from dataclasses import dataclass

from tokkit.contracts.algorithm import TrainContext
from tokkit.engine.readable import readable_bytes
from tokkit.errors import ConfigError
from tokkit.stages.byte_pieces import BYTE_ALPHABET, spelled_bytes
from tokkit.support.limits import MAX_TOKENIZER_FILE_BYTES
from tokkit.support.progress import Progress
from tokkit.support.terminal import printable
from tokkit.training.merges.task import MergeLearner, MergeTask
from tokkit.training.word_counts import WordCounts

_MERGES_AT_ONCE = 512
# A file holds each piece twice, mostly in two bytes a character or more.
_MOST_CHARACTERS = MAX_TOKENIZER_FILE_BYTES // 4


@dataclass(frozen=True)
class Merges:
    """What was learned."""

    pairs: tuple[tuple[str, str], ...]
    """The two symbols of each merge, in order."""
    counts: tuple[int, ...]
    """How often each pair stood in the words when it was merged."""
    pieces: tuple[str, ...]
    """The alphabet, then what each merge spells."""
    uses: tuple[int, ...]
    """How often each piece stands in the words after the last merge."""


def learn_merges(request: TrainContext, words: WordCounts, task: MergeTask, most: int) -> Merges:
    """Merge the best pair of symbols `most` times, or until no pair is left."""
    return run_learner(request, _learner(request, words, task, most), task, most)


def run_learner(request: TrainContext, learner: MergeLearner, task: MergeTask, most: int) -> Merges:
    """Take up to `most` merges from any learner."""
    pieces = list(task.alphabet)
    pairs: list[tuple[str, str]] = []
    counts: list[int] = []
    characters = 0
    show = _as_text if set(task.alphabet) == set(BYTE_ALPHABET) else printable
    while batch := learner.learn(min(most - len(pairs), _MERGES_AT_ONCE)):
        for left, right, count, _ in batch:
            pairs.append((pieces[left], pieces[right]))
            pieces.append(task.join(pieces[left], pieces[right]))
            counts.append(count)
        characters += sum(map(len, pieces[-len(batch) :]))
        if characters > _MOST_CHARACTERS:
            raise ConfigError(
                f"The pieces are over the limit of {_MOST_CHARACTERS:,} characters in all: merges "
                "keep growing one very long word. Set max_piece_length, or min_frequency=2."
            )
        if request.is_watched:
            for number, (_, _, count, score) in enumerate(batch, len(pairs) - len(batch) + 1):
                if number <= len(task.earlier):
                    continue
                step = f"merge {number}: {' '.join(map(show, pairs[number - 1]))}  count {count}"
                if task.score == "likelihood":
                    step += f"  score {score:.6g}"
                request.progress(Progress("Merging pairs", number, most, step=step))
    return Merges(tuple(pairs), tuple(counts), tuple(pieces), tuple(learner.uses()))


def _as_text(piece: str) -> str:
    return readable_bytes(spelled_bytes(piece) or b"")


def _learner(request: TrainContext, words: WordCounts, task: MergeTask, most: int) -> MergeLearner:
    if request.use_kernel:
        from tokkit.training.merges.native import NativeLearner

        return NativeLearner(words, task, most)
    from tokkit.training.merges.reference import ReferenceLearner

    return ReferenceLearner(words, task)
