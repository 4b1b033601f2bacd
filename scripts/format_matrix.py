"""Rewrite the table in docs/reference/formats.md, by training and saving each kind."""

import re
from pathlib import Path

import tokkit
from tokkit.contracts.registry import registry
from tokkit.plugin import WriteRequest

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs/reference/formats.md"
FORMATS = ("tokkit", "huggingface", "sentencepiece", "tiktoken", "gpt2", "bert", "subword-nmt")
KINDS = [
    ("bbpe", {}),
    ("bbpe", {"split": "gpt2"}),
    ("bpe", {}),
    ("bpe", {"end_of_word": "</w>"}),
    ("bpe", {"end_of_word": "</w>", "fuse_end_of_word": True}),
    ("unigram", {}),
    ("wordpiece", {}),
    ("word", {}),
    ("char", {}),
]


def cell(spec, name):
    try:
        written = registry.get("format", name).write(WriteRequest(spec=spec, path=Path("sample")))
    except tokkit.UnsupportedError:
        return "no"
    return "differs" if any(item.aspect == "ids" for item in written.differences) else "exact"


def matrix():
    texts = (ROOT / "fixtures" / "corpus.txt").read_text(encoding="utf-8").splitlines()
    rows = [["Trained as", *(f"`{name}`" for name in FORMATS)], ["---"] * (len(FORMATS) + 1)]
    for algorithm, options in KINDS:
        size = {} if algorithm in ("word", "char") else {"vocab_size": 1500}
        spec = tokkit.train(algorithm, texts, **size, **options).spec
        label = ", ".join([f"`{algorithm}`", *(f"`{k}={v!r}`" for k, v in options.items())])
        rows.append([label.replace("'", '"'), *(cell(spec, name) for name in FORMATS)])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def updated_page():
    text = PAGE.read_text(encoding="utf-8")
    return re.sub(r"(?m)^\| Trained as .*\n(?:\|.*\n)*", lambda _: matrix(), text)


if __name__ == "__main__":
    PAGE.write_text(updated_page(), encoding="utf-8")
