"""One spec on a sentencepiece processor.

The library has no added tokens and no template, so those are handled around it.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any

import sentencepiece

from tokkit import Spec, UnsupportedError
from tokkit.plugin import (
    AddedTokenMatcher,
    DecodeRequest,
    Difference,
    EncodeRequest,
    Lookup,
    Lowercase,
    Match,
    MergeBpe,
    Mismatch,
    Normalizer,
    Prepend,
    Replace,
    Runner,
    Stream,
    batches,
    cached_property,
    fork_guard,
    with_sentencepiece_stages,
)
from tokkit_plugins.sentencepiece.decoding import Speller, only_joins
from tokkit_plugins.sentencepiece.normalizing import after_normalizers
from tokkit_plugins.sentencepiece.offsets import Aligner
from tokkit_plugins.sentencepiece.writing import model_of

_CHARS_PER_CALL = 1 << 19  # the library does not see Ctrl-C, so each call is kept short


def _is_renormalized(target: Spec, mismatch: Mismatch) -> bool:
    """Whether the spans are in order, and either side's normalizers do more than mark spaces."""
    if mismatch.aspect != "offsets":
        return False
    texts = [mismatch.text]
    texts += [after_normalizers(mismatch.text, spec).text for spec in (mismatch.spec, target)]
    is_ordered = all(0 <= start <= end <= len(mismatch.text) for start, end in mismatch.actual)
    is_ordered &= all(left[0] <= right[0] for left, right in pairwise(filter(any, mismatch.actual)))
    return is_ordered and len({text.replace("▁", " ").strip(" ") for text in texts}) > 1


NORMALIZED_OFFSETS = Difference(
    name="offsets-after-normalizing",
    cause="Where normalizing joins or drops characters, sentencepiece aligns the rest otherwise.",
    aspect="offsets",
    library="sentencepiece 0.2.3",
    example="\x01e\u0301",
    explains=lambda mismatch: False,
)


class SentencePieceRunner(Runner):
    implementation = "sentencepiece"
    version = sentencepiece.__version__

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._target, differences = with_sentencepiece_stages(spec)
        self._message = model_of(self._target)
        self._processor = open_processor(self._message)
        self._matcher_for = lru_cache(8)(self._new_matcher)

        # Offsets are put in the spec's terms, and a run of unknown words is taken apart again.
        names = {difference.name for difference in differences}
        self._has_own_offsets = "offset-rules" not in names
        self._parts_unknown = "unknown-runs" in names and (
            isinstance(spec.model, Lookup)
            or (isinstance(spec.model, MergeBpe) and not spec.model.fuse_unknown)
        )
        mended = {"offset-rules", "unknown-runs" if self._parts_unknown else None}
        if "piece-not-held" not in names and only_joins(spec):
            mended.add("decoder-rules")
        self.differences = [item for item in differences if item.name not in mended]
        if not self._has_own_offsets and any(map(_moves_offsets, spec.normalizers)):
            explains = partial(_is_renormalized, self._target)
            self.differences.append(replace(NORMALIZED_OFFSETS, explains=explains))
        self._aligner = Aligner(spec, self._processor, self._parts_unknown)

    @cached_property
    def _speller(self) -> Speller:
        return Speller(self._spec, self._message, open_processor)

    def _new_matcher(self, allowed: frozenset[str]) -> AddedTokenMatcher | None:
        tokens = {
            token.content: token
            for token in self._target.added_tokens
            if not token.special or token.content in allowed
        }
        return AddedTokenMatcher(tokens) if tokens else None

    def encoder(self, request: EncodeRequest) -> Callable[[str], list[int]]:
        is_plain = self._matcher_for(request.allowed_special) is None
        if is_plain and not request.add_special_tokens and not self._parts_unknown:
            return self._processor.encode  # type: ignore[no-any-return]
        return super().encoder(request)

    def encode_batch(self, request: EncodeRequest) -> list[list[int]]:
        texts, matcher = request.texts, self._matcher_for(request.allowed_special)
        if matcher is None:
            rows = list(self._encode(texts, request.threads))
        else:
            parts = [list(matcher.split(text)) for text in texts]
            stretches = [
                text[start:end]
                for text, found in zip(texts, parts, strict=True)
                for token, start, end in found
                if token is None
            ]
            encoded = self._encode(stretches, request.threads)
            rows = [
                [
                    id
                    for token, _, _ in found
                    for id in (next(encoded) if token is None else [token])
                ]
                for found in parts
            ]
        return list(map(self._spec.template.around, rows)) if request.add_special_tokens else rows

    def _encode(self, texts: Sequence[str], threads: int) -> Iterator[list[int]]:
        for batch in batches(texts, _CHARS_PER_CALL):
            rows = self._processor.encode(batch, num_threads=min(threads, len(batch)))
            for text, row in zip(batch, rows, strict=True):
                has_run = self._parts_unknown and self._aligner.unknown in row
                yield [id for id, _, _ in self._aligner.segment(text)] if has_run else row

    def segment_batch(self, request: EncodeRequest) -> list[list[Match]]:
        if self._spec.template.trim_offsets:
            raise UnsupportedError("sentencepiece cannot trim offsets. Use the native backend.")
        matcher = self._matcher_for(request.allowed_special)
        rows = []
        for text in request.texts:
            row: list[Match] = []
            for token, start, end in matcher.split(text) if matcher else [(None, 0, len(text))]:
                found = (
                    self._segment(text[start:end]) if token is None else [(token, 0, end - start)]
                )
                row += [(id, start + first, start + last) for id, first, last in found]
            rows.append(self._spec.template.apply(row) if request.add_special_tokens else row)
        return rows

    def _segment(self, text: str) -> list[Match]:
        if not self._has_own_offsets:
            return self._aligner.segment(text)
        found = self._processor.encode(text, return_type="offset_mapping")
        return [(id, *span) for id, span in zip(found["ids"], found["offsets"], strict=True)]

    def _kept(self, request: DecodeRequest) -> list[list[int]]:
        skipped = self._speller.special if request.skip_special_tokens else ()
        return [[id for id in row if id not in skipped] for row in request.rows]

    def decode_batch(self, request: DecodeRequest) -> list[str]:
        return list(map(self._speller.decode, self._kept(request)))

    def decode_bytes(self, request: DecodeRequest) -> list[bytes]:
        return list(map(self._speller.decode_bytes, self._kept(request)))

    def stream(self, request: DecodeRequest) -> Stream:
        return self._speller.stream(request.skip_special_tokens) or super().stream(request)


class _Processor(sentencepiece.SentencePieceProcessor):
    """The library lets other threads run during these calls, so one of them could fork."""

    encode = fork_guard(sentencepiece.SentencePieceProcessor.encode)
    decode = fork_guard(sentencepiece.SentencePieceProcessor.decode)
    normalize = fork_guard(sentencepiece.SentencePieceProcessor.normalize)


@fork_guard
def open_processor(message: Any) -> Any:
    try:
        return _Processor(model_proto=message.SerializeToString())
    except (OSError, RuntimeError, ValueError) as error:
        raise UnsupportedError(f"sentencepiece refuses this tokenizer: {error}") from None


def _moves_offsets(stage: Normalizer) -> bool:
    is_literal = isinstance(stage, Replace) and stage.pattern.dialect == "literal"
    return not (is_literal or isinstance(stage, Lowercase | Prepend))
