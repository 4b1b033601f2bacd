"""GloVe (Pennington, Socher and Manning, 2014).

X[i, j] counts how often word j stands near word i. Each word has a vector w and a bias b, and a
second vector c and bias d as a context. AdaGrad lowers the sum, over every X[i, j] > 0, of

    f(X[i, j]) * (w[i] . c[j] + b[i] + d[j] - log X[i, j]) ** 2

where f(x) = min(x / X_MAX, 1) ** ALPHA. `count_pairs` and `fit_blocks` are the twins of the
kernel's loops, and run where there is no kernel.
"""

from itertools import pairwise
from typing import Any

import numpy as np

from tokkit.engine.native import glove as native
from tokkit.errors import Argument, InputError
from tokkit.support import limits

X_MAX = 100
ALPHA = 0.75
RATE = 0.25  # the paper's 0.05 is for billions of tokens, and learns too little from millions

_GROUPS = 64  # of words; a round has a block for every two, so about 32 threads find work
_LANES = 8


def train_glove(
    words: Any, starts: Any, *, dimensions: int, window: int, epochs: int, seed: int, threads: int
) -> Any:
    """w + c for each of the words 0, 1, 2... Text t is `words[starts[t] : starts[t + 1]]`."""
    random = np.random.default_rng(seed)
    pairs, targets = _pairs_and_targets(words, starts, window)
    order, rounds = schedule(pairs, random)
    pairs, targets = pairs.take(order, axis=0), targets.take(order, axis=0)
    del order

    # model[word, as a word or a context, values or their squared gradients]; the bias comes last.
    model = np.ones((words.max() + 1, 2, 2, dimensions + 1), np.float32)
    model[:, :, 0] = (random.random(model[:, :, 0].shape, np.float32) - 0.5) / dimensions
    fit = native.fit_blocks if native.is_available() else fit_blocks
    for _ in range(epochs):
        for bounds in random.permutation(rounds):
            fit(model, pairs, targets, bounds, RATE, threads)
    return model[:, :, 0, :-1].sum(axis=1)


def _pairs_and_targets(words: Any, starts: Any, window: int) -> tuple[Any, Any]:
    count = native.count_pairs if native.is_available() else count_pairs
    found = count(words, starts, window, limits.MAX_GLOVE_PAIRS)
    if found is None:
        cause = f"The text is over GloVe's limit of {limits.MAX_GLOVE_PAIRS:,} distinct pairs."
        fix = " Raise ", Argument("min_count"), ", lower ", Argument("window")
        raise InputError(cause, *fix, ", or use the method 'skipgram'.")
    pairs, counts = found
    if not len(pairs):
        raise InputError(
            "No text has two pieces that are common enough, so GloVe has nothing to count. "
            "Give sentences or documents, not a list of words."
        )
    return pairs, targets_of(counts)


def count_pairs(words: Any, starts: Any, window: int, most_pairs: int) -> tuple[Any, Any] | None:
    """The pairs i <= j and their X[i, j], which is X[j, i] too. None if there are too many.

    Two words of one text that are d <= window apart add 1/d.
    """
    counts: dict[tuple[int, int], float] = {}
    for start, end in pairwise(starts.tolist()):
        text = words[start:end].tolist()
        for at, word in enumerate(text):
            for distance in range(1, min(window, at) + 1):
                low, high = sorted((word, text[at - distance]))
                sides = 2 if low == high else 1  # each is the other's context
                counts[low, high] = counts.get((low, high), 0) + sides / distance
            if len(counts) > most_pairs:
                return None
    return np.array(list(counts), np.uint32).reshape(-1, 2), np.array(list(counts.values()))


def targets_of(counts: Any) -> Any:
    """log X and f(X) for each count."""
    targets = np.empty((len(counts), 2), np.float32)
    targets[:, 0] = np.log(counts)
    targets[:, 1] = np.minimum(counts / X_MAX, 1) ** ALPHA
    return targets


def schedule(pairs: Any, random: np.random.Generator) -> tuple[Any, Any]:
    """A shuffled order of the pairs, and for each round the bounds of its blocks in that order.

    A block has the pairs between two groups of words, a and b, and belongs to round a + b, modulo
    the number of groups. So no two blocks of a round share a word, and threads never collide.
    """
    a, b = (pairs % _GROUPS).astype(np.uint16).T
    blocks = (a + b) % _GROUPS * _GROUPS + np.minimum(a, b)
    bounds = np.concatenate([[0], np.bincount(blocks, minlength=_GROUPS**2).cumsum()])
    order = np.argsort(blocks, kind="stable")
    for start, end in pairwise(bounds):
        random.shuffle(order[start:end])
    firsts = range(0, _GROUPS**2, _GROUPS)
    return order, np.array([bounds[first : first + _GROUPS + 1] for first in firsts])


def fit_blocks(
    model: Any, pairs: Any, targets: Any, bounds: Any, rate: float, threads: int
) -> None:
    """Step through the pairs of some blocks, both ways round. Only the kernel has threads."""
    for at in range(bounds[0], bounds[-1]):
        (low, high), (log_count, weight) = pairs[at], targets[at].tolist()
        _step(model[low, 0], model[high, 1], log_count, weight, rate)
        if low != high:
            _step(model[high, 0], model[low, 1], log_count, weight, rate)


def _step(word: Any, context: Any, log_count: float, weight: float, rate: float) -> None:
    error = _dot(word[0, :-1], context[0, :-1]) + float(word[0, -1]) + float(context[0, -1])
    slope = np.float32(2 * (error - log_count) * weight)
    gradients = slope * context[0], slope * word[0]
    for (values, squares), gradient in zip((word, context), gradients, strict=True):
        gradient[-1] = slope  # of the bias
        squares += gradient * gradient
        values -= rate * gradient / np.sqrt(squares)


def _dot(left: Any, right: Any) -> float:
    """Summed in the kernel's order, so that the two round alike."""
    return float(np.bincount(np.arange(len(left)) % _LANES, left * right).cumsum()[-1])
