"""Small tokenizer.json files to vary."""

import itertools
import json

import pytest
import tokenizers

from tokkit.plugin import BYTE_ALPHABET, BYTE_PIECES

IS_OLD = tokenizers.__version__.startswith("0.")
needs_old = pytest.mark.skipif(not IS_OLD, reason="needs tokenizers 0.23")
needs_new = pytest.mark.skipif(IS_OLD, reason="needs tokenizers 1.0")

BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}


def numbered(pieces):
    return dict(zip(pieces, itertools.count()))


def added(id, content, **flags):
    off = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized", "special"], False)
    return {"id": id, "content": content, **off, **flags}


def bpe(**sections):
    model = {"type": "BPE", "vocab": numbered(["a", "b", "ab"]), "merges": [["a", "b"]]}
    return {"version": "1.0", "model": model, **sections}


def byte_level(**sections):
    model = {"type": "BPE", "vocab": numbered(BYTE_ALPHABET), "merges": []}
    return {"model": model, "pre_tokenizer": BYTE_LEVEL, "decoder": BYTE_LEVEL, **sections}


def byte_fallback(pieces=(), **sections):
    model = {"type": "BPE", "vocab": numbered([*BYTE_PIECES, *pieces]), "merges": []}
    decoder = {"type": "ByteFallback"}
    return {"model": model | {"byte_fallback": True}, "decoder": decoder, **sections}


def in_library(source):
    """A path or a dictionary, opened by tokenizers itself."""
    text = json.dumps(source) if isinstance(source, dict) else source.read_text(encoding="utf-8")
    tokenizer = tokenizers.Tokenizer.from_str(text)
    return tokenizer if IS_OLD else tokenizer.compile()
