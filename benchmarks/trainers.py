"""Each trainer that `training.py` measures, with equal settings within an algorithm.

A trainer is called with a file of lines, a vocabulary size and a number of threads, after its
library is imported. It returns a function that counts the tokens of a list of texts.
"""

import io
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

CountTokens = Callable[[list[str]], int]
Trainer = Callable[[Path, int, int], CountTokens]

# The only split that gigatoken trains with.
GPT2 = r"""'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"""
BERT_SPECIALS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]


def _lines(path: Path) -> Any:
    with path.open(encoding="utf-8", newline="\n") as file:
        yield from (line[:-1] for line in file)


def _tokkit(algorithm: str, path: Path, size: int, threads: int, **options: Any) -> CountTokens:
    import tokkit

    texts = tokkit.read_texts([path])
    tok = tokkit.train(algorithm, texts, vocab_size=size, threads=threads, **options)

    def count(texts: list[str]) -> int:
        if algorithm != "wordpiece":
            return sum(map(len, tok.encode_batch(texts)))
        tokens = (token for text in texts for token in tok.segment(text))
        return sum(_cost(token.piece, token.start, token.end) for token in tokens)

    return count


def _cost(piece: str, start: int, end: int) -> int:
    """A word that became `[UNK]` costs a token a character, or losing text would look good."""
    return end - start if piece == "[UNK]" else 1


def _tokenizers(algorithm: str, path: Path, size: int, threads: int) -> CountTokens:
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers

    common = {"vocab_size": size, "show_progress": False}
    if algorithm == "bbpe":
        tok = Tokenizer(models.BPE())
        tok.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        trainer = trainers.BpeTrainer(initial_alphabet=tok.pre_tokenizer.alphabet(), **common)
    elif algorithm == "wordpiece":
        tok = Tokenizer(models.WordPiece(unk_token="[UNK]"))
        tok.normalizer = normalizers.BertNormalizer(lowercase=False)
        tok.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        trainer = trainers.WordPieceTrainer(special_tokens=BERT_SPECIALS, **common)
    elif algorithm == "bpe":
        tok = Tokenizer(models.BPE(unk_token="<unk>"))
        tok.pre_tokenizer = pre_tokenizers.Metaspace()
        trainer = trainers.BpeTrainer(special_tokens=["<unk>"], **common)
    else:
        tok = Tokenizer(models.Unigram())
        tok.pre_tokenizer = pre_tokenizers.Metaspace()
        trainer = trainers.UnigramTrainer(special_tokens=["<unk>"], unk_token="<unk>", **common)
    tok.train_from_iterator(_lines(path), trainer)
    return lambda texts: sum(
        _cost(piece, *span)
        for row in tok.encode_batch(texts)
        for piece, span in zip(row.tokens, row.offsets, strict=True)
    )


def _sentencepiece(algorithm: str, path: Path, size: int, threads: int) -> CountTokens:
    import sentencepiece

    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        input=str(path),
        model_writer=model,
        model_type=algorithm,
        vocab_size=size,
        num_threads=threads,
        byte_fallback=True,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        max_sentence_length=1 << 30,
        bos_id=-1,
        eos_id=-1,
        minloglevel=2,
    )
    load = sentencepiece.SentencePieceProcessor
    return lambda texts: sum(map(len, load(model_proto=model.getvalue()).encode(texts)))


def _rustbpe(path: Path, size: int, threads: int) -> CountTokens:
    import rustbpe

    tok = rustbpe.Tokenizer()
    tok.train_from_iterator(_lines(path), size, pattern=GPT2)
    return lambda texts: sum(map(len, tok.batch_encode(texts)))


def _gigatoken(path: Path, size: int, threads: int) -> CountTokens:
    import gigatoken

    vocab, _ = gigatoken.train_bpe(gigatoken.TextFileSource([str(path)], separator=b"\n"), size, [])

    def count(texts: list[str]) -> int:
        import tiktoken

        ranks = {piece: rank for rank, piece in vocab.items()}
        encoding = tiktoken.Encoding(
            "trained", pat_str=GPT2, mergeable_ranks=ranks, special_tokens={}
        )
        return sum(len(encoding.encode_ordinary(text)) for text in texts)

    return count


# For each algorithm, its trainers by name. The first word of a name is the library to import.
TRAINERS: dict[str, dict[str, Trainer]] = {
    "bbpe": {
        "tokkit": partial(_tokkit, "bbpe", split="gpt2"),
        "gigatoken": _gigatoken,
        "rustbpe": _rustbpe,
        "tokenizers": partial(_tokenizers, "bbpe"),
    },
    "superbpe": {
        "tokkit": partial(_tokkit, "superbpe"),
        "tokkit (bbpe)": partial(_tokkit, "bbpe"),
        "tokenizers (plain BPE)": partial(_tokenizers, "bbpe"),
    },
    "bpe": {
        "tokkit": partial(_tokkit, "bpe"),
        "sentencepiece": partial(_sentencepiece, "bpe"),
        "tokenizers (splits at spaces only)": partial(_tokenizers, "bpe"),
    },
    "wordpiece": {
        "tokkit": partial(_tokkit, "wordpiece"),
        "tokenizers": partial(_tokenizers, "wordpiece"),
        "tokkit (likelihood)": partial(_tokkit, "wordpiece", score="likelihood"),
    },
    "unigram": {
        "tokkit": partial(_tokkit, "unigram"),
        "sentencepiece": partial(_sentencepiece, "unigram"),
        "tokkit (likelihood)": partial(_tokkit, "unigram", loss="likelihood"),
        "tokkit (splits at spaces only)": partial(_tokkit, "unigram", split="whitespace"),
        "tokenizers (splits at spaces only)": partial(_tokenizers, "unigram"),
    },
}
