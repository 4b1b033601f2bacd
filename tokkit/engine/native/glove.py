"""GloVe's loops in the kernel. Their Python twins, in `tokkit.stats.glove`, say what they do."""

from typing import Any

from tokkit.support.kernel import has_kernel, kernel


def is_available() -> bool:
    return has_kernel()


def count_pairs(words: Any, starts: Any, window: int, most_pairs: int) -> tuple[Any, Any] | None:
    found: Any = kernel.glove_count_pairs(words, starts, min(window, len(words)), most_pairs)
    return None if found is None else (found[0].reshape(-1, 2), found[1])


def fit_blocks(
    model: Any, pairs: Any, targets: Any, bounds: Any, rate: float, threads: int
) -> None:
    kernel.glove_fit_blocks(model, pairs, targets, bounds, rate, threads)
