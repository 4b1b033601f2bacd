"""The tokenizers that encoding.py times, each as a file that every library opens."""

import base64
import json
import shutil
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download

import tokkit
from tokkit.plugin import ByteLevel, ByteLevelDecoder, RankBpe, spell_bytes
from tokkit.text.patterns.known import DEEPSEEK_CHAIN, KNOWN

PACKAGES = ("mistral-common==1.13.*", "llama-models==0.3.*")
TEKKEN = "mistral_common/data/tekken_240911.json"
MISTRAL = "mistral_common/data/tokenizer.model.v1"
LLAMA3, LLAMA4 = (f"llama_models/llama{number}/tokenizer.model" for number in (3, 4))

BLOOM = r" ?[^(\s|[.,!?…。，、।۔،])]+"
SUPERBPE = r"\p{N}{1,3}| ?[^\s\p{L}\p{N}]{2,}[\r\n/]*| +(?!\S)"
EXAONE = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?(?:\p{L}\p{M}*(?: \p{L}\p{M}*)*)+"
    r"|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]?|\s*[\r\n]|\s+(?!\S)|\s+"
)
# No model's, so that no library has been tuned for it. It parts camelCase and pairs digits.
MADE_UP = r" ?\p{Lu}?\p{Ll}+| ?\p{Lu}+(?!\p{Ll})| ?\p{L}+|\p{N}{1,2}| ?[^\s\p{L}\p{N}]{1,4}|\s+"
Json = dict[str, Any]


@dataclass(frozen=True)
class Subject:
    """`source` is `hf://org/name/file` or a path in PACKAGES. `write` makes the file from it."""

    source: str
    write: Callable[[Path, Path], object] = shutil.copyfile
    suffix: str = ".tokenizer.json"

    def make(self, target: Path, packages: Path, own_source: str | None) -> None:
        source = Path(own_source) if own_source else packages / self.source
        if not own_source and self.source.startswith("hf://"):
            source = Path(hf_hub_download(*self.source.removeprefix("hf://").rsplit("/", 1)))
        with warnings.catch_warnings(action="ignore"):
            self.write(source, target)


def published(repository: str) -> Subject:
    return Subject(f"hf://{repository}/tokenizer.json")


def read_ranks(source: Path) -> list[bytes]:
    if source.suffix != ".json":
        return [base64.b64decode(line.split()[0]) for line in source.read_bytes().splitlines()]
    file = json.loads(source.read_bytes())
    size = file["config"]["default_vocab_size"] - file["config"]["default_num_special_tokens"]
    return [base64.b64decode(entry["token_bytes"]) for entry in file["vocab"][:size]]


def write_ranks(splits: list[Json], normalizer: Json | None, source: Path, target: Path) -> None:
    """As model makers publish ranks: every merge, `ignore_merges`, and a chat's two tokens."""
    model = RankBpe(tuple(map(spell_bytes, read_ranks(source))))
    spec = tokkit.Spec(model, splitters=(ByteLevel(),), decoders=(ByteLevelDecoder(),))
    tokkit.Tokenizer(spec).with_tokens(["<|im_start|>", "<|im_end|>"], special=True).save(target)
    file = json.loads(target.read_bytes())
    file["normalizer"] = normalizer
    file["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": splits}
    target.write_text(json.dumps(file, ensure_ascii=False), encoding="utf-8")


def write_unsplit(source: Path, target: Path) -> None:
    """A sentencepiece BPE as Llama 2's tokenizer.json has it: each text is one word."""
    spec = tokkit.load(source, format="sentencepiece").spec
    tokkit.Tokenizer(replace(spec, metadata={})).save(target)


def split(pattern: str) -> Json:
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}


def byte_level(*, use_regex: bool = False) -> Json:
    return {
        "type": "ByteLevel",
        "add_prefix_space": False,
        "trim_offsets": True,
        "use_regex": use_regex,
    }


def ranks(source: str, *patterns: str, normalizer: Json | None = None) -> Subject:
    return Subject(source, partial(write_ranks, [*map(split, patterns), byte_level()], normalizer))


FALCON = [
    {"type": "Punctuation", "behavior": "Contiguous"},
    byte_level(use_regex=True),
    {"type": "Digits", "individual_digits": False},
    split("[0-9][0-9][0-9]"),
]
XLM = "FacebookAI/xlm-roberta-base"

# A name that ends in -split is that family's pattern over Llama 3's vocabulary.
SUBJECTS = {
    "gpt2": published("openai-community/gpt2"),
    "bert": published("google-bert/bert-base-uncased"),
    "xlm-r": published(XLM),
    "xlm-r.model": Subject(f"hf://{XLM}/sentencepiece.bpe.model", suffix=""),
    "mistral-7b": Subject(MISTRAL, write_unsplit),
    "llama4": ranks(LLAMA4, KNOWN["o200k"]),
    "tekken": ranks(TEKKEN, KNOWN["tekken"]),
    "kimi": ranks("hf://moonshotai/Kimi-K2-Instruct/tiktoken.model", KNOWN["kimi"]),
    "deepseek-split": ranks(LLAMA3, *DEEPSEEK_CHAIN),
    "qwen35-split": ranks(LLAMA3, KNOWN["qwen35"], normalizer={"type": "NFC"}),
    "clip": published("openai/clip-vit-base-patch32"),
    "bloom-split": ranks(LLAMA3, BLOOM),
    "falcon-split": Subject(LLAMA3, partial(write_ranks, FALCON, None)),
    "exaone-split": ranks(LLAMA3, EXAONE),
    "superbpe-split": ranks(LLAMA3, SUPERBPE),
    "made-up-split": ranks(LLAMA3, MADE_UP),
}
