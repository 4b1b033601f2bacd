"""Times trainers, each run in a fresh process, and measures peak memory and compression.

    python benchmarks/training.py CORPUS... [--megabytes 9 32] [--sizes 8000 32000]
        [--algorithms bbpe bpe] [--trainers tokkit sentencepiece] [--repeats 3]

A corpus is UTF-8, one text a line. Every 50th line is held out, and training takes the first
`--megabytes` of the rest. The clock runs from the file on disk to the trained tokenizer, after the
library's import. The result is a Markdown table; a peer that is not installed is left out.
"""

import argparse
import importlib
import importlib.util
import itertools
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from trainers import TRAINERS

HELD_OUT_EVERY = 50
COLUMNS = (
    *("Corpus", "MB", "Ids", "Algorithm", "Trainer"),
    *("Seconds", "Times tokkit's", "Peak MB", "Bytes per token"),
)


def measure(algorithm: str, name: str, folder: str, size: str, threads: str) -> None:
    """One run, in this process."""
    library = importlib.import_module(name.split()[0])
    if library.__name__ == "tokkit":
        _ = library.algorithms(), library.has_kernel(), library.read_texts  # its lazy imports
    start = time.perf_counter()
    count_tokens = TRAINERS[algorithm][name](Path(folder, "train.txt"), int(size), int(threads))
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    held_out = Path(folder, "held-out.txt").read_bytes().splitlines()
    tokens = count_tokens([line.decode() for line in held_out])
    megabytes = peak * (1 if sys.platform == "darwin" else 1024) / 1e6
    print(json.dumps([seconds, megabytes, sum(map(len, held_out)) / tokens]))


def divide(corpus: Path, megabytes: float, folder: Path) -> int:
    """Write the two files, and return the size of the one to train on."""
    with (
        corpus.open("rb") as lines,
        (folder / "train.txt").open("wb") as train,
        (folder / "held-out.txt").open("wb") as held_out,
    ):
        size = 0
        for number, line in enumerate(lines, 1):
            line = line.rstrip(b"\r\n") + b"\n"
            if number % HELD_OUT_EVERY == 0:
                held_out.write(line)
            elif size < megabytes * 1e6:
                size += train.write(line)
    return size


class NoResult(Exception):
    """What the table shows in place of the seconds."""


def run(algorithm: str, name: str, folder: str, size: int, args: argparse.Namespace) -> list[float]:
    threads, limit = args.threads, args.time_limit
    command = [sys.executable, __file__, "--run", algorithm, name, folder, str(size), str(threads)]
    environment = {**os.environ, "RAYON_NUM_THREADS": str(threads)}
    try:
        done = subprocess.run(command, env=environment, capture_output=True, timeout=limit)
    except subprocess.TimeoutExpired:
        raise NoResult(f"over {limit:g}") from None
    if done.returncode:
        print(f"{name} failed to train {algorithm}:", done.stderr.decode(), file=sys.stderr)
        raise NoResult("fails")
    return [float(figure) for figure in json.loads(done.stdout.splitlines()[-1])]


def rows(args: argparse.Namespace, folder: str) -> Iterator[list[str]]:
    for size, algorithm in itertools.product(args.sizes, args.algorithms):
        ours = None
        for name in TRAINERS[algorithm]:
            is_wanted = not args.trainers or name in args.trainers
            if not is_wanted or not importlib.util.find_spec(name.split()[0]):
                continue
            try:
                runs = [run(algorithm, name, folder, size, args) for _ in range(args.repeats)]
            except NoResult as reason:
                yield [f"{size:,}", algorithm, name, str(reason), "", "", ""]
                continue
            seconds, peak, compression = min(runs)
            ours = seconds if name == "tokkit" else ours
            ratio = f"{seconds / ours:.1f}" if ours else ""
            figures = f"{seconds:.2f}", ratio, f"{peak:.0f}", f"{compression:.3f}"
            yield [f"{size:,}", algorithm, name, *figures]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    names = sorted({name for trainers in TRAINERS.values() for name in trainers})
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--megabytes", nargs="+", type=float, default=[9])
    parser.add_argument("--sizes", nargs="+", type=int, default=[8000])
    parser.add_argument("--algorithms", nargs="+", choices=TRAINERS, default=list(TRAINERS))
    parser.add_argument("--trainers", nargs="+", choices=names, help="all, if left out")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--repeats", type=int, default=1, help="the fastest run is shown")
    parser.add_argument("--time-limit", type=float, help="seconds after which a run is stopped")
    args = parser.parse_args()

    print("| " + " | ".join(COLUMNS) + " |\n" + "|---" * len(COLUMNS) + "|")
    for corpus, megabytes in itertools.product(args.corpora, args.megabytes):
        with tempfile.TemporaryDirectory() as folder:
            size = divide(corpus, megabytes, Path(folder))
            for row in rows(args, folder):
                print(
                    "| " + " | ".join([corpus.stem, f"{size / 1e6:.1f}", *row]) + " |", flush=True
                )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--run"]:
        measure(*sys.argv[2:])
    else:
        main()
