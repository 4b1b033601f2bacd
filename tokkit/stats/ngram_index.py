"""The distinct n-grams of rows of symbols, in sorted arrays."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from tokkit.support import arguments
from tokkit.tokenizer import Tokenizer, require_tokenizer

Ints = NDArray[np.int64]
Item = TypeVar("Item")

_BATCH_CHARACTERS = 1 << 24


def ngrams(items: Sequence[Item], n: int) -> list[tuple[Item, ...]]:
    """Each run of `n` neighbours."""
    n = arguments.positive_int(n, "n")
    return [tuple(items[at : at + n]) for at in range(len(items) - n + 1)]


def encode_rows(tokenizer: Tokenizer, texts: Iterable[str]) -> tuple[NDArray[np.uint32], Ints]:
    """`encode_flat`, but a stream of texts is never held whole."""
    require_tokenizer(tokenizer, "tok")
    arguments.require_each_text(texts)
    if not isinstance(texts, Iterator):
        return tokenizer.encode_flat(texts)
    batches = arguments.batches(arguments.checked_texts(texts), _BATCH_CHARACTERS)
    parts = [tokenizer.encode_flat([]), *map(tokenizer.encode_flat, batches)]
    lengths = np.concatenate([[0], *(np.diff(starts) for _, starts in parts)])
    return np.concatenate([ids for ids, _ in parts]), np.cumsum(lengths)


class NgramIndex:
    """Numbers the n-grams of each order. A unigram's number is its symbol.

    A longer one's key is `its prefix's number * size + its last symbol`, and its number is the
    key's place in `keys[n]`. So all that follow one context lie side by side.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self.keys: dict[int, Ints] = {1: np.arange(size)}

    def walk(
        self, symbols: NDArray[Any], starts: Ints, order: int, *, learn: bool = False
    ) -> Iterator[Ints]:
        """For n from 1 to `order`: the number of the n-gram that ends at each place, or -1."""
        numbers = symbols
        yield numbers
        for n in range(2, order + 1):
            prefixes = preceding(numbers, starts)
            places = np.flatnonzero(prefixes >= 0)
            keys = prefixes[places] * self.size + symbols[places]
            numbers = np.full(len(symbols), -1)
            if learn:
                self.keys[n], numbers[places] = np.unique(keys, return_inverse=True)
            elif len(self.keys[n]):
                found = np.searchsorted(self.keys[n], keys).clip(max=len(self.keys[n]) - 1)
                numbers[places] = np.where(self.keys[n][found] == keys, found, -1)
            yield numbers

    def following(self, n: int, prefix: int) -> slice:
        """The numbers of the n-grams that extend the (n-1)-gram `prefix`."""
        bounds = np.searchsorted(self.keys[n], [prefix * self.size, (prefix + 1) * self.size])
        return slice(*bounds.tolist())

    def symbols(self, n: int, numbers: Ints) -> Ints:
        """A row of `n` symbols for each of those n-grams."""
        rows = np.empty((len(numbers), n), np.int64)
        for length in range(n, 0, -1):
            numbers, rows[:, length - 1] = np.divmod(self.keys[length][numbers], self.size)
        return rows


def preceding(numbers: Ints, starts: Ints) -> Ints:
    """The number at the place before each, or -1 at the start of a row."""
    before = np.concatenate([[-1], numbers])
    before[starts] = -1
    return before[:-1]
