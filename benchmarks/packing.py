"""Times `tokkit pack` against gigatoken's `encode_files` with a save, as whole processes.

    python benchmarks/packing.py TOKENIZER.json CORPUS... [--megabytes 100 500] [--peer PYTHON]

The corpora are UTF-8, one text a line, and are repeated to each size, as plain text and as JSON
Lines. Blank lines are left out, since gigatoken skips them. Both sides must write the same ids.
PYTHON is an interpreter that has gigatoken. The result is a Markdown table of the best of each.
"""

import argparse
import hashlib
import itertools
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

import numpy as np

# Reports the peak of the process itself. A parent's count of it would include the parent's own.
PEAK = """
import atexit, pathlib, re, sys
status = pathlib.Path("/proc/self/status")
peak = lambda: re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1]
atexit.register(lambda: print(peak(), file=sys.stderr))
"""
PACK = "import tokkit.cli; tokkit.cli.main()"
PEER = """
import awkward, gigatoken, numpy
tokenizer, path, folder = sys.argv[1:]
if path.endswith(".jsonl"):
    source = gigatoken.JsonlFileSource([path])
else:
    source = gigatoken.TextFileSource([path], separator="\\n")
rows = awkward.to_layout(gigatoken.Tokenizer(tokenizer).encode_files(source))
ids = numpy.asarray(rows.content.data)
pathlib.Path(folder).mkdir()
numpy.save(f"{folder}/0.ids.npy", ids.astype("uint16") if ids.max() < 1 << 16 else ids)
numpy.save(f"{folder}/0.starts.npy", numpy.asarray(rows.offsets.data))
"""


def write_corpus(corpora: Iterable[Path], megabytes: int, path: Path) -> None:
    blocks = []
    for corpus in corpora:
        with corpus.open(encoding="utf-8") as file:
            while lines := file.readlines(1 << 20):
                texts: Iterable[str] = filter(None, (line.rstrip("\n") for line in lines))
                if path.suffix == ".jsonl":
                    quote = json.JSONEncoder(ensure_ascii=False).encode
                    texts = (f'{{"text": {quote(text)}}}' for text in texts)
                blocks.append("\n".join([*texts, ""]).encode())
    with path.open("wb") as output:
        for block in itertools.cycle(blocks):
            if output.tell() >= megabytes * 1e6:
                return
            output.write(block)


def measure(python: str, code: str, arguments: list[str], folder: Path) -> tuple[float, float, str]:
    """Seconds, peak megabytes, and a checksum of the ids."""
    start = time.perf_counter()
    result = subprocess.run([python, "-c", PEAK + code, *arguments, folder], capture_output=True)
    seconds = time.perf_counter() - start
    if result.returncode:
        sys.exit(result.stderr.decode())
    digest = hashlib.sha256()
    for shard in sorted(folder.glob("*.ids.npy")):
        digest.update(np.load(shard, mmap_mode="r").data)
    shutil.rmtree(folder)
    return seconds, int(result.stderr.split()[-1]) * 1024 / 1e6, digest.hexdigest()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("tokenizer")
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--megabytes", type=int, nargs="+", default=[100, 500, 1000])
    parser.add_argument("--formats", nargs="+", choices=["txt", "jsonl"], default=["txt", "jsonl"])
    parser.add_argument("--peer", default=sys.executable, metavar="PYTHON")
    parser.add_argument("--runs", type=int, default=3)
    given = parser.parse_args()
    print("| Input | MB | `pack`, s | gigatoken, s | Ratio | `pack`'s peak, MB | gigatoken's |")
    print("|---|---:|---:|---:|---:|---:|---:|")
    for format, megabytes in itertools.product(given.formats, given.megabytes):
        with tempfile.TemporaryDirectory() as folder:
            path, output = Path(folder, f"corpus.{format}"), Path(folder, "packed")
            write_corpus(given.corpora, megabytes, path)
            inputs, ours, theirs = [given.tokenizer, str(path)], [], []
            for _ in range(given.runs):
                ours.append(measure(sys.executable, PACK, ["pack", *inputs, "-o"], output))
                theirs.append(measure(given.peer, PEER, inputs, output))
        if len({checksum for _, _, checksum in ours + theirs}) > 1:
            sys.exit(f"The ids differ on {megabytes:,} MB of {format}.")
        (seconds, peak, _), (peer_seconds, peer_peak, _) = min(ours), min(theirs)
        times = f"{seconds:.2f} | {peer_seconds:.2f} | {peer_seconds / seconds:.2f}"
        print(f"| {format} | {megabytes:,} | {times} | {peak:.0f} | {peer_peak:.0f} |", flush=True)


if __name__ == "__main__":
    main()
