"""N-gram language models over a tokenizer's pieces."""

import math
import os
import random
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Self, get_args

import numpy as np

from tokkit import inputs
from tokkit.errors import ConfigError, InputError, InputWarning, UnsupportedError
from tokkit.files import write_files
from tokkit.limits import MAX_NGRAM_ORDER
from tokkit.records import Record
from tokkit.saving import as_path
from tokkit.stats import smoothing
from tokkit.stats.arpa import END, START, arpa_text, arpa_words
from tokkit.stats.ngram_index import Ints, NgramIndex, encode_rows, preceding
from tokkit.stats.smoothing import Floats, Level
from tokkit.tokenizer import Tokenizer

Smoothing = Literal[
    "mle", "add_one", "add_k", "katz", "interpolated", "kneser_ney", "modified_kneser_ney"
]
SMOOTHINGS = get_args(Smoothing)
_ADDITIVE = ("mle", "add_one", "add_k")
_TAKEN_BY = {"k": "add_k", "weights": "interpolated", "discount": "kneser_ney"}


@dataclass(frozen=True)
class _Settings(Record):
    order: int
    smoothing: Smoothing
    k: float | None
    weights: tuple[float, ...] | None
    discount: float | None

    def validate(self) -> None:
        if not 1 <= self.order <= MAX_NGRAM_ORDER:
            raise ConfigError(f"order must be 1 to the limit of {MAX_NGRAM_ORDER}.")
        for name, taker in _TAKEN_BY.items():
            if getattr(self, name) is not None and self.smoothing != taker:
                raise ConfigError(f"{name} is a setting of the {taker} smoothing alone.")
        if self.k is not None and self.k <= 0:
            raise ConfigError(f"k must be above 0, not {self.k}.")
        if self.discount is not None and not 0 < self.discount <= 1:
            raise ConfigError(f"discount must be above 0 and at most 1, not {self.discount}.")
        if (weights := self.weights) is not None and not (
            len(weights) - self.order in (0, 1)
            and min(weights) >= 0
            and math.isclose(sum(weights), 1, abs_tol=1e-6)
        ):
            raise ConfigError(
                f"weights must be {self.order} numbers that sum to 1, the unigram's first, or "
                f"{self.order + 1} with one for the uniform distribution before it; not {weights}."
            )

    @property
    def added(self) -> float:
        return {"mle": 0.0, "add_one": 1.0}.get(self.smoothing, self.k or 0.1)

    @property
    def all_weights(self) -> Sequence[float]:
        """From the uniform distribution's up, in proportion."""
        if self.weights is None:
            return [self.order / 99] + [1.0] * self.order
        return [0.0, *self.weights][-self.order - 1 :]


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """How well a model predicts some texts. Each text's end counts as a token."""

    texts: int
    tokens: int
    bytes: int
    log_probability: float
    """The natural logarithm."""
    zero_ngram: tuple[str, ...] | None
    """The first n-gram of probability zero, which makes the measures infinite."""

    @property
    def perplexity(self) -> float:
        """Comparable only under one tokenizer."""
        return math.exp(-self.log_probability / self.tokens)

    @property
    def bits_per_byte(self) -> float:
        """Comparable across tokenizers that lose nothing."""
        return -self.log_probability / math.log(2) / self.bytes if self.bytes else math.inf


