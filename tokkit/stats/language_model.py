"""N-gram language models over a tokenizer's pieces."""

import math
import os
import random
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tokkit.errors import ConfigError, InputError, InputWarning
from tokkit.stats.arpa import END, START, UNKNOWN, arpa_text, arpa_words
from tokkit.stats.ngram_index import Ints, encode_rows
from tokkit.stats.ngram_settings import Settings, Smoothing, require_backoff
from tokkit.stats.ngram_tables import NgramTables
from tokkit.support import arguments
from tokkit.support.files import as_path, write_files
from tokkit.tokenizer import Tokenizer, require_tokenizer


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """How well a model predicts some texts. Each text's end counts as a token."""

    texts: int
    """How many texts there are."""
    tokens: int
    """How many tokens they take."""
    bytes: int
    """Their size in UTF-8."""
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
        self._settings = Settings(order, smoothing, k, weights, discount)  # type: ignore[arg-type]
        require_tokenizer(tok, "tok")
        self._tok = tok
        self._ids = [id for id, piece in enumerate(tok.spec.pieces) if piece is not None]
        self._end, self._start = len(self._ids), len(self._ids) + 1
        self._symbol_of = np.zeros(tok.vocab_size, np.int64)
        self._symbol_of[self._ids] = np.arange(len(self._ids))
        self._words = [*arpa_words(tok), END, START]
        self._symbol_named = {word: symbol for symbol, word in enumerate(self._words)}
        self._fitted: NgramTables | None = None

    def fit(self, texts: Iterable[str]) -> Self:
        """Count the n-grams of `texts`, which are read once. Empty texts are passed over."""
        symbols, starts = self._sentences(_not_empty(texts))
        if len(symbols) == 2 * (len(starts) - 1):
            raise InputError("The corpus is empty: there is no token to count.")
        self._fitted = NgramTables(self._settings, len(self._words), symbols, starts)
        return self

    @property
    def counts(self) -> list[int]:
        """How many n-grams of each order the model holds."""
        return [len(keys) for keys in self._tables.index.keys.values()]

    def words(self, text: str) -> list[str]:
        """The pieces of `text`, spelled as in this model's answers and its ARPA file."""
        return [self._words[symbol] for symbol in self._symbol_of[self._tok.encode(text)]]

    def probability(self, word: str, context: Sequence[str] = ()) -> float:
        """P(word | context), in `words`' spelling. A context may begin with "<s>"."""
        if isinstance(context, str):
            raise InputError("context is a list of pieces. For a text, use next_tokens.")
        *given, symbol = map(self._symbol, [*context, word])
        return float(self._tables.distribution(given)[symbol])

    def next_tokens(
        self, text: str, *, n: int = 10, among: Sequence[str] | None = None
    ) -> list[tuple[str, float]]:
        """The likeliest pieces after a text that begins with `text`, with their probabilities.

        With `among`, only those compete, and their probabilities sum to 1.
        """
        chances = self._tables.distribution(self._begun(text))
        names: Sequence[str] = self._words
        if isinstance(among, str):
            raise InputError("among is a list of pieces, not one string.")
        if among is not None:
            names, chances = among, chances[list(map(self._symbol, among))]
            chances = chances / (chances.sum() or 1)
        best = np.argsort(-chances, kind="stable")[: arguments.positive_int(n, "n")]
        return [(names[i], float(chances[i])) for i in best if among or chances[i] > 0]

    def evaluate(self, texts: Iterable[str]) -> Evaluation:
        """Score texts, as a stream. Empty texts are passed over."""
        parts = [self._evaluate(batch) for batch in arguments.batches(_not_empty(texts))]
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
        return self._evaluate([arguments.check_text(text)]).log_probability

    def sentence_probability(self, text: str) -> float:
        """The probability of a text and its end."""
        return math.exp(self.log_probability(text))

    def perplexity(self, texts: Iterable[str]) -> float:
        """Infinite, with a warning that names the n-gram, if one has probability zero."""
        return _warned(self.evaluate(texts)).perplexity

    def bits_per_byte(self, texts: Iterable[str]) -> float:
        """The bits that the texts cost for each byte. It is comparable across tokenizers."""
        return _warned(self.evaluate(texts)).bits_per_byte

    def generate(self, *, prompt: str = "", seed: int | None = None, max_tokens: int = 100) -> str:
        """`prompt` and a drawn continuation. Special tokens are never drawn."""
        draw, symbols = random.Random(seed).random, self._begun(prompt)
        barred = [self._start, *self._symbol_of[list(self._tok.special_tokens.values())]]
        for _ in range(arguments.positive_int(max_tokens, "max_tokens")):
            chances = self._tables.distribution(symbols)
            chances[barred] = 0
            running = np.cumsum(chances)
            symbol = int(np.searchsorted(running, draw() * running[-1], side="right"))
            if symbol >= self._end:  # also where nothing can follow
                break
            symbols.append(symbol)
        return self._tok.decode([self._ids[symbol] for symbol in symbols[1:]])

    def save_arpa(self, path: str | os.PathLike[str]) -> None:
        """Write the model for KenLM, SRILM and others, which take sentences as `words` gives."""
        require_backoff(self._settings.smoothing)
        tables = self._tables
        parts = arpa_text(tables.index, self._words, tables.values, tables.contexts)
        write_files({as_path(path): b"".join(part.encode() for part in parts)})

    @property
    def _tables(self) -> NgramTables:
        if self._fitted is None:
            raise ConfigError("The model has counted nothing yet. Call fit(texts) first.")
        return self._fitted

    def _sentences(self, texts: Iterable[str]) -> tuple[Ints, Ints]:
        """Each text's symbols between `<s>` and `</s>`, and where each text starts."""
        ids, starts = encode_rows(self._tok, texts)
        starts = starts + 2 * np.arange(len(starts))
        symbols = np.full(starts[-1], -1)
        symbols[starts[:-1]], symbols[starts[1:] - 1] = self._start, self._end
        symbols[symbols < 0] = self._symbol_of[ids]
        return symbols, starts

    def _evaluate(self, texts: list[str]) -> Evaluation:
        symbols, starts = self._sentences(texts)
        chances = self._tables.probabilities(symbols, starts)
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

    def _symbol(self, word: str) -> int:
        if word in self._symbol_named:
            return self._symbol_named[word]
        # Only what the tokenizer itself does not know is unknown: "the" may be spelled "▁the".
        if (words := self.words(word)) != [UNKNOWN]:
            raise InputError(f"{word!r} is not a piece. As a text, its pieces are {words}.")
        return self._symbol_named[UNKNOWN]


def _not_empty(texts: Iterable[str]) -> Iterator[str]:
    arguments.require_each_text(texts)
    return filter(None, arguments.checked_texts(texts))


def _warned(evaluation: Evaluation) -> Evaluation:
    if evaluation.zero_ngram:
        warnings.warn(
            f"The n-gram {' '.join(evaluation.zero_ngram)!r} has probability zero, so the result "
            "is infinite. Use a smoothing such as kneser_ney.",
            InputWarning,
            stacklevel=3,
        )
    return evaluation
