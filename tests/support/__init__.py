"""Texts and tokenizers that many tests share."""

import json
from functools import cache
from pathlib import Path

import tokkit

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "fixtures"


def _lines(name):
    return (FIXTURES / name).read_text(encoding="utf-8").removesuffix("\n").split("\n")


def corpus():
    return _lines("corpus.txt")


def hard_texts():
    return [json.loads(line)["text"] for line in _lines("texts.jsonl")]


@cache
def trained(algorithm, **options):
    """A tokenizer trained on the bundled text: 1,500 ids, or all the words or characters."""
    if algorithm not in ("word", "char") and "merges" not in options:
        options.setdefault("vocab_size", 1500)
    return tokkit.train(algorithm, corpus(), **options)
