"""Decodes in the kernel, from a table of the bytes that the Python decoders give for each piece."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import takewhile
from typing import Any, cast

from tokkit.contracts.backend import Stream
from tokkit.engine.decoding import Detokenizer
from tokkit.engine.token_bytes import in_the_middle
from tokkit.spec import Spec
from tokkit.stages import decoders as core
from tokkit.stages.base import Decoder, Place
from tokkit.stages.characters import MARKER
from tokkit.stages.sentencepiece.decoders import SentencePieceDecoder, SentencePieceRun
from tokkit.stages.typed_marker import STAND_IN, restores_marker, with_marker_restored
from tokkit.support.kernel import kernel

# By exact type, since a subclass may change the rules.
_SAME_EVERYWHERE = (core.ReplaceDecoder, core.StripDecoder, core.ByteLevelDecoder)
_PER_PIECE = (
    *_SAME_EVERYWHERE,
    core.Join,
    core.MetaspaceDecoder,
    core.WordPieceDecoder,
    core.SuffixDecoder,
)


class TableDecoder:
    """The decoders up to the first that fuses run from the table; any others in Python."""

    def __init__(self, spec: Spec, detokenizer: Detokenizer, head: Sequence[Decoder]) -> None:
        self._detokenizer = detokenizer
        self._rest = spec.decoders[len(head) :]
        # It ends every default `bpe` and `unigram`, so it is spared the way through `_finish`.
        self._restores_marker = restores_marker(self._rest)
        if self._restores_marker:
            self._rest = self._rest[:-1]
        strip = core.StripDecoder()
        if self._rest and type(self._rest[0]) is core.StripDecoder:
            strip, self._rest = self._rest[0], self._rest[1:]
        self._streams = not self._rest and not strip.right
        stages = [stage for stage in head if stage != core.Join()]
        pieces = detokenizer.pieces
        for stage in stages:
            pieces = list(map(in_the_middle(stage), pieces))
        is_uniform = all(type(s) in (*_SAME_EVERYWHERE, core.ByteFallbackDecoder) for s in stages)
        self._table = kernel.Decoder(
            pieces=[
                None if entry is None else piece.encode("utf-8", "surrogateescape")
                for entry, piece in zip(spec.pieces, pieces, strict=True)
            ],
            special=list(detokenizer.special_ids),
            edge=None if is_uniform else partial(_at_an_edge, stages, detokenizer.pieces),
            looks_ahead=any(type(stage) is core.SuffixDecoder for stage in stages),
            stripped=strip.char,
            left=min(strip.left, 1 << 31),
            right=min(strip.right, 1 << 31),
        )

    def decode(self, rows: Sequence[Sequence[int]], skip_special_tokens: bool) -> list[str]:
        def finish(data: bytes) -> str:
            return self._detokenizer.text_of(self._finish(data))

        texts: list[str] = self._run(rows, skip_special_tokens, finish, bool(self._rest))
        return (
            [text.replace(STAND_IN, MARKER) for text in texts] if self._restores_marker else texts
        )

    def decode_bytes(self, rows: Sequence[Sequence[int]], skip_special_tokens: bool) -> list[bytes]:
        results: list[bytes] = self._run(rows, skip_special_tokens, self._finish, True)
        return list(map(with_marker_restored, results)) if self._restores_marker else results

    def stream(self, skip_special_tokens: bool) -> Stream | None:
        """None if a decoder after the fuse has to hold text back."""
        if not self._streams:
            return None
        text_of = self._detokenizer.text_of
        stream = kernel.DecodeStream(
            self._table, skip_special_tokens, self._restores_marker, text_of
        )
        return cast(Stream, stream)

    def _run(self, rows: Any, skip: bool, finish: Callable[[bytes], Any], always: bool) -> Any:
        return self._table.decode(rows if type(rows) is list else list(rows), skip, finish, always)

    def _finish(self, data: bytes) -> bytes:
        if not self._rest:
            return data
        pieces = [data.decode("utf-8", "surrogateescape")]
        for decoder in self._rest:
            pieces = decoder.decode(pieces)
        return "".join(pieces).encode("utf-8", "surrogateescape")


def compile_decoder(spec: Spec, detokenizer: Detokenizer) -> TableDecoder | None:
    """None if a decoder has to see several pieces at once."""
    before_fuse = list(takewhile(lambda stage: not stage.fuses, spec.decoders))
    head = spec.decoders[: len(before_fuse) + 1]
    for stage, following in zip(head, [*head[1:], core.Join()], strict=False):
        # A run of bytes is one piece, which makes no difference if all are then concatenated.
        is_byte_run = type(stage) is core.ByteFallbackDecoder and following == core.Join()
        # sentencepiece's has its own idea of which piece is first.
        is_sentencepiece = type(stage) is SentencePieceDecoder and len(head) == 1
        if not (is_byte_run or is_sentencepiece or type(stage) in _PER_PIECE):
            return None
    return TableDecoder(spec, detokenizer, head)


def _at_an_edge(
    stages: Sequence[Decoder], pieces: Sequence[str], token: int, first: bool, last: bool
) -> tuple[bytes, bool]:
    """The bytes of a row's first or last piece, and whether the next is no longer a first."""
    piece, has_begun = pieces[token], True
    for stage in stages:
        if isinstance(stage, core.PieceDecoder):
            piece = stage.decode_piece(piece, first, last)
        elif first and isinstance(stage, SentencePieceDecoder):
            run = _start(stage)
            piece = run.spell(piece)
            has_begun = run.has_begun
        else:
            piece = in_the_middle(stage)(piece)
    return piece.encode("utf-8", "surrogateescape"), has_begun


def _start(stage: SentencePieceDecoder) -> SentencePieceRun:
    return SentencePieceRun(stage, Place(after_fuse=False, before_fuse=True))
