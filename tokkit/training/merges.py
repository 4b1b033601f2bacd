"""Runs a merge learner, the kernel's or the reference, and reports each merge."""

from dataclasses import dataclass

from tokkit.contracts.algorithm import Progress, TrainRequest
from tokkit.errors import InputError
from tokkit.kernel import load_kernel
from tokkit.stages.byte_pieces import BYTE_ALPHABET
from tokkit.training.alphabet import ANY
from tokkit.training.merge_task import Learner, MergeTask
from tokkit.training.word_counts import WordCounts, is_byte_level

_MOST_SYMBOLS = 1 << 31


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
    learner = _kernel_learner(words, task) if request.use_kernel else _python_learner(words, task)
    pieces = list(task.alphabet)
    pairs: list[tuple[str, str]] = []
    while batch := learner.learn(most - len(pairs)):
        for left, right, count, score in batch:
            pairs.append((pieces[left], pieces[right]))
            pieces.append(task.join(pieces[left], pieces[right]))
            if request.is_watched:
                step = f"merge {len(pairs)}: {printable(' '.join(pairs[-1]))}  count {count}"
                if task.score == "likelihood":
                    step += f"  score {score:.6g}"
                request.progress(Progress("Merging pairs", len(pairs), most, step=step))
    return Merges(tuple(pairs), tuple(pieces), tuple(learner.uses()))


def _python_learner(words: WordCounts, task: MergeTask) -> Learner:
    from tokkit.training.merge_reference import ReferenceLearner

    return ReferenceLearner(words, task)


def _kernel_learner(words: WordCounts, task: MergeTask) -> Learner:
    ids = {symbol: i for i, symbol in enumerate(task.alphabet)}
    if is_byte_level(words.pipeline):
        units = dict(enumerate(BYTE_ALPHABET))
    else:
        units = {ord(char): char for char, _, _ in words._places}
    places = [(first, last) for last in (False, True) for first in (False, True)]
    spellings = [
        (unit, [ids.get(task.spell(char, *place), -1) for place in places])
        for unit, char in units.items()
    ]
    try:
        return load_kernel().MergeLearner(  # type: ignore[no-any-return]
            words._table,
            task,
            [task.groups.get(symbol, ANY) for symbol in task.alphabet],
            spellings,
            ids[task.suffix] if task.separate_suffix else -1,
            min(task.max_length or _MOST_SYMBOLS, _MOST_SYMBOLS),
            min(task.min_frequency, (1 << 64) - 1),
        )
    except ValueError:
        raise InputError(
            f"The distinct words are over the limit of {_MOST_SYMBOLS:,} symbols in all. "
            "Train on a sample of the corpus."
        ) from None


def printable(piece: str) -> str:
    """`piece` on one line of a terminal, with escapes for what would not show."""
    if piece.isprintable():
        return piece
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in piece)
