"""Seeded random `.model` files, built with sentencepiece's own message classes."""

import random
from functools import cache

import sentencepiece
from sentencepiece import sentencepiece_model_pb2 as pb

LETTERS = "aab▁▁cé가"
TEXT_PARTS = [*"aaabbc   ▁é가Aﬁ\t\0𓀀\u200b", "e\u0301", "<s>", "<unk>", "<0x41>", "[U]", "\r\n"]
RULES = [
    ("A", "a"),
    ("ﬁ", "bc"),
    ("\t", " "),
    ("\u200b", ""),
    ("e\u0301", "é"),
    ("bb", " c "),
    ("bbc", "가"),
    ("U", "u"),
]
Piece = pb.ModelProto.SentencePiece


@cache
def charsmap(rules=tuple(RULES)):
    sentencepiece.set_min_log_level(2)
    data = sentencepiece.SentencePieceNormalizer(norm_map=list(rules)).serialized_normalizer_spec()
    return pb.NormalizerSpec.FromString(data).precompiled_charsmap


def random_text(rng, longest=14):
    return "".join(rng.choices(TEXT_PARTS, k=rng.randrange(longest)))


def random_model(seed, model_type, *, plain=False):
    """With `plain`, it has nothing that only sentencepiece can run."""
    rng = random.Random(seed)

    def chance(share):
        return rng.random() < share

    model = pb.ModelProto()
    trainer, normalizer = model.trainer_spec, model.normalizer_spec
    trainer.model_type = pb.TrainerSpec.ModelType.Value(model_type.upper())
    trainer.byte_fallback = chance(0.4) and not (plain and model_type == "word")
    trainer.treat_whitespace_as_suffix = chance(0.2) and not plain
    if chance(0.3):
        trainer.unk_surface = "<?>"
    normalizer.precompiled_charsmap = charsmap() if chance(0.6) else b""
    normalizer.add_dummy_prefix = chance(0.7)
    normalizer.remove_extra_whitespaces = chance(0.5)
    normalizer.escape_whitespaces = chance(0.85) or plain
    if chance(0.25) and not plain:
        back = model.denormalizer_spec
        back.precompiled_charsmap = charsmap((("ab", "X"), ("abc", "Y"), ("é", "e"), (" a", "")))
        back.add_dummy_prefix, back.remove_extra_whitespaces = chance(0.1), chance(0.1)
        back.escape_whitespaces = chance(0.1)

    pieces = {"<s>": Piece.CONTROL, "</s>": Piece.CONTROL}
    if not trainer.byte_fallback or chance(0.8):
        pieces["<unk>"] = Piece.UNKNOWN
    if trainer.byte_fallback:
        pieces |= {f"<0x{byte:02X}>": Piece.BYTE for byte in range(256)}
    if chance(0.4):
        pieces |= dict.fromkeys(["[U]", "[", "ca"], Piece.USER_DEFINED)
    pieces |= {letter: Piece.NORMAL for letter in LETTERS if plain or chance(0.8)}
    rare = [Piece.UNUSED] * 3 + [Piece.CONTROL] if chance(0.4) and not plain else []
    for _ in range(50):
        piece = "".join(rng.choices(LETTERS + " " * (not plain), k=rng.randint(1, 4)))
        pieces.setdefault(piece, rng.choice([Piece.NORMAL] * 12 + rare))
    score = rng.choice(
        [
            lambda: -rng.random() * 12,
            lambda: -rng.randrange(30) / 10,
            lambda: -float(rng.randrange(3)) * rng.choice([1, 1, -1]),
            lambda: -rng.random() * 60_000,  # soon passes the point where sums are rescaled
        ][: 2 if plain else 4]
    )
    for piece, type in rng.sample(sorted(pieces.items()), len(pieces)):
        is_learned = type in (Piece.NORMAL, Piece.UNUSED)
        model.pieces.add(piece=piece, type=type, score=score() if is_learned else 0)
    return model


def open_model(model):
    return sentencepiece.SentencePieceProcessor(model_proto=model.SerializeToString())


def save_model(model, folder):
    path = folder / "random.model"
    path.write_bytes(model.SerializeToString())
    return path
