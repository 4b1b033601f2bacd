"""What each kind of model does with one word, step by step."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from heapq import nlargest

from tokkit.stages.base import Match, Model, TokenPath, Word
from tokkit.stages.sentencepiece.models import ScoredBpe
from tokkit.stages.unigram import Unigram
from tokkit.stages.wordpiece import WordPiece

_MAX_SHOWN_SYMBOLS = 40
_MAX_SHOWN_MISSES = 4


@dataclass(frozen=True)
class Step:
    """A line of an explanation: some pieces, and what is to be said of them."""

    pieces: tuple[str, ...]
    note: str
    log_probability: float | None = None


def model_steps(model: Model, word: Word, paths: int) -> list[Step]:
    if isinstance(model, Unigram):
        return _best_paths(model, word, paths)
    if isinstance(model, WordPiece):
        return _longest_matches(model, word)
    return _merges(model, word)


def _merges(model: Model, word: Word) -> list[Step]:
    steps: list[Step] = []

    def spell(symbol: Match) -> str:
        token, start, end = symbol
        return word.text[start:end] if token < 0 else model.vocab[token] or ""

    def record(rank: float, left: Match, right: Match, symbols: Collection[Match]) -> None:
        order = f"score {-rank:g}" if isinstance(model, ScoredBpe) else f"rank {rank}"
        shown = symbols if len(symbols) <= _MAX_SHOWN_SYMBOLS else (left, right)
        note = f"merge {spell(left)} + {spell(right)} ({order})"
        steps.append(Step(tuple(map(spell, shown)), note))

    model.tokenize(replace(word, on_merge=record))
    return steps


def _longest_matches(model: WordPiece, word: Word) -> list[Step]:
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
            misses.append(piece)
        else:
            return [*steps, Step((), f"nothing matches {misses[0]}, so the word is unknown")]
        if len(misses) > _MAX_SHOWN_MISSES:
            misses[1:-1] = ["…"]
        tried = f", after trying {', '.join(misses)}" if misses else ""
        steps.append(Step((piece,), f"longest match{tried}"))
        start = end
    return steps


def _best_paths(model: Unigram, word: Word, count: int) -> list[Step]:
    # For each place: the ways to arrive as (score, id, start, which way to start), and their sum.
    ways: dict[int, list[tuple[float, int | None, int, int]]] = {0: [(0.0, None, 0, 0)]}
    sums: dict[int, list[float]] = {0: [0.0]}
    for start in range(len(word.text) + 1):
        ways[start] = nlargest(count, ways[start], key=lambda way: way[0])
        total = _log_sum(sums.pop(start))
        for token, end, score in model.edges(word, start) if start < len(word.text) else ():
            sums.setdefault(end, []).append(total + score)
            arrivals = [(way[0] + score, token, start, i) for i, way in enumerate(ways[start])]
            ways.setdefault(end, []).extend(arrivals)

    steps = []
    for index, (score, *_) in enumerate(ways[len(word.text)]):
        path: TokenPath = []
        end = len(word.text)
        while end:
            _, token, start, index = ways[end][index]
            path.append((token, start, end))
            end = start
        share = f"{math.exp(score - total):.1%} of {_probability(total)} over all paths"
        pieces = _pieces(model, model.resolve(path[::-1], word))
        steps.append(Step(pieces, f"probability {_probability(score)}, {share}", score))
    chosen = _pieces(model, model.tokenize(word))  # rounding may settle a near tie otherwise
    return sorted(steps, key=lambda step: step.pieces != chosen)


def _pieces(model: Model, matches: list[Match]) -> tuple[str, ...]:
    return tuple(model.vocab[token] or "" for token, _, _ in matches)


def _log_sum(logs: list[float]) -> float:
    most = max(logs)
    return most + math.log(sum(math.exp(value - most) for value in logs))


def _probability(log: float) -> str:
    return f"{math.exp(log):.3g}" if abs(log) < 700 else f"exp({log:.6g})"
