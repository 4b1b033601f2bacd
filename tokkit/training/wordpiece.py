"""Choosing the pieces of a WordPiece vocabulary."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from tokkit.contracts.algorithm import TrainContext, TrainRequest
from tokkit.support.kernel import kernel
from tokkit.support.progress import Progress
from tokkit.training.feeding import report_summary
from tokkit.training.layout import Layout
from tokkit.training.merges.rounds import learn_merges
from tokkit.training.merges.task import MergeTask
from tokkit.training.word_counts import WordCounts

PREFIX = "##"
MAX_WORD_LENGTH = 100

SURPLUS = 0.5
"""How many more pieces are learned than there is room for."""
_LEAST_SURPLUS_COUNT = 3
"""A rarer piece says more about this text than about the next, so it displaces no other."""
_ROUNDS = 3


def learn_wordpieces(request: TrainRequest, words: WordCounts, layout: Layout) -> tuple[str, ...]:
    """The whole vocabulary. The score is "frequency", unless the options have a `score`.

    Many merges only pave the way to longer ones, and the longest-match rule then hardly uses
    them. So by frequency, too many pieces are learned and the least useful dropped.
    """
    options = request.options
    score: Any = getattr(options, "score", "frequency")
    seen = {char if first else PREFIX + char for char, first, _ in words.places}
    task = MergeTask(
        alphabet=tuple(sorted(seen - layout.reserved, key=lambda s: (len(s), s))),
        reserved=layout.reserved,
        prefix=PREFIX,
        max_length=min(options.max_piece_length or MAX_WORD_LENGTH, MAX_WORD_LENGTH),
        min_frequency=options.min_frequency,
        score=score,
    )
    room = layout.room(len(task.alphabet))
    surplus = int(room * SURPLUS) if score == "frequency" else 0
    merges = learn_merges(request, words, task, room + surplus)
    size = len(task.alphabet) + room
    surplus = sum(count >= _LEAST_SURPLUS_COUNT for count in merges.counts[room:])
    pieces = drop_wordpieces(
        request, words, merges.pieces[: size + surplus], len(task.alphabet), size
    )
    vocab = layout.vocab(pieces)
    if request.is_watched:
        report_summary(request, words, _losses(request, words, pieces)[1], {})
    return vocab


def drop_wordpieces(
    request: TrainContext, words: WordCounts, pieces: tuple[str, ...], fixed: int, size: int
) -> tuple[str, ...]:
    """The `size` most useful pieces, in their order. The first `fixed` always stay.

    Dropping a piece makes its stand-ins more useful, so it is done in rounds.
    """
    for done in range(1, _ROUNDS + 1):
        excess = len(pieces) - size
        if excess <= 0:
            break
        lost, tokens = _losses(request, words, pieces)
        # Among equals, the piece learned last goes first.
        by_loss = sorted(range(len(pieces) - 1, fixed - 1, -1), key=lost.__getitem__)
        dropped = set(by_loss[: excess if done == _ROUNDS else (excess + 1) // 2])
        step = f"round {done}: {len(pieces)} pieces give {tokens} tokens; drop {len(dropped)}"
        request.progress(Progress("Dropping pieces", done, _ROUNDS, step=step))
        pieces = tuple([piece for i, piece in enumerate(pieces) if i not in dropped])
    return pieces


def _losses(
    request: TrainContext, words: WordCounts, pieces: Sequence[str]
) -> tuple[list[int], int]:
    if not request.use_kernel:
        return reference_losses(words, pieces)
    return kernel.wordpiece_losses(
        words.kernel_table, pieces, PREFIX, MAX_WORD_LENGTH, request.threads
    )


def reference_losses(words: Mapping[str, int], pieces: Sequence[str]) -> tuple[list[int], int]:
    """The tokens that the words would gain if each piece alone were dropped, and their tokens now.

    Without a piece, the next longest match stands in, and the rest of the word is cut anew.
    """
    known = set(pieces)
    lost: Counter[str] = Counter()
    tokens = 0
    for word, count in words.items():
        if len(word) > MAX_WORD_LENGTH:
            tokens += count
            continue
        # For each start: the end of every match, shortest first, and the tokens from there on.
        ends: dict[int, list[int]] = {}
        needed = {len(word): 0}
        for start in reversed(range(len(word))):
            longer = range(start + 2, len(word) + 1)
            ends[start] = [start + 1, *(end for end in longer if _piece(word, start, end) in known)]
            needed[start] = 1 + needed[ends[start][-1]]
        tokens += needed[0] * count
        start = 0
        while start < len(word):
            *shorter, end = ends[start]
            if shorter:
                lost[_piece(word, start, end)] += (needed[shorter[-1]] - needed[end]) * count
            start = end
    return [lost[piece] for piece in pieces], tokens


def _piece(word: str, start: int, end: int) -> str:
    return (PREFIX if start else "") + word[start:end]
