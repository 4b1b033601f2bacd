"""Small files in the shapes that Mistral, Moonshot, Stable Diffusion and fastBPE publish."""

import json
from base64 import b64encode
from functools import cache

import support
import tokkit
from tokkit.plugin import BYTE_ALPHABET, Pattern, spelled_bytes

FASTBPE_CODES = "e s 9\nes t</w> 9\nl o 7\nw est</w> 6\nn e 6\nne west</w> 6\nlo w</w> 5\n"


@cache
def ranks(size):
    """The bytes in order, then what training made of them."""
    vocab = tokkit.train("bbpe", support.corpus()[::4], vocab_size=size).spec.model.vocab
    tokens = [*(bytes([byte]) for byte in range(256)), *map(spelled_bytes, vocab[256:])]
    return {token: rank for rank, token in enumerate(tokens)}


def rank_file(size):
    return b"".join(b"%s %d\n" % (b64encode(token), rank) for token, rank in ranks(size).items())


def tekken(size, version="v3", special=None):
    """30 special ids, and the last three ranks are past the vocabulary's size."""
    config = {
        "pattern": Pattern.named("tekken").source,
        "num_vocab_tokens": size,
        "default_vocab_size": 30 + size - 3,
        "default_num_special_tokens": 30,
        "version": version,
    }
    vocab = [
        {"rank": rank, "token_bytes": b64encode(token).decode(), "token_str": None}
        for token, rank in ranks(size).items()
    ]
    listed = [{"rank": n, "token_str": s, "is_control": True} for n, s in enumerate(special or ())]
    return {"config": config, "vocab": vocab, **({"special_tokens": listed} if special else {})}


def kimi(size):
    config = {
        "added_tokens_decoder": {
            size: {"content": "[BOS]", "special": True},
            size + 11: {"content": "<|tool_call_begin|>", "special": False},
            size + 255: {"content": "[PAD]", "special": True},
        },
        "bos_token": "[BOS]",
        "pad_token": "[PAD]",
        "tokenizer_class": "TikTokenTokenizer",
        "auto_map": {"AutoTokenizer": ["tokenization_kimi.TikTokenTokenizer", None]},
    }
    return {"tokenizer_config.json": json.dumps(config).encode(), "tiktoken.model": rank_file(size)}


def clip(merges, **settings):
    lines = [line.lower() for line in support.corpus()[::4] if line.isascii()]
    options = {"end_of_word": "</w>", "fuse_end_of_word": True}
    pairs = tokkit.train("bpe", lines, merges=merges, **options).spec.model.merges
    pieces = [*sorted(BYTE_ALPHABET), *(byte + "</w>" for byte in sorted(BYTE_ALPHABET))]
    pieces += [*dict.fromkeys(map("".join, pairs)), "<|startoftext|>", "<|endoftext|>"]
    files = {
        "tokenizer_config.json": json.dumps({"tokenizer_class": "CLIPTokenizer", **settings}),
        "merges.txt": "#version: 0.2\n" + "".join(f"{left} {right}\n" for left, right in pairs),
        "vocab.json": json.dumps({piece: id for id, piece in enumerate(pieces)}),
    }
    return {name: text.encode() for name, text in files.items()}


def put(folder, files):
    for name, data in files.items():
        (folder / name).write_bytes(data)
    return folder
