"""Each library by its fastest public calls, and one timed run of one of them in this process.

encoding.py starts this file afresh for every measurement, at times in the peers' environment.
"""

import importlib
import json
import os
import pickle
import sys
import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

SENTENCE_LENGTH = 60
SENTENCES = 20_000
SPARE_BYTES = 128 << 20
# Whole programs, which import nothing of this file's.
STARTS = {
    "tokkit": "import sys; sys.path.append(sys.argv[2]); import tokkit; "
    "print(tokkit.load(sys.argv[1]).encode('word'))",
    "tokenizers": "import sys, tokenizers; tok = tokenizers.Tokenizer.from_file(sys.argv[1]); "
    "print(list(tok.compile().encode('word', add_special_tokens=False).ids))",
}


@dataclass
class Calls:
    """`rows` turns the result of `batch` into a sequence of ids for each text. It is not timed."""

    batch: Callable[[list[str]], Any]
    rows: Callable[[Any], Any]
    one: Callable[[str], Any]
    decode: Callable[[list[list[int]]], Any] | None = None
    segment: Callable[[str], Any] | None = None


def cut(ids: Any, starts: Any) -> list[Any]:
    return [ids[start:end] for start, end in pairwise(map(int, starts))]


def tokkit(library: Any, path: str, threads: int) -> Calls:
    tok = library.load(path)
    allowed = "all" if path.endswith(".json") else ()  # as the peers read each kind of file
    batch = partial(tok.encode_flat, threads=threads, allowed_special=allowed)
    return Calls(
        batch,
        lambda flat: cut(*flat),
        lambda text: tok.encode(text, allowed_special=allowed),
        tok.decode_batch,
        lambda text: tok.segment(text, allowed_special=allowed),
    )


def tokenizers(library: Any, path: str, threads: int) -> Calls:
    tok = library.Tokenizer.from_file(path)
    plain = {"add_special_tokens": False}

    def rows(encodings: Any) -> list[Any]:
        return [encoding.ids for encoding in encodings]

    def segment(text: str) -> Any:
        encoding = tok.encode(text, add_special_tokens=False)
        return encoding.ids, encoding.tokens, encoding.offsets

    if hasattr(tok, "compile"):
        tok = tok.compile()
        return Calls(
            partial(tok.encode_batch, **plain),
            rows,
            lambda text: tok.encode(text, add_special_tokens=False).ids,
            lambda rows: [tok.decode(row, False) for row in rows],
        )
    return Calls(
        partial(tok.encode_batch_fast, **plain),
        rows,
        lambda text: tok.encode(text, add_special_tokens=False).ids,
        partial(tok.decode_batch, skip_special_tokens=False),
        segment,
    )


def gigatoken(library: Any, path: str, threads: int) -> Calls:
    tok = library.Tokenizer(path)
    return Calls(
        partial(tok.encode_batch, parallel=threads > 1),
        lambda rows: cut(rows.layout.content.data, rows.layout.offsets.data),
        tok.encode,
        lambda rows: [tok.decode(row).decode(errors="replace") for row in rows],
    )


def fastokens(library: Any, path: str, threads: int) -> Calls:
    tok = library.Tokenizer.from_file(path)
    return Calls(
        tok.encode_batch_flat,
        lambda flat: cut(memoryview(flat[0]).cast("I"), memoryview(flat[1]).cast("Q")),
        lambda text: tok.encode(text).ids,
        tok.decode_batch,
    )


snaptokens = fastokens  # a fork, with the same calls


def splintr(library: Any, path: str, threads: int) -> Calls:
    tok = library.from_json(path)
    full, bare = tok.encode("a"), tok.encode_raw("a")  # its batches always get the template
    before = full.index(bare[0])
    after = len(full) - before - len(bare)

    def rows(flat: Any) -> list[Any]:
        found = cut(memoryview(flat[0]).cast("I"), memoryview(flat[1]).cast("Q"))
        return [row[before : len(row) - after] for row in found]

    return Calls(tok.encode_batch_flat, rows, tok.encode_raw, tok.decode_batch)


def nanotoken(library: Any, path: str, threads: int) -> Calls:
    tok = library.Tokenizer(path)
    return Calls(
        partial(tok.encode_batch, add_special_tokens=False, parallel=threads > 1),
        list,
        lambda text: tok.encode(text, add_special_tokens=False),
        tok.decode_batch,
    )


