"""Times tokkit and its peers on your text, in turn, each run in a fresh process.

    python benchmarks/encoding.py FILE... [--tokenizers gpt2 ...] [--texts code ...]
        [--tasks flat two-cores ...] [--peers gigatoken ...] [--again] [--seconds 60]

Each line of a file is a text, or the "text" field of a .jsonl line. For each tokenizer, every peer
first runs a heat on the start of each text. The fastest then race tokkit, and each figure is the
median of `--repeats` runs. A peer's time counts only if every text got tokkit's ids.

`--output` keeps the peers' own environment, the tokenizers and the results. A cell that is already
there is not timed again, so short runs add up to one table, which is printed and charted.
"""

import argparse
import compileall
import itertools
import json
import os
import pickle
import shutil
import subprocess
import sys
import time
import venv
from collections.abc import Iterator
from dataclasses import asdict
from functools import cache
from importlib import import_module
from importlib.metadata import distribution
from pathlib import Path

from encoders import LIBRARIES, STARTS
from encoding_report import TASKS, Cell, draw, tables
from encoding_subjects import PACKAGES, SUBJECTS, published
from encoding_texts import MADE, take, texts_of

PEERS = (
    *("tokenizers==1.0.*", "gigatoken==0.10.*", "fastokens==0.3.*", "nanotoken==0.1.*"),
    *("tokie==0.1.*", "splintr-rs==0.22.*", "snaptokens==0.2.*", "tiktoken==0.14.*"),
    *("sentencepiece==0.2.*", "numpy"),
)
WORKER = Path(__file__).with_name("encoders.py")
# Unless the command names them, these tokenizers alone get the chat, the long text and every task.
IN_FULL = ("gpt2", "bert", "xlm-r", "tekken")
HEAT_MEGABYTES = 1
# A peer leaves a cell when it is this many times slower than the best: in the heat, then in a run.
HEAT_MARGIN, RUN_MARGIN = 1.6, 1.25

Command = list[str | Path]
Timing = tuple[float, list[int]]  # seconds, and a checksum of each text's ids


def install_peers(output: Path) -> Path:
    python = output / "peers" / ("Scripts" if os.name == "nt" else "bin") / "python"
    if not (output / "packages").exists():
        venv.create(output / "peers", with_pip=True)
        for wanted in PEERS, ("--no-deps", "--target", output / "packages", *PACKAGES):
            subprocess.run([python, "-m", "pip", "install", *wanted], check=True, stdout=sys.stderr)
    return python


def run(name: str, command: Command) -> list[Timing]:
    """A timing for each line printed. A peer that fails gives none for the rest of its work."""
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    if done.returncode and name.startswith("tokkit"):
        sys.exit(done.stderr)
    if done.returncode:
        print(f"{name} failed: {done.stderr.strip().splitlines()[-1:]}"[:200], file=sys.stderr)
    lines = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("[")]
    return lines if WORKER in command else [(seconds, ids) for ids in lines]


def race(cell: Cell, commands: dict[str, Command], repeats: int) -> None:
    """Run the libraries by turns, tokkit first."""
    for _ in range(repeats):
        for name, command in commands.items():
            for seconds, checksums in run(name, command):
                if name == "tokkit":
                    expected = checksums
                cell.runs.setdefault(name, []).append(seconds)
                if wrong := sum(a != b for a, b in itertools.zip_longest(checksums, expected)):
                    cell.differing[name] = wrong
        limit = RUN_MARGIN * cell.seconds(cell.rival) if cell.rival else 0
        close = [name for name in cell.exact_peers if min(cell.runs[name]) <= limit]
        commands = {name: commands[name] for name in commands if name in ("tokkit", *close)}


