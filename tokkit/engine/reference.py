"""The `reference` backend: every stage in readable Python."""

from functools import lru_cache, partial

from tokkit.contracts.algorithm import TrainRequest
from tokkit.contracts.backend import (
    Backend,
    DecodeRequest,
    EncodeRequest,
    Runner,
    RunRequest,
    Stream,
)
from tokkit.engine.decoding import DecodeStream, Detokenizer
from tokkit.engine.encoding import Encoder
from tokkit.spec import Spec
from tokkit.stages.base import Match
from tokkit.support.caching import cached_property


class ReferenceRunner(Runner):
    implementation = "reference"
    may_use_kernel = False

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.encoder_for = lru_cache(8)(partial(Encoder, spec))

    @cached_property
    def detokenizer(self) -> Detokenizer:
        return Detokenizer(self.spec)

    def segment_batch(self, request: EncodeRequest) -> list[list[Match]]:
        encoder = self.encoder_for(request.allowed_special)
        return [encoder.segment(text, request.add_special_tokens) for text in request.texts]

    def encode_batch(self, request: EncodeRequest) -> list[list[int]]:
        encoder = self.encoder_for(request.allowed_special)
        rows = (encoder.segment(text, request.add_special_tokens) for text in request.texts)
        return [[token for token, _, _ in row] for row in rows]

    def decode_batch(self, request: DecodeRequest) -> list[str]:
        return [self.detokenizer.decode(row, request.skip_special_tokens) for row in request.rows]

    def decode_bytes(self, request: DecodeRequest) -> list[bytes]:
        skip = request.skip_special_tokens
        return [self.detokenizer.decode_bytes(row, skip) for row in request.rows]

    def stream(self, request: DecodeRequest) -> Stream:
        return DecodeStream(self.detokenizer, request.skip_special_tokens)


class ReferenceBackend(Backend):
    """Plain Python, short enough to learn from. It defines the result, ties included."""

    name = "reference"

    def load(self, request: RunRequest) -> Runner:
        return ReferenceRunner(request.spec)

    def trains(self, algorithm: str) -> bool:
        return True

    def train(self, request: TrainRequest) -> Spec:
        return request.algorithm.train(request)
