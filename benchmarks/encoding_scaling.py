"""Checks that time is linear on awkward text, and measures the memory that it takes (on Linux).

    python benchmarks/encoding_scaling.py TOKENIZER...

Each kind of text is encoded as one string of 1 MB and one of 10 MB.
"""

import random
import re
import sys
import time
from pathlib import Path

import numpy as np
from encoders import SPARE_BYTES

import tokkit

NO_SPACE = "".join(random.Random(0).choices("etaoinshrdlucm", k=10_000_000))
TEXTS = {
    "one letter": lambda size: "a" * size,
    "spaces": lambda size: " " * size,
    "digits": lambda size: "1234567890" * (size // 10),
    "combining marks": lambda size: "\u0301\u0323" * (size // 4),
    "no space": lambda size: NO_SPACE[:size],
}


def megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1000


def measure(tok: tokkit.Tokenizer, text: str) -> tuple[float, float]:
    """CPU seconds, and the peak of memory beyond the input and the output."""
    np.ones(SPARE_BYTES, np.uint8)  # a virtual machine may take long to hand out untouched memory
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, start = megabytes("VmRSS"), time.thread_time()
    ids, _ = tok.encode_flat([text], threads=1)
    return time.thread_time() - start, megabytes("VmHWM") - before - ids.nbytes / 1e6


def main() -> None:
    print("| Tokenizer | Text | Seconds for 10 MB | Times 1 MB's | Extra MB |")
    print("| --- | --- | --: | --: | --: |")
    for source in sys.argv[1:]:
        tok = tokkit.load(source)
        tok.encode_flat(["warm up"])
        for kind, make in TEXTS.items():
            small, _ = measure(tok, make(1_000_000))
            large, extra = measure(tok, make(10_000_000))
            name = Path(source).name
            print(f"| {name} | {kind} | {large:.3f} | {large / small:.1f} | {extra:.0f} |")


if __name__ == "__main__":
    main()
