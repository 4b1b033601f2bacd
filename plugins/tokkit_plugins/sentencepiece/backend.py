"""The `sentencepiece` backend."""

from collections.abc import Sequence

from tokkit import Spec
from tokkit.plugin import (
    SENTENCEPIECE_DIFFERENCES,
    Backend,
    Difference,
    Live,
    Runner,
    RunRequest,
    TrainRequest,
)
from tokkit_plugins.sentencepiece.schema import MODEL_TYPES


class SentencePieceBackend(Backend):
    """Runs and trains through the sentencepiece library."""

    name = "sentencepiece"

    def load(self, request: RunRequest) -> Runner:
        from tokkit_plugins.sentencepiece.runner import SentencePieceRunner

        return SentencePieceRunner(request.spec)

    def adopt(self, given: object) -> Live | None:
        from tokkit_plugins.sentencepiece.live import adopt

        return adopt(given)

    def known_differences(self) -> Sequence[Difference]:
        from tokkit_plugins.sentencepiece.runner import NORMALIZED_OFFSETS

        return (*SENTENCEPIECE_DIFFERENCES, NORMALIZED_OFFSETS)

    def trains(self, algorithm: str) -> bool:
        return algorithm in MODEL_TYPES

    def train(self, request: TrainRequest) -> Spec:
        from tokkit_plugins.sentencepiece.training import train

        return train(request)