def tokie(library: Any, path: str, threads: int) -> Calls:
    tok = library.Tokenizer.from_json(path)
    return Calls(
        partial(tok.encode_batch_flat, add_special_tokens=False),
        lambda flat: cut(flat[0], [0, *flat[1].cumsum()]),
        lambda text: tok.encode(text, False).ids,
        tok.decode_batch,
    )


def tiktoken(library: Any, path: str, threads: int) -> Calls:
    """It reads no tokenizer.json, so this takes the ranks from one that has a single pattern."""
    file = json.loads(Path(path).read_bytes())
    splits = file["pre_tokenizer"].get("pretokenizers")
    if file["model"].get("merges") is None or file["normalizer"] or (splits and len(splits) != 2):
        raise ValueError("tiktoken has no such pipeline")
    gpt2 = importlib.import_module("tiktoken_ext.openai_public").r50k_pat_str
    pattern = splits[0]["pattern"]["Regex"] if splits else gpt2
    moved = [*range(33), *range(127, 161), 173]
    to_bytes = {256 + at: byte for at, byte in enumerate(moved)}
    vocab = file["model"]["vocab"].items()
    ranks = {piece.translate(to_bytes).encode("latin-1"): rank for piece, rank in vocab}
    special = {token["content"]: token["id"] for token in file["added_tokens"]}
    tok = library.Encoding("timed", pat_str=pattern, mergeable_ranks=ranks, special_tokens=special)
    one = partial(tok.encode, allowed_special="all")
    return Calls(
        lambda texts: list(map(one, texts)), list, one, lambda rows: list(map(tok.decode, rows))
    )


def sentencepiece(library: Any, path: str, threads: int) -> Calls:
    tok = library.SentencePieceProcessor(model_file=path, num_threads=threads)
    return Calls(partial(tok.encode, return_type="numpy"), list, tok.encode, tok.decode)


LIBRARIES = {
    "tokkit": tokkit,
    "tokenizers": tokenizers,
    "gigatoken": gigatoken,
    "fastokens": fastokens,
    "snaptokens": snaptokens,
    "splintr": splintr,
    "nanotoken": nanotoken,
    "tokie": tokie,
    "tiktoken": tiktoken,
    "sentencepiece": sentencepiece,
}


def load(name: str, path: str, threads: int) -> tuple[Calls, float]:
    """The library's calls, and the seconds that loading and a first call take."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-threads:])
    os.environ["RAYON_NUM_THREADS"] = str(threads)
    library = importlib.import_module(name)
    if name == "tokkit":
        library.formats()  # imports its plugins, as a peer's import loads all of its code
    start = time.perf_counter()
    calls = LIBRARIES[name](library, path, threads)
    calls.batch(["warm up"])
    return calls, time.perf_counter() - start


def measure(calls: Calls, texts: list[str], task: str, seconds: float) -> tuple[float, list[int]]:
    """The seconds that the task takes, given those of loading, and a checksum of each text."""

    def timed(function: Any, argument: Any) -> tuple[float, Any]:
        start = time.perf_counter()
        result = function(argument)
        return time.perf_counter() - start, result

    def each(function: Any) -> Callable[[list[str]], None]:
        def run(texts: list[str]) -> None:
            for text in texts:
                function(text)

        function("warm up")
        return run

    if task == "load":
        texts = texts[:100]
    elif task == "sentence":
        texts = [text[:SENTENCE_LENGTH] for text in texts if len(text) >= SENTENCE_LENGTH // 2]
        texts = texts[:SENTENCES]
        seconds = timed(each(calls.one), texts)[0] / len(texts)
    elif task == "segment":
        seconds = timed(each(calls.segment), texts)[0]
    np.ones(SPARE_BYTES, np.uint8)  # a virtual machine may take long to hand out untouched memory
    batch_seconds, result = timed(calls.batch, texts)
    rows = [np.asarray(row, np.uint32) for row in calls.rows(result)]
    if task == "decode" and calls.decode:
        calls.decode([rows[0].tolist()])
        seconds = timed(calls.decode, [row.tolist() for row in rows])[0]
    return batch_seconds if task in ("flat", "two-cores") else seconds, list(map(zlib.crc32, rows))


if __name__ == "__main__":
    name, path, task, *corpora = sys.argv[1:]
    calls, seconds = load(name, path, 2 if task == "two-cores" else 1)
    for corpus in corpora:
        texts = pickle.loads(Path(corpus).read_bytes())
        print(json.dumps(measure(calls, texts, task, seconds)), flush=True)
    os._exit(0)  # some libraries take long to free their tables
