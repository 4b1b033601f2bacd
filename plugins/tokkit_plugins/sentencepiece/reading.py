"""The bytes of a `.model` file as a spec. A fault in them is a `ConfigError`."""

import math
from typing import Any

from tokkit import ConfigError, Spec
from tokkit.plugin import (
    BYTE_PIECES,
    AddedToken,
    Decoder,
    Denormalizer,
    Model,
    PieceTypes,
    ScoredBpe,
    SentencePieceDecoder,
    SentencePieceLookup,
    SentencePieceNormalizer,
    Unigram,
)
from tokkit_plugins.sentencepiece.schema import (
    MODEL_TYPES,
    ROLES,
    SPACE_FLAGS,
    PieceType,
    model_message,
)

MAX_PIECE_BYTES = 7999
_JUST_BELOW_ZERO = -1e-60  # float32 rounds it to -0.0
_FIRST_FIELD, _SCORE_FIELD = 0x0A, b"\x15"  # protobuf's tags


def read_model(data: bytes) -> Spec:
    message = _parse(data)
    trainer = message.trainer
    texts, scores, by_type = [], [], {type.value: list[int]() for type in PieceType}
    for id, piece in enumerate(message.pieces):
        texts.append(piece.text)
        scores.append(piece.score)
        if piece.type != 1:
            if piece.type not in by_type:
                raise ConfigError(f"The piece with id {id} has the unknown type {piece.type}.")
            by_type[piece.type].append(id)
    vocab = _vocab(texts)
    _check(vocab, scores, by_type, trainer.byte_fallback)

    unknown = next((vocab[id] for id in by_type[PieceType.UNKNOWN]), None)
    typed = PieceType.CONTROL, PieceType.USER_DEFINED, PieceType.UNUSED
    types = PieceTypes(*(tuple(by_type[type]) for type in typed))
    normalizer = SentencePieceNormalizer(
        message.normalizer.charsmap,
        tuple(vocab[id] for id in types.user_defined),
        whitespace_as_suffix=trainer.whitespace_as_suffix,
        **_space_flags(message.normalizer),
    )
    surface = _text(trainer.unk_surface, "The surface of the unknown piece")
    decoders: list[Decoder] = [
        SentencePieceDecoder(unknown, surface, trainer.byte_fallback, normalizer.decoder_strip)
    ]
    if rules := message.denormalizer.charsmap:
        decoders.append(Denormalizer(rules, **_space_flags(message.denormalizer)))
    special = [*by_type[PieceType.UNKNOWN], *types.control]
    return Spec(
        _model(trainer, vocab, scores, unknown, types),
        added_tokens=tuple(AddedToken(id, vocab[id], special=True) for id in special),
        normalizers=(normalizer,),
        decoders=tuple(decoders),
        metadata={
            "roles": _roles(trainer, unknown, {vocab[id] for id in types.control}),
            "sentencepiece": {"normalizer": message.normalizer.name.decode(errors="replace")},
        },
    )


def starts_as_model(start: bytes) -> bool:
    """Whether it starts with a piece: a tag and a size, the same for its text, then its score."""
    if len(start) < 4 or start[0] != _FIRST_FIELD or start[2] != _FIRST_FIELD:
        return False
    return start[4 + start[3] :].startswith(_SCORE_FIELD)


def _parse(data: bytes) -> Any:
    from google.protobuf.message import DecodeError

    if data.removeprefix(b"\xef\xbb\xbf").startswith((b"IQ== 0", b"AA== 0")):
        raise ConfigError(
            'It holds tiktoken ranks, as Llama 3\'s tokenizer.model does. Use format="tiktoken".'
        )
    try:
        message = model_message().FromString(data)
    except DecodeError:
        raise ConfigError(
            "It is cut short, damaged or not a sentencepiece model. Save or download it again."
        ) from None
    if not message.pieces:
        raise ConfigError("It holds no pieces, so it is not a sentencepiece model.")
    # The pieces come first, so a file cut between two fields parses, but lacks this one.
    if not message.HasField("normalizer"):
        raise ConfigError(
            f"It is cut short: no normalizer settings follow its {len(message.pieces):,} pieces. "
            "Save or download it again."
        )
    return message


