"""Times tokkit and its peers on your text, in turn, each run in a fresh process.

    python benchmarks/encoding.py FILE... [--megabytes 16] [--tokenizers gpt2 ...]
        [--tasks flat two-cores sentence decode segment load start] [--peers gigatoken ...]
        [--repeats 3]

Each line of a file is a text, or the "text" field of a .jsonl line. The first `--megabytes` of
each file are timed, and the two trained vocabularies learn from what follows.

The peers need tokenizers 1.0, so the first run installs them in an environment of their own under
`--output`. `segment` is compared with the tokenizers 0.23 of this environment. Ids are compared
with tokkit's before a time is reported. The table goes to stdout and, with a chart, to `--output`.
"""

import argparse
import itertools
import json
import os
import pickle
import subprocess
import sys
import venv
from collections.abc import Iterator
from pathlib import Path

from encoding_report import TASKS, Cell, draw, tables
from encoding_subjects import SUBJECTS, Subject, published

import tokkit

PEERS = (
    *("tokenizers==1.0.*", "gigatoken==0.10.*", "fastokens==0.3.*", "nanotoken==0.1.*"),
    *("tokie==0.1.*", "tiktoken==0.14.*", "sentencepiece==0.2.*", "numpy"),
)
TRAINING_MEGABYTES = 8


def take(texts: Iterator[str], megabytes: float) -> tuple[list[str], int]:
    taken, size = [], 0
    while size < megabytes * 1e6 and (text := next(texts, None)) is not None:
        taken.append(text)
        size += len(text.encode())
    return taken, size


def peers_python(folder: Path) -> Path:
    python = folder / ("Scripts" if os.name == "nt" else "bin") / "python"
    if not (folder / "ready").exists():
        venv.create(folder, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", *PEERS], check=True, stdout=sys.stderr)
        (folder / "ready").touch()
    return python


def time_cell(cell: Cell, runs: dict[str, list[str | Path]], repeats: int) -> None:
    """Fill in the best time of each library, and how many texts get other ids than tokkit's."""
    expected: list[int] = []
    for _, (name, command) in itertools.product(range(repeats), runs.items()):
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            if name == "tokkit":
                sys.exit(done.stderr)
            print(f"{name} cannot run {cell.tokenizer}: {done.stderr[-200:]}", file=sys.stderr)
            continue
        seconds, checksums = json.loads(done.stdout.splitlines()[-1])
        if name == "tokkit":
            expected = checksums
        cell.differing[name] = sum(a != b for a, b in itertools.zip_longest(checksums, expected))
        cell.seconds[name] = min(seconds, cell.seconds.get(name, seconds))


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--megabytes", type=float, default=16)
    parser.add_argument(
        "--tokenizers",
        nargs="+",
        default=list(SUBJECTS),
        help=f"any of {', '.join(SUBJECTS)}; or org/name on the Hugging Face Hub",
    )
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=["flat"])
    parser.add_argument("--peers", nargs="*", help="only these; by default, all that apply")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--output", type=Path, default=Path("build/encoding"))
    parser.add_argument("--peers-python", type=Path, help="a Python that already has the peers")
    return parser.parse_args()


def main() -> None:
    options = arguments()
    options.output.mkdir(parents=True, exist_ok=True)
    python = options.peers_python or peers_python(options.output / "peers")
    worker = Path(__file__).with_name("encoders.py")

    corpora, training = [], []
    for number, file in enumerate(options.files):
        texts = iter(tokkit.read_texts([file], field="text" if file.suffix == ".jsonl" else None))
        timed, size = take(texts, options.megabytes)
        training += take(texts, TRAINING_MEGABYTES)[0]
        corpora.append((file.stem, options.output / f"texts-{number}.pickle", size))
        corpora[-1][1].write_bytes(pickle.dumps(timed))

    cells = []
    for tokenizer in options.tokenizers:
        every_peer = ("tokenizers", "gigatoken", "fastokens", "nanotoken", "tokie")
        subject = SUBJECTS.get(tokenizer) or Subject(published(tokenizer), every_peer)
        if subject.is_trained and not training:
            print(f"{tokenizer} is left out: no text is left to train it on.", file=sys.stderr)
            continue
        path = subject.make(options.output, training)
        peers = [peer for peer in subject.peers if options.peers is None or peer in options.peers]
        for task, (corpus, pickled, size) in itertools.product(options.tasks, corpora):
            if task in ("load", "start") and pickled != corpora[0][1]:
                continue
            job = [path, pickled, task]
            runs = {"tokkit": [sys.executable, worker, "tokkit", *job]}
            if task == "two-cores":
                runs["tokkit, one core"] = [*runs["tokkit"][:-1], "flat"]
            elif task != "segment":
                runs |= {peer: [python, worker, peer, *job] for peer in peers}
            elif "tokenizers" in peers:
                runs["tokenizers 0.23"] = [sys.executable, worker, "tokenizers", *job]
            cells.append(Cell(task, tokenizer, corpus, size))
            time_cell(cells[-1], runs, options.repeats)
            print(cells[-1].summary(), file=sys.stderr)

    report = tables(cells)
    print(report)
    (options.output / "results.md").write_text(report, encoding="utf-8")
    draw(cells, options.output / "results.svg")


if __name__ == "__main__":
    main()
