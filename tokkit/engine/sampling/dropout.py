"""BPE-dropout: each merge that could fire is skipped with some probability."""

from collections.abc import Iterator
from functools import lru_cache
from heapq import heappop, heappush
from typing import Any

from tokkit.errors import UnsupportedError
from tokkit.stages.base import TokenPath, Word
from tokkit.stages.bpe import MergeBpe, RankBpe
from tokkit.stages.sentencepiece.models import ScoredBpe
from tokkit.support.caching import cached_property
from tokkit.support.kernel import kernel

Bpe = MergeBpe | RankBpe | ScoredBpe
Rules = dict[tuple[int, int], tuple[int, int]]
"""(left id, right id) -> (rank, merged id)"""

_CACHED_WORDS = 1 << 16
_CACHED_WORD_LENGTH = 64


def merge_with_dropout(
    symbols: list[int], rules: Rules, dropout: float, retries: bool, random: Iterator[float]
) -> list[int]:
    """Take the merges best first, and drop each with probability `dropout`.

    With `retries`, the dropped ones come back after the next merge.
    """
    live = dict(enumerate(symbols))
    following = list(range(1, len(symbols) + 1))
    preceding = list(range(-1, len(symbols)))
    queue: list[tuple[int, int, tuple[int, int]]] = []
    dropped: list[tuple[int, int, tuple[int, int]]] = []

    def pair_at(at: int) -> Any:
        return (live[at], live.get(following[at])) if at in live else None

    def offer(at: int) -> None:
        if (pair := pair_at(at)) in rules:
            heappush(queue, (rules[pair][0], at, pair))

    for at in live:
        offer(at)
    while queue:
        _, at, pair = best = heappop(queue)
        if pair_at(at) != pair:
            continue  # one of the two has been merged since
        if next(random) < dropout:
            dropped += [best] * retries
            continue
        live[at] = rules[pair][1]
        del live[following[at]]
        following[at] = following[following[at]]
        preceding[following[at]] = at
        while dropped:
            heappush(queue, dropped.pop())
        offer(preceding[at])
        offer(at)
    return list(live.values())


class Dropout:
    """Any kind of BPE as a table of pairs, for one set of hidden ids."""

    def __init__(self, model: Bpe, hidden: frozenset[int]) -> None:
        self._model, self._hidden = model, hidden
        barred = hidden | model.reserved if isinstance(model, ScoredBpe) else hidden
        self._pieces = {piece: id for piece, id in model.ids.items() if id not in barred}
        self._rules = self._find_rules()
        # sentencepiece drops a merge for good; the paper and tokenizers try it again.
        self._retries = not isinstance(model, ScoredBpe)
        self._short_symbols = lru_cache(_CACHED_WORDS)(self._find_symbols)

    def sample_word(self, word: str, dropout: float, random: Iterator[float]) -> list[int]:
        return merge_with_dropout(self._symbols(word), self._rules, dropout, self._retries, random)

    def sample_in_kernel(self, pipeline: Any, text: str, dropout: float, seed: int) -> list[int]:
        ids: list[int] = self._kernel.sample(pipeline, text, dropout, seed, self._symbols)
        return ids

    @cached_property
    def _kernel(self) -> Any:
        """It is told the characters that are a symbol by themselves, wherever they stand."""
        model = self._model
        chars = {ord(piece): id for piece, id in self._pieces.items() if len(piece) == 1}
        if isinstance(model, MergeBpe) and (model.prefix or model.suffix):
            chars = {}
        for id in model.user_defined if isinstance(model, ScoredBpe) else ():
            chars.pop(ord((model.vocab[id] or "")[0]), None)
        return kernel.DropoutSampler(self._rules, self._retries, chars)

    def _find_rules(self) -> Rules:
        model, pieces = self._model, self._pieces
        if isinstance(model, MergeBpe):
            return {pair: rule for pair, rule in model.rules.items() if rule[1] not in self._hidden}
        ranks = dict(zip(pieces.values(), pieces.values(), strict=True))
        if isinstance(model, ScoredBpe):
            frozen = {model.vocab[id] for id in model.user_defined}
            pieces = {piece: id for piece, id in pieces.items() if piece not in frozen}
            if model.unused or not set("".join(pieces)) <= pieces.keys() | frozen:
                raise UnsupportedError(
                    "dropout needs every step of a merge to be a piece in use, and this model "
                    "has unused pieces or lacks a character of one."
                )
            order = {score: rank for rank, score in enumerate(sorted(set(model.scores))[::-1])}
            ranks = {id: order[model.scores[id]] for id in pieces.values()}
        return {
            (pieces[piece[:at]], pieces[piece[at:]]): (ranks[id], id)
            for piece, id in pieces.items()
            for at in range(1, len(piece))
            if piece[:at] in pieces and piece[at:] in pieces
        }

    def _symbols(self, word: str) -> list[int]:
        is_short = len(word) <= _CACHED_WORD_LENGTH
        return self._short_symbols(word) if is_short else self._find_symbols(word)

    def _find_symbols(self, text: str) -> list[int]:
        """The ids of a word before any merge."""
        model, word = self._model, Word(text, self._hidden)
        if isinstance(model, MergeBpe):
            matches = model.symbols(word)
        elif isinstance(model, ScoredBpe):
            path: TokenPath = [(self._pieces.get(text[a:b]), a, b) for a, b in model.symbols(word)]
            matches = model.resolve(path, word)
        else:
            matches = [match for char in text for match in model.tokenize(Word(char))]
        return [id for id, _, _ in matches]
