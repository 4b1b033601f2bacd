"""GGUF files, written by the gguf package from tokenizers that their own libraries trained."""

import io
import json
import tempfile
from functools import cache
from pathlib import Path

import gguf
import sentencepiece
import tokenizers
from tokenizers import models, normalizers, pre_tokenizers, trainers

import support
from tokkit.plugin import BYTE_ALPHABET, BYTE_PIECES

NORMAL, UNKNOWN, CONTROL, USER_DEFINED, UNUSED, BYTE = range(1, 7)


def write(path, settings, *, architecture="llama", weights=None, more=(), **options):
    """`settings` are the keys under tokenizer.ggml, and `more` any others."""
    writer = gguf.GGUFWriter(path, architecture, **options)
    pairs = {f"tokenizer.ggml.{key}": value for key, value in settings.items()} | dict(more)
    for key, value in pairs.items():
        if key == "tokenizer.chat_template":
            writer.add_chat_template(value)
        elif key.endswith("charsmap"):
            writer.add_array(key, value)
        elif value is not None:
            adders = {str: "string", bool: "bool", int: "uint32", list: "array"}
            getattr(writer, f"add_{adders[type(value)]}")(key, value)
    for index, tensor in enumerate(weights or ()):
        writer.add_tensor(f"weight.{index}", tensor)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    if weights:
        writer.write_tensors_to_file()
    writer.close()
    return path


def byte_level(merges=("a b",), *, pre="gpt-2", appended=(), **settings):
    """All bytes, what `merges` make, and then the `appended` (token, type) pairs."""
    plain = [*BYTE_ALPHABET, *(merge.replace(" ", "") for merge in merges)]
    return {
        "model": "gpt2",
        "pre": pre,
        "tokens": [*plain, *(token for token, _ in appended)],
        "token_type": [NORMAL] * len(plain) + [kind for _, kind in appended],
        "merges": list(merges),
        **settings,
    }


def _of_tokenizers(original, model, **settings):
    document = json.loads(original.to_str())
    tokens = [original.id_to_token(id) for id in range(original.get_vocab_size())]
    added = {t["id"]: CONTROL if t["special"] else USER_DEFINED for t in document["added_tokens"]}
    return {
        "model": model,
        "tokens": tokens,
        "token_type": [added.get(id, NORMAL) for id in range(len(tokens))],
        "merges": [" ".join(pair) for pair in document["model"].get("merges", ())] or None,
        **settings,
    }


@cache
def gpt2():
    """The original and its settings, like each function below."""
    original = tokenizers.Tokenizer(models.BPE())
    original.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.Digits(True), pre_tokenizers.ByteLevel(add_prefix_space=False)]
    )
    original.decoder = tokenizers.decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=900, special_tokens=["<s>"], initial_alphabet=list(BYTE_ALPHABET)
    )
    original.train_from_iterator(support.corpus(), trainer)
    original.add_tokens(["<think>", "   ", "Öl"])
    return original, _of_tokenizers(original, "gpt2", pre="smollm", bos_token_id=0, eos_token_id=0)


@cache
def gemma4():
    learner = tokenizers.Tokenizer(models.BPE())
    learner.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="never")
    special = ["<bos>", "<unk>"]
    trainer = trainers.BpeTrainer(
        vocab_size=900, special_tokens=[*special, *BYTE_PIECES], limit_alphabet=80
    )
    learner.train_from_iterator(support.corpus(), trainer)
    learned = json.loads(learner.to_str())["model"]
    merges = list(map(tuple, learned["merges"]))
    original = tokenizers.Tokenizer(models.BPE(learned["vocab"], merges, byte_fallback=True))
    original.normalizer = normalizers.Replace(" ", "▁")
    original.add_special_tokens(special)
    return original, _of_tokenizers(original, "gemma4", bos_token_id=0, unknown_token_id=1)


@cache
def bert(lowercase=True):
    original = tokenizers.Tokenizer(models.WordPiece(unk_token="[UNK]"))
    original.normalizer = normalizers.BertNormalizer(lowercase=lowercase)
    original.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    text = [*support.corpus(), "ABCDEFGHIJKLMNOPQRSTUVWXYZ 한"]
    original.train_from_iterator(
        text, trainers.WordPieceTrainer(vocab_size=1500, special_tokens=special)
    )
    settings = _of_tokenizers(original, "bert", unknown_token_id=1, bos_token_id=2)
    settings["tokens"][5:] = [t[2:] if t[:2] == "##" else f"▁{t}" for t in settings["tokens"][5:]]
    return original, settings


def _sentencepiece(model, **options):
    from sentencepiece import sentencepiece_model_pb2

    saved = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(support.corpus()),
        model_writer=saved,
        vocab_size=900,
        character_coverage=0.98,
        minloglevel=2,
        **options,
    )
    proto = sentencepiece_model_pb2.ModelProto.FromString(saved.getvalue())
    return sentencepiece.SentencePieceProcessor(model_proto=saved.getvalue()), {
        "model": model,
        "tokens": [piece.piece for piece in proto.pieces],
        "scores": [piece.score for piece in proto.pieces],
        "token_type": [piece.type for piece in proto.pieces],
        "precompiled_charsmap": proto.normalizer_spec.precompiled_charsmap,
        "add_space_prefix": True,
        "remove_extra_whitespaces": proto.normalizer_spec.remove_extra_whitespaces,
    }


@cache
def llama():
    return _sentencepiece(
        "llama",
        model_type="bpe",
        byte_fallback=True,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
    )


@cache
def t5():
    return _sentencepiece("t5", pad_id=0, eos_id=1, unk_id=2, bos_id=-1)


ORIGINALS = {"gpt2": gpt2, "llama": llama, "bert": bert, "t5": t5, "gemma4": gemma4}


def samples(charsmap):
    """The bytes of a tiny file of each model."""
    pieces = {
        "tokens": ["<unk>", "<s>", "</s>", "▁", "a", "b", "ab", "[X]", "[PAD8]"],
        "token_type": [UNKNOWN, CONTROL, CONTROL, *[NORMAL] * 4, USER_DEFINED, UNUSED],
        "scores": [-float(id) for id in range(9)],
        "bos_token_id": 1,
    }
    each = [
        byte_level(pre="qwen2", appended=[("<s>", CONTROL)], add_bos_token=True, bos_token_id=257),
        {"model": "llama", **pieces},
        {"model": "t5", **pieces, "precompiled_charsmap": charsmap, "add_space_prefix": True},
        {"model": "gemma4", **pieces, "merges": ["a b"]},
        {"model": "bert", "tokens": ["[UNK]", "[CLS]", "[SEP]", "▁a", "b"]},
    ]
    with tempfile.TemporaryDirectory() as folder:
        more = {"tokenizer.chat_template": "{{ messages }}"}
        return [write(Path(folder, "m.gguf"), one, more=more).read_bytes() for one in each]
