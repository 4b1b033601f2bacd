"""Runs a spec through the kernel. Each part is built when it is first needed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, cast

from tokkit.contracts.backend import DecodeRequest, EncodeRequest, Stream
from tokkit.engine.native.decoder import TableDecoder, compile_decoder
from tokkit.engine.native.encoder import compile_encoder
from tokkit.engine.native.models import compile_model
from tokkit.engine.native.pipeline import stages_in_python
from tokkit.engine.reference import ReferenceRunner
from tokkit.spec import Spec
from tokkit.stages.base import Match
from tokkit.stages.rejoining import RejoinDecoder
from tokkit.support import arguments
from tokkit.support.caching import cached_property

if TYPE_CHECKING:
    from tokkit.contracts.backend import Flat

_KEPT_ENCODERS = 8


class NativeRunner(ReferenceRunner):
    implementation = "native"
    checks_input = stream_checks_ids = may_use_kernel = True

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        compiled = self._compiled = lru_cache(_KEPT_ENCODERS)(partial(compile_encoder, spec))
        if not spec.template.more_trims:
            self.make_tokens = lambda text, add, allow: compiled(allow).segment(text, add, True)

    def encoder(self, request: EncodeRequest) -> Callable[[str], list[int]]:
        encoder = self._compiled(request.allowed_special)
        encode = encoder.encode_in_template if request.add_special_tokens else encoder.encode
        return cast(Callable[[str], list[int]], encode)

    def count(self, text: str, request: EncodeRequest) -> int:
        encoder = self._compiled(request.allowed_special)
        return cast(int, encoder.count(text, request.add_special_tokens))

    def encode_batch(self, request: EncodeRequest) -> list[list[int]]:
        return cast(list[list[int]], self._run("encode_batch", request.texts, request))

    def encode_flat(self, request: EncodeRequest) -> Flat:
        return cast("Flat", self._run("encode_flat", request.texts, request))

    def encode_lines(self, data: bytes, request: EncodeRequest) -> Flat:
        return cast("Flat", self._run("encode_lines", data, request))  # makes no string at all

    def segment_batch(self, request: EncodeRequest) -> list[list[Match]]:
        if self.spec.template.more_trims:  # the kernel trims once
            texts = [arguments.check_text(text) for text in request.texts]
            return super().segment_batch(replace(request, texts=texts))
        segment = self._compiled(request.allowed_special).segment
        return [segment(text, request.add_special_tokens, False) for text in request.texts]

    def decode_batch(self, request: DecodeRequest) -> list[str]:
        if self._decoder is None or self._needs_rejoining(request):
            return super().decode_batch(self._checked(request))
        return self._decoder.decode(request.rows, request.skip_special_tokens)

    def decode_bytes(self, request: DecodeRequest) -> list[bytes]:
        if self._decoder is None or self._needs_rejoining(request):
            return super().decode_bytes(self._checked(request))
        return self._decoder.decode_bytes(request.rows, request.skip_special_tokens)

    def stream(self, request: DecodeRequest) -> Stream:
        table = None if self._rejoined else self._decoder
        stream = table and table.stream(request.skip_special_tokens)
        return stream or super().stream(request)

    @cached_property
    def outside_kernel(self) -> tuple[str, ...]:
        spec = self.spec
        names = stages_in_python(spec.normalizers, spec.splitters)
        if compile_model(spec.model, spec.hidden_ids(frozenset()), spelled=False) is None:
            names.append(f"the model {spec.model.kind}")
        if self._decoder is None:
            names.append("the decoders")
        return tuple(names)

    @cached_property
    def _decoder(self) -> TableDecoder | None:
        spec = replace(self.spec, decoders=self.spec.decoders[1:]) if self._rejoined else self.spec
        return compile_decoder(spec, self.detokenizer)

    @cached_property
    def _rejoined(self) -> frozenset[int]:
        """The ids that a first `RejoinDecoder` acts on. Rows without them do not need it."""
        first = next(iter(self.spec.decoders), None)
        if type(first) is not RejoinDecoder:
            return frozenset()
        pieces = self.detokenizer.pieces
        return frozenset(id for id, piece in enumerate(pieces) if piece in first.token_set)

    def _needs_rejoining(self, request: DecodeRequest) -> bool:
        return bool(self._rejoined) and not all(map(self._rejoined.isdisjoint, request.rows))

    def _run(self, method: str, texts: Any, request: EncodeRequest) -> Any:
        run = getattr(self._compiled(request.allowed_special), method)
        return run(texts, request.add_special_tokens, min(request.threads, 1 << 16))

    def _checked(self, request: DecodeRequest) -> DecodeRequest:
        pieces = self.spec.pieces
        rows = [[arguments.check_id(token, pieces) for token in row] for row in request.rows]
        return replace(request, rows=rows)
