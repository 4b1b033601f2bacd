"""The tokenizers that encoding.py times, and the peers that can run each."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from huggingface_hub import hf_hub_download

import tokkit
from tokkit.stages.splitters import Metaspace
from tokkit.text.patterns import KNOWN

VOCAB_SIZE = 32_000

BPE_PEERS = ("tokenizers", "gigatoken", "fastokens", "tokie")


@dataclass(frozen=True)
class Subject:
    """`make(folder, texts to train on)` gives the file that every library opens."""

    make: Callable[[Path, list[str]], Path]
    peers: tuple[str, ...]
    is_trained: bool = False


def published(repository: str, name: str = "tokenizer.json") -> Callable[[Path, list[str]], Path]:
    return lambda folder, texts: Path(hf_hub_download(repository, name))


def with_ranks(path: Path, split: str) -> Path:
    """Write what tiktoken needs beside `path`."""
    with warnings.catch_warnings(action="ignore"):
        tokkit.load(path).save(f"{path}.tiktoken")
    Path(f"{path}.pattern").write_text(KNOWN[split])
    return path


def gpt2(folder: Path, texts: list[str]) -> Path:
    path = folder / "gpt2.json"
    path.write_bytes(published("openai-community/gpt2")(folder, texts).read_bytes())
    return with_ranks(path, "gpt2")


def o200k_style(folder: Path, texts: list[str]) -> Path:
    path = folder / "o200k-style.json"
    tokkit.train("bbpe", texts, vocab_size=VOCAB_SIZE, split="o200k").save(path)
    return with_ranks(path, "o200k")


def llama_style(folder: Path, texts: list[str]) -> Path:
    """BPE with byte fallback, which takes each text as one word."""
    path = folder / "llama-style.json"
    spec = tokkit.train("bpe", texts, vocab_size=VOCAB_SIZE).spec
    spec = replace(spec, normalizers=(), splitters=(Metaspace(prepend="first", cut=False),))
    tokkit.Tokenizer(spec).save(path)
    return path


XLM = "FacebookAI/xlm-roberta-base"
SUBJECTS = {
    "gpt2": Subject(gpt2, (*BPE_PEERS, "tiktoken")),
    "bert-base-uncased": Subject(
        published("google-bert/bert-base-uncased"), ("tokenizers", "nanotoken", "tokie")
    ),
    "xlm-roberta-base": Subject(published(XLM), ("tokenizers", "tokie")),
    "xlm-roberta-base.model": Subject(
        published(XLM, "sentencepiece.bpe.model"), ("sentencepiece",)
    ),
    "o200k-style": Subject(o200k_style, (*BPE_PEERS, "tiktoken"), is_trained=True),
    "llama-style": Subject(llama_style, ("tokenizers", "gigatoken", "tokie"), is_trained=True),
}
