"""A spec in sentencepiece's stages as a `.model` message and a `.vocab` listing."""

from array import array
from collections.abc import Mapping
from typing import Any

from tokkit import Spec
from tokkit.plugin import BYTE_PIECES, RejoinDecoder, ScoredBpe, Unigram
from tokkit_plugins.sentencepiece.schema import (
    MODEL_TYPES,
    ROLES,
    SPACE_FLAGS,
    PieceType,
    model_message,
)

_LINE_BREAKERS = str.maketrans({"\n": "\\n", "\r": "\\r", "\t": "\\t", "\0": "\\0"})


def model_of(spec: Spec) -> Any:
    """The message for a spec that `with_sentencepiece_stages` gave."""
    model: Any = spec.model
    normalizer: Any = spec.normalizers[0]
    decoders: Any = [stage for stage in spec.decoders if not isinstance(stage, RejoinDecoder)]
    message = model_message()()
    for piece, score in zip(model.vocab, _scores(model), strict=True):
        message.pieces.add(text=piece.encode(), score=score)
    for type, ids in {
        PieceType.UNKNOWN: [] if model.unknown is None else [model.ids[model.unknown]],
        PieceType.CONTROL: model.sentencepiece.control,
        PieceType.USER_DEFINED: model.sentencepiece.user_defined,
        PieceType.UNUSED: model.sentencepiece.unused,
        PieceType.BYTE: [model.ids[piece] for piece in BYTE_PIECES * model.byte_fallback],
    }.items():
        for id in ids:
            message.pieces[id].type = type

    trainer = message.trainer
    is_bpe = isinstance(model, ScoredBpe)
    kind = "unigram" if isinstance(model, Unigram) else "bpe" if is_bpe else model.unit
    trainer.model_type = MODEL_TYPES[kind]
    trainer.vocab_size = len(model.vocab)
    trainer.byte_fallback = model.byte_fallback
    trainer.whitespace_as_suffix = normalizer.whitespace_as_suffix
    trainer.unk_surface = decoders[0].unknown_surface.encode()
    for role, piece in {**role_pieces(spec), "unk": model.unknown}.items():
        setattr(trainer, f"{role}_id", model.ids.get(piece, -1))
        if piece is not None:
            setattr(trainer, f"{role}_piece", piece.encode())

    name = _setting(spec, "sentencepiece", "normalizer")
    message.normalizer.name = (
        name or "user_defined" if normalizer.charsmap else "identity"
    ).encode()
    for settings, stage in [(message.normalizer, normalizer)] + [
        (message.denormalizer, denormalizer) for denormalizer in decoders[1:]
    ]:
        settings.charsmap = stage.charsmap
        for flag in SPACE_FLAGS:
            setattr(settings, flag, getattr(stage, flag))
    return message


def role_pieces(spec: Spec) -> dict[str, str | None]:
    """The control piece that starts, ends and pads a text: by role, template or spelling."""
    model: Any = spec.model
    control = {model.vocab[id] for id in model.sentencepiece.control}
    fixed = [id for part in spec.template.single for id in (part.ids, [None])[bool(part.sequence)]]
    ends = {"bos": fixed[:1], "eos": fixed[-1:]}
    pieces = {}
    for role, usual in ROLES.items():
        in_template = [spec.pieces[id] for id in ends.get(role, ()) if id is not None]
        candidates = [*in_template, _setting(spec, "roles", f"{role}_token"), usual]
        pieces[role] = next((piece for piece in candidates if piece in control), None)
    return pieces


def _setting(spec: Spec, group: str, name: str) -> str | None:
    settings = spec.metadata.get(group)
    value = settings.get(name) if isinstance(settings, Mapping) else None
    return value if isinstance(value, str) else None


def _scores(model: Any) -> list[float]:
    """BPE needs only the order of its scores, so ranks stand in if float32 would blur it."""
    if isinstance(model, ScoredBpe):
        distinct = sorted(set(model.scores), reverse=True)
        rounded = array("f", distinct)
        if len({score.hex() for score in rounded if abs(score) < float("inf")}) < len(distinct):
            ranks = {score: float(-rank) for rank, score in enumerate(distinct)}
            return [ranks[score] for score in model.scores]
    return list(model.scores)


def serialize(message: Any) -> bytes:
    """The normalizer goes last, even after a denormalizer, so that every cut can be seen."""
    last = model_message()(normalizer=message.normalizer)
    rest = model_message()()
    rest.CopyFrom(message)
    rest.ClearField("normalizer")
    return bytes(rest.SerializeToString() + last.SerializeToString())


def vocab_listing(message: Any) -> bytes:
    """A line for each id: the piece, a tab and the score. Nothing reads it back."""
    return "".join(
        f"{piece.text.decode().translate(_LINE_BREAKERS)}\t{piece.score:g}\n"
        for piece in message.pieces
    ).encode()
