"""Times `tokkit pack` against `encode_flat` on the same text, and measures its peak memory.

    python benchmarks/packing.py TOKENIZER CORPUS... [--megabytes 100 1000] [--end-token TOKEN]

The corpora are UTF-8, one text a line, and are repeated to each size. `pack` is timed as a whole
command, from the start of Python until the shards are on disk. `encode_flat` is timed on strings
already in memory, one call for each 32 MB. The result is a Markdown table.
"""

import argparse
import itertools
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

CALL_BYTES = 32_000_000
# Reports the peak of the process itself. A parent's count of it would include the parent's own.
PACK = """
import atexit, pathlib, re, sys, tokkit.cli
status = pathlib.Path("/proc/self/status")
peak = lambda: re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1]
atexit.register(lambda: print(peak(), file=sys.stderr))
tokkit.cli.main()
"""


def blocks(path: Path, size: int) -> Iterator[bytes]:
    with path.open("rb") as file:
        while block := file.read(size) + file.readline():
            yield block if block.endswith(b"\n") else block + b"\n"


def write_corpus(corpora: list[Path], megabytes: int, path: Path) -> None:
    with path.open("wb") as file:
        for corpus in itertools.cycle(corpora):
            for block in blocks(corpus, 1 << 20):
                if file.tell() >= megabytes * 1e6:
                    return
                file.write(block)


def time_encode_flat(source: str, path: Path) -> tuple[float, int, int]:
    """Seconds, texts and tokens."""
    import tokkit

    tokenizer = tokkit.load(source)
    tokenizer.encode_flat(["warm"])
    seconds, texts, tokens = 0.0, 0, 0
    for block in blocks(path, CALL_BYTES):
        lines = block.decode().replace("\r\n", "\n").split("\n")[:-1]
        start = time.perf_counter()
        ids, _ = tokenizer.encode_flat(lines)
        seconds += time.perf_counter() - start
        texts, tokens = texts + len(lines), tokens + len(ids)
    return seconds, texts, tokens


def time_pack(source: str, path: Path, end_token: str | None) -> tuple[float, float, int]:
    """Seconds, peak megabytes and tokens."""
    line = [sys.executable, "-c", PACK, "pack", source, str(path), "-o", f"{path}.packed", "--json"]
    line += ["--end-token", end_token] if end_token else []
    start = time.perf_counter()
    result = subprocess.run(line, capture_output=True, text=True)
    seconds = time.perf_counter() - start
    if result.returncode:
        sys.exit(result.stderr)
    return seconds, int(result.stderr.split()[-1]) * 1024 / 1e6, json.loads(result.stdout)["tokens"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("tokenizer")
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--megabytes", type=int, nargs="+", default=[100, 1000])
    parser.add_argument("--end-token")
    given = parser.parse_args()
    print("| Text, MB | `encode_flat`, MB/s | `pack`, MB/s | Share | `pack`'s peak, MB |")
    print("|---:|---:|---:|---:|---:|")
    for megabytes in given.megabytes:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "corpus.txt")
            write_corpus(given.corpora, megabytes, path)
            size = path.stat().st_size / 1e6
            flat, texts, tokens = time_encode_flat(given.tokenizer, path)
            packed, peak, written = time_pack(given.tokenizer, path, given.end_token)
        if written != tokens + (texts if given.end_token else 0):
            sys.exit(f"pack wrote {written:,} tokens for {tokens:,} in {texts:,} texts.")
        speeds = f"{size / flat:.0f} | {size / packed:.0f} | {flat / packed:.0%}"
        print(f"| {size:,.0f} | {speeds} | {peak:.0f} |", flush=True)


if __name__ == "__main__":
    main()