@cache
def as_installed(folder: Path) -> Path:
    """A copy of tokkit as pip lays it out, so that it can start in the peers' environment.

    In a checkout it would also checksum the kernel's source, and look through every test package.
    """
    shutil.rmtree(folder, ignore_errors=True)
    for package in "tokkit", "tokkit_plugins", "pluggy":
        for source in reversed(import_module(package).__path__):
            shutil.copytree(source, folder / package, dirs_exist_ok=True)
    (about := folder / "tokkit-0.dist-info").mkdir()
    for name in "METADATA", "entry_points.txt":
        (about / name).write_text(distribution("tokkit").read_text(name) or "", encoding="utf-8")
    compileall.compile_dir(folder, quiet=1)
    return folder


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.output = options, options.output
        (self.output / "inputs").mkdir(parents=True, exist_ok=True)
        self.python = install_peers(self.output)
        self.files = {file.stem: file for file in options.files}
        self.results = self.output / options.results
        kept = json.loads(self.results.read_bytes()) if self.results.exists() else []
        self.cells = {cell.key: cell for cell in (Cell(**fields) for fields in kept)}

    def keep(self, cell: Cell) -> None:
        self.cells[cell.key] = cell
        self.results.write_text(json.dumps([asdict(cell) for cell in self.cells.values()]))
        print(cell.summary(), file=sys.stderr)

    def tokenizer_file(self, name: str) -> Path:
        subject = SUBJECTS.get(name) or published(name)
        path = self.output / "inputs" / (name.replace("/", "--") + subject.suffix)
        if not path.exists():
            subject.make(path, self.output / "packages", dict(self.options.source).get(name))
        return path

    def texts_file(self, corpus: str, tokenizer: Path, *, heat: bool = False) -> tuple[Path, int]:
        """The pickled texts, and their size in UTF-8."""
        megabytes = HEAT_MEGABYTES if heat else self.options.megabytes
        owner = tokenizer.name if corpus == "chat" else "all"
        path = self.output / "inputs" / f"{corpus}-{megabytes:g}-{owner}.pickle"
        if not path.exists():
            texts = texts_of(corpus, self.files, tokenizer, megabytes)
            if heat:
                texts = take((text[: int(megabytes * 1e6)] for text in texts), megabytes)
            path.write_bytes(pickle.dumps(texts))
        return path, sum(len(text.encode()) for text in pickle.loads(path.read_bytes()))

    def command(self, library: str, path: Path, task: str, *texts: Path) -> Command:
        python = sys.executable if library == "tokkit" else self.python
        if task == "start":
            installed = as_installed(self.output / "installed")
            return [self.python, "-P", "-c", STARTS[library], path, installed]
        return [python, WORKER, library, path, task, *texts]

    def heat(self, tokenizer: str, path: Path, corpora: list[str]) -> None:
        """Each library loads once, and runs the start of every text."""
        inputs = [self.texts_file(corpus, path, heat=True) for corpus in corpora]
        cells = [Cell("heat", tokenizer, c, n) for c, (_, n) in zip(corpora, inputs, strict=True)]
        is_json = path.suffix == ".json"
        for name in (n for n in LIBRARIES if n == "tokkit" or (n != "sentencepiece") == is_json):
            timings = run(name, self.command(name, path, "flat", *(file for file, _ in inputs)))
            if name == "tokkit":
                expected = timings
            for cell, (seconds, found), (_, ids) in zip(cells, timings, expected, strict=False):
                cell.runs[name] = [seconds]
                if wrong := sum(a != b for a, b in itertools.zip_longest(found, ids)):
                    cell.differing[name] = wrong
        for cell in cells:
            self.keep(cell)

    def time_cell(self, task: str, tokenizer: str, path: Path, corpus: str) -> None:
        texts, size = self.texts_file(corpus, path)
        commands = {"tokkit": self.command("tokkit", path, task, texts)}
        heat = self.cells["heat", tokenizer, corpus]
        peers = heat.exact_peers
        if task == "two-cores":
            commands["tokkit, one core"], peers = self.command("tokkit", path, "flat", texts), []
        elif task == "segment":  # 1.0 gives no offsets
            old: Command = [sys.executable, *self.command("tokenizers", path, task, texts)[1:]]
            commands["tokenizers 0.23"], peers = old, []
        elif task == "start":
            peers = [peer for peer in peers if peer in STARTS]
        elif self.options.peers is not None:
            peers = self.options.peers
        elif task == "flat":  # the heat is short, so its runner-up always goes on
            close = [p for p in peers if heat.seconds(p) < HEAT_MARGIN * heat.seconds(peers[0])]
            peers = peers[: max(len(close), 2)]
        commands |= {peer: self.command(peer, path, task, texts) for peer in peers}
        cell = Cell(task, tokenizer, corpus, size)
        race(cell, commands, self.options.repeats)
        if cell.differing and not cell.rival and task == "flat":  # the next fastest may be exact
            rest = [peer for peer in heat.exact_peers if peer not in commands]
            commands = {peer: self.command(peer, path, task, texts) for peer in ["tokkit", *rest]}
            race(cell, commands, self.options.repeats)
        self.keep(cell)

    def wanted(self, tokenizer: str) -> Iterator[tuple[str, str, str]]:
        """The keys of a tokenizer's cells."""
        options, first = self.options, next(iter(self.files))
        in_full = tokenizer in IN_FULL
        usual = {
            "flat": [*self.files, *(MADE if in_full else MADE[:1])],
            "two-cores": [first, "long"] if in_full else [],
        }
        for task in options.tasks:
            others = [first] if in_full or options.tokenizers else []
            for corpus in options.texts or usual.get(task, others):
                if not (corpus == "chat" and tokenizer.endswith(".model")):
                    yield task, tokenizer, corpus

    def fill(self) -> None:
        deadline = time.monotonic() + self.options.seconds
        keys = [key for name in self.options.tokenizers or SUBJECTS for key in self.wanted(name)]
        for key in keys if self.options.again else ():
            self.cells.pop(key, None)
        due = [key for key in keys if key not in self.cells]
        for done, (task, tokenizer, corpus) in enumerate(due):
            if time.monotonic() > deadline:
                print(f"{len(due) - done} cells are left for the next run.", file=sys.stderr)
                return
            path = self.tokenizer_file(tokenizer)
            corpora = dict.fromkeys(corpus for _, name, corpus in due if name == tokenizer)
            if new := [c for c in corpora if ("heat", tokenizer, c) not in self.cells]:
                self.heat(tokenizer, path, new)
            self.time_cell(task, tokenizer, path, corpus)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("files", nargs="+", type=Path)
    add("--tokenizers", nargs="+", help=f"any of {', '.join(SUBJECTS)}; or org/name on the Hub")
    add("--texts", nargs="+", help=f"a file's name without its suffix, or {', '.join(MADE)}")
    add("--tasks", nargs="+", choices=TASKS, default=["flat", "two-cores", "start"])
    add("--peers", nargs="*", choices=LIBRARIES, help="race these, whatever the heat says")
    add("--source", nargs=2, action="append", default=[], metavar=("TOKENIZER", "FILE"))
    add("--megabytes", type=float, default=16)
    add("--repeats", type=int, default=3)
    add("--again", action="store_true", help="drop the kept results of the chosen cells")
    add("--seconds", type=float, default=float("inf"), help="start no cell after this long")
    add("--output", type=Path, default=Path("build/encoding"))
    add("--results", default="results.json", help="the name of the table under --output")
    return parser.parse_args()


def main() -> None:
    bench = Bench(arguments())
    bench.fill()
    cells = list(bench.cells.values())
    print(report := tables(cells))
    bench.results.with_suffix(".md").write_text(report, encoding="utf-8")
    draw(cells, bench.results.with_suffix(".svg"))


if __name__ == "__main__":
    main()