def _text(data: bytes, what: str) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise ConfigError(f"{what} is not UTF-8. The file is damaged.") from None


def _vocab(texts: list[bytes]) -> list[str]:
    if max(map(len, texts)) > MAX_PIECE_BYTES:
        raise ConfigError(f"A piece is over sentencepiece's limit of {MAX_PIECE_BYTES:,} bytes.")
    try:
        return list(map(bytes.decode, texts))
    except UnicodeDecodeError:
        return [_text(text, f"The piece with id {id}") for id, text in enumerate(texts)]


def _check(
    vocab: list[str], scores: list[float], by_type: dict[int, list[int]], byte_fallback: bool
) -> None:
    """What sentencepiece demands of its pieces, beyond what the models check themselves."""
    if not math.isfinite(sum(scores)):
        id = next(id for id, score in enumerate(scores) if not math.isfinite(score))
        raise ConfigError(f"The score of {vocab[id]!r} is {scores[id]}, not a finite number.")
    if len(by_type[PieceType.UNKNOWN]) > 1:
        raise ConfigError("It has more than one unknown piece.")
    byte_pieces = {vocab[id] for id in by_type[PieceType.BYTE]}
    if byte_pieces != set(BYTE_PIECES if byte_fallback else ()):
        raise ConfigError("It must have all 256 byte pieces with byte fallback, and none without.")
    for id in [id for id, piece in enumerate(vocab) if "\0" in piece]:
        if vocab[id] != "\0" or not (byte_fallback or id in by_type[PieceType.UNUSED]):
            raise ConfigError(f"The piece with id {id} holds NUL, which sentencepiece refuses.")
        for ids in by_type.values():
            ids[:] = [other for other in ids if other != id]
        by_type[PieceType.UNUSED] = sorted([*by_type[PieceType.UNUSED], id])


def _model(
    trainer: Any, vocab: list[str], scores: list[float], unknown: str | None, types: PieceTypes
) -> Model:
    kind = next((name for name, n in MODEL_TYPES.items() if n == trainer.model_type), None)
    if kind is None:
        raise ConfigError(f"It has the unknown model type {trainer.model_type}.")
    settings: dict[str, Any] = {
        "vocab": vocab,
        "scores": _signed_zeros(vocab, scores, unknown, types) if kind == "bpe" else scores,
        "unknown": unknown,
        "byte_fallback": trainer.byte_fallback,
        "sentencepiece": types,
    }
    if kind == "unigram":
        return Unigram(**settings)
    if kind == "bpe":
        return ScoredBpe(**settings)
    return SentencePieceLookup(**settings, unit="word" if kind == "word" else "char")


def _signed_zeros(
    vocab: list[str], scores: list[float], unknown: str | None, types: PieceTypes
) -> list[float]:
    """sentencepiece's BPE ranks 0.0 above -0.0, which a spec stores alike.

    Its first merge scores -0.0, and pieces that people append often score 0.0.
    """
    apart = {*types.control, *types.user_defined}
    zeros = {
        id: math.copysign(1, score) < 0
        for id, score in enumerate(scores)
        if score == 0 and id not in apart and vocab[id] != unknown and vocab[id] not in BYTE_PIECES
    }
    if all(zeros.values()):
        return scores
    return [_JUST_BELOW_ZERO if zeros.get(id) else score for id, score in enumerate(scores)]


def _space_flags(normalizer: Any) -> dict[str, bool]:
    return {flag: getattr(normalizer, flag) for flag in SPACE_FLAGS}


def _roles(trainer: Any, unknown: str | None, control: set[str]) -> dict[str, str]:
    """sentencepiece finds a role's piece by its spelling, not by the id that the file states."""
    roles = {} if unknown is None else {"unk_token": unknown}
    for role, usual in ROLES.items():
        piece = getattr(trainer, f"{role}_piece").decode(errors="replace") or usual
        if piece in control:
            roles[f"{role}_token"] = piece
    return roles