class NgramModel:
    """Predicts each token of a text, and its end, from the `order - 1` before it.

    The outcomes are all the tokenizer's ids and `</s>`. `k` (0.1) goes with `add_k`, `weights`
    with `interpolated`, and `discount` (else estimated) with `kneser_ney`.
    """

    def __init__(
        self,
        tok: Tokenizer,
        *,
        order: int = 3,
        smoothing: Smoothing = "modified_kneser_ney",
        k: float | None = None,
        weights: Sequence[float] | None = None,
        discount: float | None = None,
    ) -> None:
        self._settings = _Settings(order, smoothing, k, weights, discount)  # type: ignore[arg-type]
        self._tok = tok
        self._ids = [id for id, piece in enumerate(tok.spec.pieces) if piece is not None]
        self._end, self._start = len(self._ids), len(self._ids) + 1
        self._symbol_of = np.zeros(tok.vocab_size, np.int64)
        self._symbol_of[self._ids] = np.arange(len(self._ids))
        self._words = [*arpa_words(tok), END, START]
        self._index = NgramIndex(len(self._words))
        # By order: the count or the probability of each n-gram, and each context's total or weight.
        self._values: dict[int, Floats] = {}
        self._contexts: dict[int, Floats] = {}

    def fit(self, texts: Iterable[str]) -> Self:
        """Count the n-grams of `texts`, which are read once. Empty texts are passed over."""
        symbols, starts = self._sentences(_not_empty(texts))
        if len(symbols) == 2 * (len(starts) - 1):
            raise InputError("The corpus is empty: there is no token to count.")
        order, index = self._settings.order, NgramIndex(len(self._words))
        levels: dict[int, Level] = {}
        suffixes: dict[int, Ints] = {}
        shorter = np.zeros(len(symbols), np.int64)
        for n, numbers in enumerate(index.walk(symbols, starts, order, learn=True), start=1):
            keys, places = index.keys[n], numbers >= 0
            counts = np.bincount(numbers[places], minlength=len(keys))
            levels[n] = Level(counts, keys // index.size, len(index.keys.get(n - 1, [0])))
            suffixes[n] = np.zeros(len(keys), np.int64)
            suffixes[n][numbers[places]] = shorter[places]
            shorter = numbers
        levels[1].counts[self._start] = 0  # it is given, never predicted
        self._index = index
        if "kneser_ney" in self._settings.smoothing:
            self._count_left_neighbours(levels, suffixes)
        for n, level in levels.items():
            self._values[n], self._contexts[n] = self._smooth(n, level, suffixes[n])
        return self

    @property
    def counts(self) -> list[int]:
        """How many n-grams of each order the model holds."""
        self._require_fitted()
        return [len(keys) for keys in self._index.keys.values()]

    def words(self, text: str) -> list[str]:
        """The pieces of `text`, spelled as in this model's answers and its ARPA file."""
        return [self._words[symbol] for symbol in self._symbol_of[self._tok.encode(text)]]

    def probability(self, word: str, context: Sequence[str] = ()) -> float:
        """P(word | context), in `words`' spelling. A context may begin with "<s>"."""
        if isinstance(context, str):
            raise InputError("context is a list of pieces. For a text, use next_tokens.")
        *given, symbol = self._symbols_named([*context, word])
        return float(self._distribution(given)[symbol])

    def next_tokens(
        self, text: str, *, n: int = 10, among: Sequence[str] | None = None
    ) -> list[tuple[str, float]]:
        """The likeliest pieces after a text that begins with `text`, with their probabilities.

        With `among`, only those compete, and their probabilities sum to 1.
        """
        chances = self._distribution(self._begun(text))
        names: Sequence[str] = self._words
        if among is not None:
            names, chances = among, chances[self._symbols_named(among)]
            chances = chances / (chances.sum() or 1)
        best = np.argsort(-chances, kind="stable")[: inputs.positive_int(n, "n")]
        return [(names[i], float(chances[i])) for i in best if among or chances[i] > 0]

    def evaluate(self, texts: Iterable[str]) -> Evaluation:
        """Score texts, as a stream. Empty texts are passed over."""
        parts = [self._evaluate(batch) for batch in inputs.batches(_not_empty(texts))]
        if not parts:
            raise InputError("There is no text to score.")
        return Evaluation(
            texts=sum(part.texts for part in parts),
            tokens=sum(part.tokens for part in parts),
            bytes=sum(part.bytes for part in parts),
            log_probability=sum(part.log_probability for part in parts),
            zero_ngram=next(filter(None, (part.zero_ngram for part in parts)), None),
        )

    def log_probability(self, text: str) -> float:
        """The natural logarithm of a text's probability, its end included."""
        return self._evaluate([inputs.check_text(text)]).log_probability

    def sentence_probability(self, text: str) -> float:
        return math.exp(self.log_probability(text))

    def perplexity(self, texts: Iterable[str]) -> float:
        """Infinite, with a warning that names the n-gram, if one has probability zero."""
        return _warned(self.evaluate(texts)).perplexity

    def bits_per_byte(self, texts: Iterable[str]) -> float:
        return _warned(self.evaluate(texts)).bits_per_byte

    def generate(self, *, prompt: str = "", seed: int | None = None, max_tokens: int = 100) -> str:
        """`prompt` and a drawn continuation. Special tokens are never drawn."""
        draw, symbols = random.Random(seed).random, self._begun(prompt)
        barred = [self._start, *self._symbol_of[list(self._tok.special_tokens.values())]]
        for _ in range(inputs.positive_int(max_tokens, "max_tokens")):
            chances = self._distribution(symbols)
            chances[barred] = 0
            running = np.cumsum(chances)
            symbol = int(np.searchsorted(running, draw() * running[-1], side="right"))
            if symbol >= self._end:  # also where nothing can follow
                break
            symbols.append(symbol)
        return self._tok.decode([self._ids[symbol] for symbol in symbols[1:]])

    def save_arpa(self, path: str | os.PathLike[str]) -> None:
        """Write the model for KenLM, SRILM and others, which take sentences as `words` gives."""
        self._require_fitted()
        if self._settings.smoothing in _ADDITIVE:
            raise UnsupportedError(
                f"{self._settings.smoothing} does not back off, so ARPA cannot hold it. Use one of "
                f"{', '.join(s for s in SMOOTHINGS if s not in _ADDITIVE)}."
            )
        parts = arpa_text(self._index, self._words, self._values, self._contexts)
        write_files({as_path(path): b"".join(part.encode() for part in parts)})

    def _count_left_neighbours(self, levels: dict[int, Level], suffixes: dict[int, Ints]) -> None:
        """Kneser-Ney's counts below the top order. What begins a text keeps its own count."""
        for n in range(1, len(levels)):
            counts = levels[n].counts
            neighbours = np.bincount(suffixes[n + 1], minlength=len(counts))
            counts[neighbours > 0] = neighbours[neighbours > 0]

    def _smooth(self, n: int, level: Level, suffixes: Ints) -> smoothing.Smoothed:
        settings, outcomes = self._settings, self._start
        if settings.smoothing in _ADDITIVE:
            return level.counts.astype(np.float64), level.sums(level.counts)
        uniform = np.append(np.full(outcomes, 1 / outcomes), 0)
        lower = self._values[n - 1][suffixes] if n > 1 else uniform
        if settings.smoothing == "katz":
            return smoothing.katz(level, lower, outcomes)
        if settings.smoothing == "interpolated":
            return smoothing.linear(level, lower, settings.all_weights[: n + 1])
        modified = settings.smoothing == "modified_kneser_ney"
        return smoothing.kneser_ney(level, lower, settings.discount, modified)

    def _sentences(self, texts: Iterable[str]) -> tuple[Ints, Ints]:
        """Each text's symbols between `<s>` and `</s>`, and where each text starts."""
        ids, starts = encode_rows(self._tok, texts)
        starts = starts + 2 * np.arange(len(starts))
        symbols = np.full(starts[-1], -1)
        symbols[starts[:-1]], symbols[starts[1:] - 1] = self._start, self._end
        symbols[symbols < 0] = self._symbol_of[ids]
        return symbols, starts

    def _probabilities(self, symbols: Ints, starts: Ints) -> Floats:
        """The probability of each symbol, given those before it in its row."""
        self._require_fitted()
        settings = self._settings
        depth = np.arange(len(symbols)) - np.repeat(starts[:-1], np.diff(starts))
        chances, contexts = np.ones(len(symbols)), np.zeros(len(symbols), np.int64)
        for n, numbers in enumerate(self._index.walk(symbols, starts, settings.order), start=1):
            if settings.smoothing in _ADDITIVE:
                counts = _take(self._values[n], numbers, 0)
                here = self._additive(counts, _take(self._contexts[n], contexts, 0))
                chances = np.where(depth >= n - 1, here, chances)
            else:
                backed_off = chances * _take(self._contexts[n], contexts, 1)
                chances = np.where(numbers >= 0, _take(self._values[n], numbers, 0), backed_off)
            contexts = preceding(numbers, starts)
        return chances

    def _distribution(self, context: Sequence[int]) -> Floats:
        """The probability of every symbol after `context`."""
        self._require_fitted()
        given = np.array(context[max(len(context) - self._settings.order + 1, 0) :], np.int64)
        is_additive = self._settings.smoothing in _ADDITIVE
        values = self._values[1].copy()
        walk = self._index.walk(given, np.array([0, len(given)]), len(given))
        for n, numbers in enumerate(walk if len(given) else (), start=2):
            prefix = int(numbers[-1])
            values *= 0 if is_additive else self._contexts[n][prefix] if prefix >= 0 else 1
            seen = self._index.following(n, prefix)
            values[self._index.keys[n][seen] % self._index.size] = self._values[n][seen]
        return self._additive(values, np.full(1, values.sum())) if is_additive else values

    def _additive(self, counts: Floats, totals: Floats) -> Floats:
        # As in NLTK, `<s>` is one of the outcomes here.
        totals = totals + self._settings.added * len(self._words)
        return (counts + self._settings.added) / np.where(totals > 0, totals, 1)

    def _evaluate(self, texts: list[str]) -> Evaluation:
        symbols, starts = self._sentences(texts)
        chances = self._probabilities(symbols, starts)
        chances[starts[:-1]] = 1
        zero_ngram = None
        if not chances.all():
            end = int(np.argmin(chances)) + 1
            first = max(end - self._settings.order, starts[np.searchsorted(starts, end) - 1])
            zero_ngram = tuple(self._words[symbol] for symbol in symbols[first:end])
        return Evaluation(
            texts=len(texts),
            tokens=len(symbols) - len(texts),
            bytes=sum(len(text.encode()) for text in texts),
            log_probability=-math.inf if zero_ngram else float(np.log(chances).sum()),
            zero_ngram=zero_ngram,
        )

    def _begun(self, text: str) -> list[int]:
        return [self._start, *self._symbol_of[self._tok.encode(text)].tolist()]

    def _symbols_named(self, words: Iterable[str]) -> list[int]:
        symbols = []
        for word in words:
            if word in self._words:
                symbols.append(self._words.index(word))
            elif (unknown := self._tok.spec.model.unknown_id) is not None:
                symbols.append(int(self._symbol_of[unknown]))
            else:
                raise InputError(f"{word!r} is not a piece. `words(text)` gives a text's pieces.")
        return symbols

    def _require_fitted(self) -> None:
        if not self._values:
            raise ConfigError("The model has counted nothing yet. Call fit(texts) first.")


def _not_empty(texts: Iterable[str]) -> Iterator[str]:
    inputs.require_texts(texts)
    return filter(None, inputs.checked_texts(texts))


def _take(values: Floats, numbers: Ints, missing: float) -> Floats:
    taken = np.full(len(numbers), float(missing))
    taken[numbers >= 0] = values[numbers[numbers >= 0]]
    return taken


def _warned(evaluation: Evaluation) -> Evaluation:
    if evaluation.zero_ngram:
        warnings.warn(
            f"The n-gram {' '.join(evaluation.zero_ngram)!r} has probability zero, so the result "
            "is infinite. Use a smoothing such as kneser_ney.",
            InputWarning,
            stacklevel=3,
        )
    return evaluation
