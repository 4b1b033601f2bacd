"""What each kind of model does with one word, step by step."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from tokkit.engine.sampling.paths import Paths
from tokkit.stages.base import Match, Model, Word
from tokkit.stages.sentencepiece.models import ScoredBpe
from tokkit.stages.unigram import Unigram
from tokkit.stages.wordpiece import WordPiece

Show = Callable[[str], str]

_MAX_SHOWN_SYMBOLS = 40
_MAX_SHOWN_MISSES = 4


@dataclass(frozen=True)
class Step:
    """A line of an explanation: some pieces, and what is to be said of them."""

    pieces: tuple[str, ...]
    """The pieces as they are printed."""
    note: str
    """What happened, such as a merge."""
    log_probability: float | None = None
    """For Unigram, the score of this path."""


def model_steps(model: Model, word: Word, paths: int, show: Show) -> list[Step]:
    """The steps, with each piece as `show` writes it."""
    if isinstance(model, Unigram):
        return _best_paths(model, word, paths, show)
    if isinstance(model, WordPiece):
        return _longest_matches(model, word, show)
    return _merges(model, word, show)


def _merges(model: Model, word: Word, show: Show) -> list[Step]:
    steps: list[Step] = []

    def spell(symbol: Match) -> str:
        token, start, end = symbol
        return show(word.text[start:end] if token < 0 else model.vocab[token] or "")

    def record(rank: float, left: Match, right: Match, symbols: Collection[Match]) -> None:
        order = f"score {-rank:g}" if isinstance(model, ScoredBpe) else f"rank {rank}"
        shown = symbols if len(symbols) <= _MAX_SHOWN_SYMBOLS else (left, right)
        note = f"merge {spell(left)} + {spell(right)} ({order})"
        steps.append(Step(tuple(map(spell, shown)), note))

    model.tokenize(replace(word, on_merge=record))
    return steps


def _longest_matches(model: WordPiece, word: Word, show: Show) -> list[Step]:
    text = word.text
    if len(text) > model.max_word_length:
        return [Step((), f"over {model.max_word_length} characters, so the word is unknown")]
    steps: list[Step] = []
    start = 0
    while start < len(text):
        prefix = model.prefix if start else ""
        misses = []
        for end in range(len(text), start, -1):
            piece = prefix + text[start:end]
            if model.visible_id(piece, word) is not None:
                break
            misses.append(show(piece))
        else:
            return [*steps, Step((), f"nothing matches {misses[0]}, so the word is unknown")]
        if len(misses) > _MAX_SHOWN_MISSES:
            misses[1:-1] = ["…"]
        tried = f", after trying {', '.join(misses)}" if misses else ""
        steps.append(Step((show(piece),), f"longest match{tried}"))
        start = end
    return steps


def _best_paths(model: Unigram, word: Word, count: int, show: Show) -> list[Step]:
    # From each place to the end: the score of the best path, and that of all paths together.
    best, total = {len(word.text): 0.0}, {len(word.text): 0.0}
    for start in reversed(range(len(word.text))):
        edges = list(model.edges(word, start))
        best[start] = max(score + best[end] for _, end, score in edges)
        total[start] = _log_sum([score + total[end] for _, end, score in edges])

    steps = []
    chosen = [token for token, _, _ in model.tokenize(word)]
    for loss, ids in Paths(model, word.hidden).best([word.text], count, chosen):
        score = best[0] - loss
        share = f"{math.exp(score - total[0]):.1%} of {_probability(total[0])} over all paths"
        pieces = tuple(show(model.vocab[token] or "") for token in ids)
        steps.append(Step(pieces, f"probability {_probability(score)}, {share}", score))
    return steps


def _log_sum(logs: list[float]) -> float:
    most = max(logs)
    return most + math.log(sum(math.exp(value - most) for value in logs))


def _probability(log: float) -> str:
    return f"{math.exp(log):.3g}" if abs(log) < 700 else f"exp({log:.6g})"
