"""tokkit's copy of a backend, as it was at one moment."""

import json
import os
from dataclasses import replace
from typing import Any

from tokkit.engine.decoding import Detokenizer
from tokkit.engine.native.decoder import TableDecoder, compile_decoder
from tokkit.engine.native.encoder import compile_encoder
from tokkit.errors import UnsupportedError
from tokkit.spec import Spec
from tokkit.stages.decoders import ByteFallbackDecoder
from tokkit.stages.unigram import Unigram
from tokkit.storage.reading import locate, read_spec
from tokkit.support.arguments import thread_count
from tokkit.support.temporary import scratch_folder
from tokkit.tokenizer import Tokenizer

_OFF = ("", "off", "false", "f", "no", "n", "0")  # as tokenizers reads its variable


class Engine:
    """Encodes without the template. A typed special token is that token."""

    def __init__(self, backend: Any) -> None:
        spec = self._spec = _spec_of(backend)
        if Tokenizer.quietly(spec, "native").runner.implementation != "native":
            raise UnsupportedError("tokkit was installed without its kernel.")
        self.encoder = compile_encoder(spec, spec.allowed("all"))
        self.special_ids = frozenset(spec.special_tokens.values())
        # tokenizers trims last, so it spares the first space of a window or word, not of a text.
        self.trims_by_place = any(spec.template.trims)
        self.trims_once = not spec.template.more_trims
        self._has_byte_runs = ByteFallbackDecoder() in spec.decoders
        self._decoding: tuple[TableDecoder | None, frozenset[int]] | None = None
        # tokenizers keeps their old spellings if a normalizer is edited in place.
        for token in spec.added_tokens:
            is_split = token.special and backend.encode_special_tokens
            if token.normalized and spec.normalizers and not is_split:
                theirs = backend.encode(token.content, add_special_tokens=False).ids
                if token.id in self.encoder.encode(token.content) and token.id not in theirs:
                    raise UnsupportedError(f"Its normalizer no longer fits {token.content!r}.")

    def encode(self, texts: list[str]) -> list[list[int]]:
        if len(texts) == 1:
            return [self.encoder.encode(texts[0])]
        rows: list[list[int]] = self.encoder.encode_batch(texts, False, _threads())
        return rows

    def trace(self, texts: list[str]) -> Any:
        """The kernel's `Traces`, which has each text's ids, offsets, word ids and spellings."""
        return self.encoder.trace(texts, 1 if len(texts) == 1 else _threads())

    def decode(self, backend: Any, ids: list[int], skip_special_tokens: bool) -> str | None:
        """None where the backend might give another text."""
        self._decoding = self._decoding or self._compile_decoder(backend)
        decoder, disputed = self._decoding
        try:
            if decoder is None or (disputed and not disputed.isdisjoint(ids)):
                return None
            (text,) = decoder.decode([ids], skip_special_tokens)
        except (TypeError, ValueError):
            return None
        # For one stray byte, tokenizers replaces the whole run of bytes.
        return None if self._has_byte_runs and "\ufffd" in text else text

    def _compile_decoder(self, backend: Any) -> tuple[TableDecoder | None, frozenset[int]]:
        """With the added tokens that tokenizers decodes otherwise, such as `é` among bytes."""
        decoder = compile_decoder(self._spec, Detokenizer(self._spec))
        return decoder, frozenset(
            token.id
            for token in self._spec.added_tokens
            for ids in [[token.id] * 2]
            for skip in (False, True)
            if decoder and decoder.decode([ids], skip) != [backend.decode(ids, skip)]
        )


def _threads() -> int:
    is_serial = os.environ.get("TOKENIZERS_PARALLELISM", "1").lower() in _OFF
    return 1 if is_serial else thread_count(None)


def trims_offsets(post_processor_state: bytes) -> bool:
    return b'"trim_offsets":true' in post_processor_state


def _spec_of(backend: Any) -> Spec:
    document = json.loads(backend.to_str())
    if document["model"].get("dropout") or getattr(backend.model, "alpha", None):
        raise UnsupportedError("Its model segments at random.")
    if not trims_offsets(backend.post_processor.__getstate__() if backend.post_processor else b""):
        document["post_processor"] = None
    with scratch_folder() as folder:
        (path := folder / "backend.json").write_text(json.dumps(document))
        spec = read_spec(locate(path, "huggingface"), {})
    added = {token.id: token.content for token in spec.added_tokens}
    if added != {id: token.content for id, token in backend.get_added_tokens_decoder().items()}:
        raise UnsupportedError("Its added tokens would get other ids once it is saved.")
    if isinstance(spec.model, Unigram):
        # The reader drops a score's last bit as tokenizers would, but these were never read.
        scores = tuple(score for _, score in document["model"]["vocab"])
        return replace(spec, model=replace(spec.model, scores=scores))
    return spec
