"""Runs a spec in the tokenizers library."""

from collections.abc import Sequence

from tokkit import Spec, UnsupportedError
from tokkit.plugin import (
    BYTE_ALPHABET,
    BYTE_PIECES,
    ByteFallbackDecoder,
    CtcDecoder,
    DecodeRequest,
    EncodeRequest,
    Match,
    MergeBpe,
    Runner,
    Stream,
    StripDecoder,
    restores_marker,
    with_marker_restored,
)
from tokkit_plugins.huggingface import library
from tokkit_plugins.huggingface.backend import variants
from tokkit_plugins.huggingface.generations import NEW, stray_piece
from tokkit_plugins.huggingface.library import Library
from tokkit_plugins.huggingface.write.file import render, translate

_MAX_KEPT_COPIES = 6
_REPLACEMENT = "\ufffd"


class HuggingFaceRunner(Runner):
    implementation = "tokenizers"

    def __init__(self, spec: Spec) -> None:
        translation = translate(spec, library.installed())
        if library.installed() is NEW:
            _check_byte_level(translation.spec)
        self.version = library.version()
        self.differences = translation.differences
        self._spec = translation.spec
        self._document = translation.document
        if "dropout" in self._document["model"]:
            self._document["model"]["dropout"] = None
        self._everything = frozenset(self._spec.special_tokens)
        # No lock guards this, since a fork could copy one that is held.
        self._copies: dict[frozenset[str] | None, Library] = {}
        self._allowing(frozenset())

    def _allowing(self, allowed: frozenset[str] | None) -> Library:
        """The copy that matches just these special tokens; for None, the one that keeps bytes."""
        if (found := self._copies.get(allowed)) is not None:
            return found
        if allowed is None:
            document = variants.keeping_bytes(self._document, self._spec)
        else:
            document = variants.hiding_special_tokens(self._document, self._spec, allowed)
        with library.failures_as(UnsupportedError, "run this tokenizer"):
            opened = Library(library.parse(render(document)))
        if len(self._copies) >= _MAX_KEPT_COPIES:
            self._copies = {}
        self._copies[allowed] = opened
        return opened

    def encode_batch(self, request: EncodeRequest) -> list[list[int]]:
        opened = self._allowing(request.allowed_special)
        return opened.encode(request.texts, request.add_special_tokens, request.threads)

    def segment_batch(self, request: EncodeRequest) -> list[list[Match]]:
        library.require_old("offsets")
        opened = self._allowing(request.allowed_special)
        return opened.segment(request.texts, request.add_special_tokens, request.threads)

    def decode_batch(self, request: DecodeRequest) -> list[str]:
        opened = self._allowing(self._everything)
        return [opened.decode(row, request.skip_special_tokens) for row in request.rows]

    def decode_bytes(self, request: DecodeRequest) -> list[bytes]:
        results = []
        for row, text in zip(request.rows, self.decode_batch(request), strict=True):
            if _REPLACEMENT in text:
                text = self._allowing(None).decode(row, request.skip_special_tokens)
                text = text.translate(variants.STAND_INS)
            results.append(text.encode("utf-8", "surrogateescape"))
        # Where its bytes were stand-ins, the library could not see an escaped `▁`.
        restores = restores_marker(self._spec.decoders)
        return list(map(with_marker_restored, results)) if restores else results

    def stream(self, request: DecodeRequest) -> Stream:
        if not _only_appends(self._spec):
            return super().stream(request)
        opened = self._allowing(self._everything)
        return _WindowStream(opened, self._spec, request.skip_special_tokens)


def _check_byte_level(spec: Spec) -> None:
    """1.0 runs a byte-level model on bytes, which changes what an unusual vocabulary does."""
    model = spec.model
    if not spec.is_byte_level or not isinstance(model, MergeBpe):
        return
    is_complete = model.ids.keys() >= set(BYTE_ALPHABET) and not model.prefix + model.suffix
    if model.byte_fallback and not is_complete:
        library.require_old("byte fallback in a byte-level model")
    if (piece := stray_piece(spec)) is not None:
        library.require_old(f"way to hold {piece!r}, which is outside the byte alphabet")


def _only_appends(spec: Spec) -> bool:
    """Whether one more whole token leaves the text before it as it was."""
    if any(isinstance(decoder, CtcDecoder) for decoder in spec.decoders[1:]):
        return False
    is_fused = False
    for decoder in spec.decoders:
        strips_start = isinstance(decoder, StripDecoder) and not decoder.right
        is_local = strips_start or restores_marker((decoder,))
        if (is_fused and not is_local) or getattr(decoder, "looks_ahead", False):
            return False
        is_fused |= decoder.fuses
    return True


class _WindowStream(Stream):
    """Decodes the last few ids again. The library's own stream never gives up a final U+FFFD."""

    def __init__(self, opened: Library, spec: Spec, skip_special_tokens: bool) -> None:
        self._opened = opened
        self._skip = skip_special_tokens
        self._skipped = set(spec.special_tokens.values() if skip_special_tokens else ())
        # A later stray byte would turn the whole run before it into U+FFFD.
        has_runs = ByteFallbackDecoder() in spec.decoders
        self._run_ids = {spec.model.ids.get(piece) for piece in BYTE_PIECES if has_runs}
        self._context: list[int] = []
        self._pending: list[int] = []

    def push(self, id: int) -> str:
        self._pending.append(id)
        if id in self._run_ids or id in self._skipped:
            return ""
        text = self.finish()
        if text.endswith(_REPLACEMENT):
            return ""
        stands_alone = self._decode(self._pending)
        self._context = self._pending if stands_alone else self._context + self._pending
        self._pending = []
        return text

    def finish(self) -> str:
        return self._decode(self._context + self._pending)[len(self._decode(self._context)) :]

    def _decode(self, ids: Sequence[int]) -> str:
        return self._opened.decode(ids, self._skip) if ids else ""
