"""What each token adds in the middle of a text, where no rule for the text's ends applies."""

from collections.abc import Callable
from functools import partial

from tokkit.engine.decoding import Detokenizer
from tokkit.errors import UnsupportedError
from tokkit.spec import Spec
from tokkit.stages.base import Decoder, Place
from tokkit.stages.decoders import ByteFallbackDecoder, PieceDecoder
from tokkit.stages.sentencepiece.decoders import SentencePieceDecoder, SentencePieceRun

_BEFORE, _AFTER = "\U0010fffc", "\U0010fffd"  # private characters, which no decoder rewrites


def token_bytes(spec: Spec) -> tuple[bytes | None, ...]:
    detokenizer = Detokenizer(spec)
    pieces, is_fused = detokenizer.pieces, False
    for stage in spec.decoders:
        decode = partial(_between_others, stage, True) if is_fused else in_the_middle(stage)
        pieces = list(map(decode, pieces))
        is_fused |= stage.fuses
    return tuple(
        None
        if spec.pieces[token] is None or token in detokenizer.special_ids
        else piece.encode("utf-8", "surrogateescape")
        for token, piece in enumerate(pieces)
    )


def in_the_middle(stage: Decoder) -> Callable[[str], str]:
    """What `stage` makes of a piece that is neither first nor last."""
    if isinstance(stage, PieceDecoder):
        return lambda piece: stage.decode_piece(piece, False, False)
    if type(stage) is SentencePieceDecoder:
        run = SentencePieceRun(stage, Place(after_fuse=False, before_fuse=True))
        run.has_begun = True
        return run.spell
    if type(stage) is ByteFallbackDecoder:
        return lambda piece: stage.decode([piece])[0] if piece.startswith("<0x") else piece
    return partial(_between_others, stage, False)


def _between_others(stage: Decoder, is_fused: bool, piece: str) -> str:
    pieces = [_BEFORE + piece + _AFTER] if is_fused else [_BEFORE, piece, _AFTER]
    text = "".join(stage.decode(pieces))
    start, end = text.find(_BEFORE), text.rfind(_AFTER)
    if not 0 <= start < end:
        raise UnsupportedError(
            f"The {stage.kind} decoder gives {piece!r} no bytes of its own. Use decode_bytes."
        )
    decoded = text[start + 1 : end]
    return piece if decoded == piece else decoded  # which keeps a `Verbatim` one so
