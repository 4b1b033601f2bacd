"""Small tokenizers in the shapes of large models, trained by the libraries that own them."""

import base64
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import sentencepiece
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, processors, trainers
from tokenizers import pre_tokenizers as splitters

from tokkit.plugin import spelled_bytes

VOCAB_SIZE = 1200

_SUFFIX = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_LEAD = r"[^\r\n\p{L}\p{N}]"
_SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_LLAMA3 = rf"{_SUFFIX}|{_LEAD}?\p{{L}}+|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|{_SPACES}"

PATTERNS = {
    "llama3": _LLAMA3,
    "qwen2": _LLAMA3.replace(r"\p{N}{1,3}", r"\p{N}"),
    "cl100k": rf"'(?i:[sdmt]|ll|ve|re)|{_LEAD}?+\p{{L}}++|\p{{N}}{{1,3}}+"
    r"| ?[^\s\p{L}\p{N}]++[\r\n]*+|\s++$|\s*[\r\n]|\s+(?!\S)|\s",
    "o200k": rf"{_LEAD}?{_UPPER}*{_LOWER}+{_SUFFIX}?|{_LEAD}?{_UPPER}+{_LOWER}*{_SUFFIX}?"
    rf"|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n/]*|{_SPACES}",
}


def llama2_model(texts: Sequence[str], folder: Path) -> Path:
    """The `.model` file."""
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(texts),
        model_prefix=str(folder / "llama2"),
        model_type="bpe",
        vocab_size=VOCAB_SIZE,
        byte_fallback=True,
        split_digits=True,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        allow_whitespace_only_pieces=True,
        num_threads=1,
        minloglevel=2,
    )
    return folder / "llama2.model"


def llama2(texts: Sequence[str], folder: Path, *, is_old: bool) -> Path:
    """Its tokenizer.json, whose merges are every way to cut each piece in two."""
    model = sentencepiece.SentencePieceProcessor(model_file=str(llama2_model(texts, folder)))
    ids = {model.id_to_piece(token): token for token in range(len(model))}
    halves = ((piece[:at], piece[at:]) for piece in ids for at in range(1, len(piece)))
    merges = [(left, right) for left, right in halves if left in ids and right in ids]
    tok: Any = Tokenizer(
        models.BPE(ids, merges, unk_token="<unk>", fuse_unk=True, byte_fallback=True)
    )
    tok.add_special_tokens(["<unk>", "<s>", "</s>"])
    if is_old:
        marking = [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
        tok.normalizer = normalizers.Sequence(marking)
    else:
        tok.pre_tokenizer = splitters.Metaspace(prepend_scheme="first", split=False)
    tok.post_processor = _starting_with("<s>", 1)
    unmark, strip = decoders.Replace("▁", " "), decoders.Strip(" ", left=1)
    tok.decoder = decoders.Sequence([unmark, decoders.ByteFallback(), decoders.Fuse(), strip])
    return _saved(tok, folder)


def byte_level(texts: Sequence[str], folder: Path, shape: str) -> Path:
    """The tokenizer.json of one of `PATTERNS`."""
    tok: Any = Tokenizer(models.BPE(ignore_merges=shape != "qwen2"))
    pattern = Regex(PATTERNS[shape].replace("{1,3}+", "{1,3}"))
    to_bytes = splitters.ByteLevel(add_prefix_space=False, use_regex=False)
    tok.pre_tokenizer = splitters.Sequence([splitters.Split(pattern, "isolated"), to_bytes])
    tok.decoder = decoders.ByteLevel()
    if shape == "qwen2":
        tok.normalizer = normalizers.NFC()
    alphabet = splitters.ByteLevel.alphabet()
    tok.train_from_iterator(
        texts,
        trainers.BpeTrainer(vocab_size=VOCAB_SIZE, initial_alphabet=alphabet, show_progress=False),
    )
    tok.add_special_tokens(["<|begin_of_text|>", "<|endoftext|>"])
    if shape == "llama3":
        start = _starting_with("<|begin_of_text|>", VOCAB_SIZE)
        tok.post_processor = processors.Sequence([processors.ByteLevel(trim_offsets=False), start])
    return _saved(tok, folder)


def ranks(texts: Sequence[str], folder: Path, shape: str) -> tuple[Path, dict[bytes, int]]:
    """The same vocabulary as a tiktoken file, and its ranks."""
    document = json.loads(byte_level(texts, folder, shape).read_text(encoding="utf-8"))
    table = {
        spelled_bytes(piece) or b"": rank for piece, rank in document["model"]["vocab"].items()
    }
    path = folder / "ranks.tiktoken"
    path.write_bytes(b"".join(b"%s %d\n" % (base64.b64encode(p), r) for p, r in table.items()))
    return path, table


def _starting_with(token: str, token_id: int) -> Any:
    return processors.TemplateProcessing(
        single=f"{token} $A", pair=f"{token} $A {token}:1 $B:1", special_tokens=[(token, token_id)]
    )


def _saved(tok: Any, folder: Path) -> Path:
    tok.save(str(folder / "tokenizer.json"))
    return folder / "tokenizer.json"
