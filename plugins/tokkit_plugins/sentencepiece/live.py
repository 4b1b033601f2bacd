"""A `SentencePieceProcessor`, run as it is."""

import sys
import tempfile
from pathlib import Path
from typing import Any

from tokkit import ConfigError, UnsupportedError
from tokkit.plugin import DecodeRequest, EncodeRequest, Live, Match, ReadRequest, fork_guard
from tokkit_plugins.sentencepiece.format import SentencePieceFormat, SentencePieceOptions


def adopt(given: object) -> Live | None:
    known = getattr(sys.modules.get("sentencepiece"), "SentencePieceProcessor", ())
    return _LiveProcessor(given) if isinstance(given, known) else None


class _LiveProcessor(Live):
    """The `add_bos` and `add_eos` that it was made with are its template."""

    name = "SentencePieceProcessor"
    implementation = "sentencepiece"
    matches_special = False
    decodes_special = False

    def __init__(self, processor: Any) -> None:
        self.version = sys.modules["sentencepiece"].__version__
        self._processor = processor
        if not (model := processor.serialized_model_proto()):
            raise ConfigError(f"This {self.name} holds no model. Call its load() first.")
        made_with = vars(processor)
        if made_with.get("_reverse"):
            raise UnsupportedError("tokkit does not reverse ids. Make it without reverse=True.")
        self._ends = {end: bool(made_with.get(f"_{end}")) for end in ("add_bos", "add_eos")}
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "live.model")
            path.write_bytes(model)
            request = ReadRequest(path=path, options=SentencePieceOptions(**self._ends))
            self.spec = SentencePieceFormat().read(request)

    def _options(self, add_special_tokens: bool) -> dict[str, bool]:
        ends = {end: is_on and add_special_tokens for end, is_on in self._ends.items()}
        return {**ends, "enable_sampling": False}

    @fork_guard
    def encode_batch(self, request: EncodeRequest) -> list[list[int]]:
        options = self._options(request.add_special_tokens)
        return [self._processor.encode(text, return_type=int, **options) for text in request.texts]

    @fork_guard
    def segment_batch(self, request: EncodeRequest) -> list[list[Match]]:
        rows = []
        for text in request.texts:
            found = self._processor.encode(
                text, return_type="offset_mapping", **self._options(False)
            )
            row = [(id, *span) for id, span in zip(found["ids"], found["offsets"], strict=True)]
            rows.append(self.spec.template.apply(row) if request.add_special_tokens else row)
        return rows

    @fork_guard
    def decode_batch(self, request: DecodeRequest) -> list[str]:
        # The library has no such switch, so skipping is done here.
        skipped = set(self.spec.special_tokens.values() if request.skip_special_tokens else ())
        rows = ([id for id in row if id not in skipped] for row in request.rows)
        return [self._processor.decode(row) if row else "" for row in rows]

    def encode_source(self, variable: str, add_special_tokens: bool, allows_special: bool) -> str:
        off = [] if add_special_tokens else [end for end, is_on in self._ends.items() if is_on]
        return f"{variable}.encode(text{''.join(f', {end}=False' for end in off)})"
