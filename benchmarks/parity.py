"""Times parity_bpe against tokenizers' ParityBpeTrainer, and shows what each language pays.

    python benchmarks/parity.py MAJOR:MB MINOR:MB... [--size 32000] [--variants ratios window]
        [--ratios R...] [--parallel FILE...] [--repeats 3]

A corpus is UTF-8, one text a line. Every 50th line is held out, and training takes the first MB
of the rest. `--parallel` has a file for each corpus, all saying the same. The clock runs from the
texts in memory to the trained tokenizer. It fails if the two trainers' merges differ.
"""

import argparse
import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import tokenizers
from tokenizers.trainers import ParityBpeTrainer

import tokkit
from tokkit.corpus import Mix
from tokkit.vocab import compare

Groups = dict[str, list[str]]
HELD_OUT_EVERY = 50
VARIANTS: dict[str, dict[str, Any]] = {
    "ratios": {},
    "parallel": {},
    "warm-up": {"global_merges": 1000},
    "window": {"window_size": 100, "alpha": 1.2},
}


def divide(argument: str) -> tuple[str, list[str], list[str]]:
    """The corpus's name, its lines to train on, and those held out."""
    path, _, megabytes = argument.rpartition(":")
    room, train, held_out = float(megabytes) * 1e6, [], []
    for number, line in enumerate(tokkit.read_texts(path), 1):
        if number % HELD_OUT_EVERY == 0:
            held_out.append(line)
        elif (room := room - len(line.encode())) >= 0:
            train.append(line)
    return Path(path).stem, train, held_out


def peer(groups: Groups, size: int, **options: Any) -> Any:
    parallel, ratios = options.pop("parallel", None), options.pop("ratios", None)
    byte_level = tokenizers.pre_tokenizers.ByteLevel
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE())
    tokenizer.pre_tokenizer = byte_level(add_prefix_space=False)
    trainer = ParityBpeTrainer(
        num_merges=size - 256,
        variant="window" if "window_size" in options else "base",
        initial_alphabet=byte_level.alphabet(),
        show_progress=False,
        **options,
    )
    target = (
        {"dev_iterators": list(parallel.values())} if parallel else {"ratio": list(ratios.values())}
    )
    trainer.train_from_iterator(tokenizer, list(groups.values()), **target)
    return tokenizer


def timed(train: Callable[[], Any], repeats: int) -> tuple[float, Any]:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = train()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--size", type=int, default=32000)
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    parser.add_argument("--ratios", nargs="+", type=float)
    parser.add_argument("--parallel", nargs="+")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    parts = list(map(divide, given.corpora))
    groups = {name: train for name, train, _ in parts}
    ratios = dict(zip(groups, given.ratios or [1] * len(groups), strict=True))
    parallel = given.parallel and {
        name: [" ".join(tokkit.read_texts(path))]
        for name, path in zip(groups, given.parallel, strict=True)
    }
    ours = partial(tokkit.train, texts=Mix(groups), vocab_size=given.size, split="gpt2")
    trained = {"bbpe": ours("bbpe")}

    print("| Variant | tokkit, seconds | tokenizers, seconds | Times as fast |\n|---|---|---|---|")
    for variant in given.variants:
        if variant == "parallel" and not parallel:
            continue
        target = {"parallel": parallel} if variant == "parallel" else {"ratios": ratios}
        options = target | VARIANTS[variant]
        seconds, trained[variant] = timed(partial(ours, "parity_bpe", **options), given.repeats)
        theirs, tokenizer = timed(partial(peer, groups, given.size, **options), given.repeats)
        merges = map(tuple, json.loads(tokenizer.to_str())["model"]["merges"])
        if tuple(merges) != trained[variant].spec.model.merge_pairs:
            sys.exit(f"The merges differ: {variant}.")
        print(f"| {variant} | {seconds:.2f} | {theirs:.2f} | {theirs / seconds:.1f} |", flush=True)

    rows = compare(trained, {name: held_out for name, _, held_out in parts}).rows
    titles = [f"{name}, bytes per token" for name in groups]
    if parallel:
        rows += compare(trained, parallel, parallel=True).rows
        titles += [f"{name}, parallel tokens" for name in groups]
    print(f"\n| Tokenizer | {' | '.join(titles)} |\n|---|{'---|' * len(titles)}")
    for name in trained:
        own = [row for row in rows if row.tokenizer == name]
        cells = [f"{row.bytes_per_token:.2f}" for row in own[: len(groups)]]
        cells += [f"{row.tokens:,}" for row in own[len(groups) :]]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
