"""Times streaming against tokenizers' `DecodeStream`, and truncation as the text grows.

    python benchmarks/serving.py CORPUS TOKENIZER_JSON...

Each tokenizer is a tokenizer.json, or the name of a Hub repository that has one. The result is two
Markdown tables. Each cell is the best of five runs on one thread.
"""

import argparse
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import tokenizers
from huggingface_hub import hf_hub_download
from tokenizers.decoders import DecodeStream

import tokkit

STREAMED_IDS = 5000
MAX_TOKENS = 512
TEXT_SIZES = 10_000, 100_000, 10_000_000
STOPS = ["\nUser:", "</answer>"]


def microseconds(call: Callable[[], object]) -> float:
    return min(timeit.repeat(call, number=1, repeat=5)) * 1e6


def streaming(tok: tokkit.Tokenizer, peer: tokenizers.Tokenizer, text: str) -> list[str]:
    ids = tok.encode(tok.truncate(text, STREAMED_IDS))

    def ours(stop: list[str]) -> str:
        stream = tok.decoder(stop=stop)
        return "".join([stream.push(id) for id in ids])

    def theirs() -> str:
        stream = DecodeStream(skip_special_tokens=False)
        return "".join([stream.step(peer, id) or "" for id in ids])

    if not ours([]) == ours(STOPS) == theirs():
        raise SystemExit("The streams give different texts.")
    calls = partial(ours, []), partial(ours, STOPS), theirs
    plain, stopping, step = (microseconds(call) * 1000 / len(ids) for call in calls)
    return [f"{plain:.0f}", f"{stopping:.0f}", f"{step:.0f}", f"{plain / step:.2f}"]


def truncating(tok: tokkit.Tokenizer, texts: list[str]) -> list[str]:
    pad = next(iter(tok.vocab))
    calls: list[Callable[[str], object]] = [
        lambda text: tok.truncate(text, MAX_TOKENS),
        lambda text: tok.truncate(text, MAX_TOKENS, side="left"),
        lambda text: tok.encode_padded([text], max_length=MAX_TOKENS, pad_token=pad, threads=1),
    ]
    return [" / ".join(f"{microseconds(partial(c, t)):.0f}" for t in texts) for c in calls]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("tokenizers", nargs="+")
    args = parser.parse_args()
    with args.corpus.open(encoding="utf-8") as file:
        text = file.read(TEXT_SIZES[-1])
    texts = [(text * (size // len(text) + 1))[:size] for size in TEXT_SIZES]

    streams = ["| ns for each id | `push` | with two stops | `step` | `push` / `step` |"]
    cuts = [f'| µs, for {TEXT_SIZES} characters | `truncate` | `side="left"` | `encode_padded` |']
    streams.append("|---|---|---|---|---|")
    cuts.append("|---|---|---|---|")
    for name in args.tokenizers:
        path = name if Path(name).is_file() else hf_hub_download(name, "tokenizer.json")
        tok, peer = tokkit.load(path), tokenizers.Tokenizer.from_file(path)
        streams.append(f"| {name} | {' | '.join(streaming(tok, peer, text))} |")
        cuts.append(f"| {name} | {' | '.join(truncating(tok, texts))} |")
    print(*streams, "", *cuts, sep="\n")


if __name__ == "__main__":
    main()
