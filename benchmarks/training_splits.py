"""Times byte-level BPE training under splits that have no scanner, beside GPT-2's split.

    python benchmarks/training_splits.py CORPUS [--megabytes 12] [--size 32000] [--peer]

All runs share one process, and each time is the median of `--repeats`. `--peer` adds one run of
tokenizers with the same split.
"""

import argparse
import json
import statistics
import tempfile
import timeit
from functools import partial
from pathlib import Path
from typing import Any

from encoding_subjects import BLOOM, EXAONE, FALCON, SUPERBPE, byte_level, split
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

import tokkit
from tokkit.plugin import ByteLevelBpe, ByteLevelOptions, TrainRequest, WordPipeline, count_words
from training import divide

CLIP = r"'s|'t|'re|'ve|'m|'ll|'d|\p{L}+|\p{N}|[^\s\p{L}\p{N}]+"
SPLITS = {
    "GPT-2": [byte_level(use_regex=True)],
    "BLOOM": [split(BLOOM), byte_level()],
    "Falcon": FALCON,
    "CLIP": [{**split(CLIP), "behavior": "Removed", "invert": True}, byte_level()],
    "EXAONE": [split(EXAONE), byte_level()],
    "SuperBPE": [split(SUPERBPE), byte_level()],
}


def untrained(stages: list[Any]) -> Tokenizer:
    alphabet = {char: id for id, char in enumerate(sorted(pre_tokenizers.ByteLevel.alphabet()))}
    data = json.loads(Tokenizer(models.BPE(alphabet, [])).to_str())
    data["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": stages}
    return Tokenizer.from_str(json.dumps(data))


class WithSplitters(ByteLevelBpe):
    """`bbpe` takes one pattern, and Falcon has a chain."""

    name = "bbpe"

    def __init__(self, stages: list[Any], folder: Path) -> None:
        untrained(stages).save(str(folder / "tokenizer.json"))
        self._splitters = tokkit.load(folder / "tokenizer.json").spec.splitters

    def pipeline(self, options: ByteLevelOptions) -> WordPipeline:
        return WordPipeline((), self._splitters)


def request(algorithm: ByteLevelBpe, path: Path, size: int) -> TrainRequest:
    texts, options = tokkit.read_texts(path), ByteLevelOptions()
    return TrainRequest(
        algorithm=algorithm,
        texts=texts,
        vocab_size=size,
        special_tokens=(),
        options=options,
        given={},
        threads=2,
        use_kernel=True,
    )


def train(algorithm: ByteLevelBpe, path: Path, size: int) -> None:
    tokkit.Tokenizer(algorithm.train(request(algorithm, path, size)))


def train_peer(stages: list[Any], path: Path, size: int) -> None:
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=size, initial_alphabet=alphabet, show_progress=False)
    untrained(stages).train_from_iterator(tokkit.read_texts(path), trainer)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--megabytes", type=float, default=12)
    parser.add_argument("--size", type=int, default=32000)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--splits", nargs="+", choices=SPLITS, default=list(SPLITS))
    parser.add_argument("--peer", action="store_true")
    args = parser.parse_args()
    print("| Split | MB in distinct words | Seconds | Times the first | tokenizers' seconds |")
    print("|---" * 5 + "|")
    with tempfile.TemporaryDirectory() as folder:
        divide(args.corpus, args.megabytes, Path(folder))
        job, first = (Path(folder, "train.txt"), args.size), 0.0
        for name in args.splits:
            algorithm = WithSplitters(SPLITS[name], Path(folder))
            distinct = sum(map(len, count_words(request(algorithm, *job)))) / 1e6
            runs = timeit.repeat(partial(train, algorithm, *job), number=1, repeat=args.repeats)
            seconds = statistics.median(runs)
            first = first or seconds
            run_peer = partial(train_peer, SPLITS[name], *job)
            peer = f"{timeit.timeit(run_peer, number=1):.1f}" if args.peer else ""
            figures = f"{distinct:.2f} | {seconds:.2f} | {seconds / first:.1f} | {peer}"
            print(f"| {name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
