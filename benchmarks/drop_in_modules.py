"""Times the drop-ins for sentencepiece and tiktoken against their libraries.

    python benchmarks/drop_in_modules.py CORPUS MODEL RANKS [--megabytes 2]

MODEL is a `.model` file, and RANKS a rank file, which runs with o200k's pattern. Each line of the
corpus is one text. Every call gets new objects, so no word has been cached. The result is a
Markdown table of seconds. Apart from Unigram training, unequal results are an error.
"""

import argparse
import io
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import sentencepiece
import tiktoken
from tiktoken.load import load_tiktoken_bpe

from tokkit.drop_in import sentencepiece as our_sentencepiece
from tokkit.drop_in import tiktoken as our_tiktoken
from tokkit.plugin import Pattern


def row(name: str, makers: list[Callable[[], Any]], call: Callable[[Any], object]) -> None:
    seconds, results = [], []
    for make in makers:
        subject = make()
        start = time.perf_counter()
        result = call(subject)
        seconds.append(time.perf_counter() - start)
        results.append(hash(repr(result)))
        del result
    if results[0] != results[1]:
        raise SystemExit(f"{name}: the results differ.")
    print(f"| {name} | {seconds[0]:.3f} | {seconds[1]:.3f} | {seconds[0] / seconds[1]:.1f} |")


def given(subjects: list[Any]) -> list[Callable[[], Any]]:
    return [lambda subject=subject: subject for subject in subjects]


def warm(make: Callable[[], Any]) -> Any:
    subject = make()
    subject.encode("a")
    return subject


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    for name in ("corpus", "model", "ranks"):
        parser.add_argument(name)
    parser.add_argument("--megabytes", type=float, default=2)
    args = parser.parse_args()
    with Path(args.corpus).open(encoding="utf-8") as file:
        texts = [line.rstrip("\n") for line in file.readlines(int(args.megabytes * 1e6))]
    print("| Call | Library | Drop-in | Times as fast |\n|---|---|---|---|")

    modules = [sentencepiece, our_sentencepiece]
    cold = [partial(module.SentencePieceProcessor, args.model) for module in modules]
    ready = [partial(warm, make) for make in cold]
    row("sentencepiece: load, and encode one word", given(cold), lambda make: make().encode("a"))
    row("`encode(text)`", ready, lambda sp: list(map(sp.encode, texts)))
    row("`encode(texts)`", ready, lambda sp: sp.encode(texts))
    row("`encode_as_pieces(text)`", ready, lambda sp: list(map(sp.encode_as_pieces, texts)))
    row("`encode_as_pieces(texts)`", ready, lambda sp: sp.encode_as_pieces(texts))

    def train(module: Any, kind: str) -> bytes | None:
        written = io.BytesIO()
        module.SentencePieceTrainer.train(
            sentence_iterator=iter(texts), model_writer=written, model_type=kind, minloglevel=2
        )
        return written.getvalue() if kind == "bpe" else None

    for kind in ("bpe", "unigram"):
        row(f"`train`, {kind}", given(modules), partial(train, kind=kind))

    settings = {
        "pat_str": Pattern.named("o200k").source,
        "mergeable_ranks": load_tiktoken_bpe(args.ranks),
        "special_tokens": {"<|endoftext|>": 1_000_000},
    }
    cold = [partial(module.Encoding, "test", **settings) for module in (tiktoken, our_tiktoken)]
    ready = [partial(warm, make) for make in cold]
    row("tiktoken: build, and encode one word", given(cold), lambda make: make().encode("a"))
    row("`encode(text)`", ready, lambda enc: list(map(enc.encode, texts)))
    row(
        "`encode_to_numpy(text)`",
        ready,
        lambda enc: sum(len(enc.encode_to_numpy(t)) for t in texts),
    )
    row("`encode_batch(texts)`", ready, lambda enc: enc.encode_batch(texts))


if __name__ == "__main__":
    main()
