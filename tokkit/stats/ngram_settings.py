"""The order and smoothing of an n-gram language model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from tokkit.errors import UnsupportedError, wrong_argument
from tokkit.records import Record
from tokkit.support.limits import MAX_NGRAM_ORDER

Smoothing = Literal[
    "mle", "add_one", "add_k", "katz", "interpolated", "kneser_ney", "modified_kneser_ney"
]
SMOOTHINGS = get_args(Smoothing)
_ADDITIVE = ("mle", "add_one", "add_k")
_TAKEN_BY = {"k": "add_k", "weights": "interpolated", "discount": "kneser_ney"}


@dataclass(frozen=True)
class Settings(Record):
    order: int
    smoothing: Smoothing
    k: float | None
    weights: tuple[float, ...] | None
    discount: float | None

    def validate(self) -> None:
        if not 1 <= self.order <= MAX_NGRAM_ORDER:
            raise wrong_argument(
                "order", f"must be 1 to the limit of {MAX_NGRAM_ORDER}, not {self.order}."
            )
        for name, taker in _TAKEN_BY.items():
            if getattr(self, name) is not None and self.smoothing != taker:
                raise wrong_argument(name, f"is a setting of the {taker} smoothing alone.")
        if self.k is not None and self.k <= 0:
            raise wrong_argument("k", f"must be above 0, not {self.k}.")
        if self.discount is not None and not 0 < self.discount <= 1:
            raise wrong_argument("discount", f"must be above 0 and at most 1, not {self.discount}.")
        if (weights := self.weights) is not None and not (
            len(weights) - self.order in (0, 1)
            and min(weights) >= 0
            and math.isclose(sum(weights), 1, abs_tol=1e-6)
        ):
            raise wrong_argument(
                "weights",
                f"must be {self.order} numbers that sum to 1, the unigram's first, or "
                f"{self.order + 1} with one for the uniform distribution before it; not {weights}.",
            )

    @property
    def is_additive(self) -> bool:
        return self.smoothing in _ADDITIVE

    @property
    def added(self) -> float:
        """What an additive smoothing adds to every count."""
        return {"mle": 0.0, "add_one": 1.0}.get(self.smoothing, self.k or 0.1)

    @property
    def all_weights(self) -> Sequence[float]:
        """From the uniform distribution's up, in proportion."""
        if self.weights is None:
            return [self.order / 99] + [1.0] * self.order
        return [0.0, *self.weights][-self.order - 1 :]


def require_backoff(smoothing: Smoothing) -> None:
    if smoothing in _ADDITIVE:
        raise UnsupportedError(
            f"{smoothing} does not back off, so ARPA cannot hold it. Use one of "
            f"{', '.join(name for name in SMOOTHINGS if name not in _ADDITIVE)}."
        )
