"""Checks that time is linear on awkward text, and measures the memory that it takes (on Linux).

    python benchmarks/encoding_scaling.py TOKENIZER...

Each kind of text is encoded as one string of 3 MB and one of 30 MB.
"""

import re
import sys
import time
from pathlib import Path

import numpy as np
from encoders import SPARE_BYTES

import tokkit


def drawn(characters: str, size: int) -> str:
    """About `size` bytes of the characters, which are all of one size, in random order."""
    points = np.array([ord(character) for character in characters], "<u4")
    count = size // len(characters[0].encode())
    return np.random.default_rng(0).choice(points, count).tobytes().decode("utf-32-le")


TEXTS = {
    "one letter": lambda size: "a" * size,
    "no space": lambda size: drawn("etaoinshrdlucm", size),
    "spaces": lambda size: " " * size,
    "newlines": lambda size: "\n" * size,
    "digits": lambda size: "1234567890" * (size // 10),
    "letter, digit": lambda size: "a1" * (size // 2),
    "combining marks": lambda size: "\u0301\u0323" * (size // 4),
    "emoji": lambda size: drawn("".join(map(chr, range(0x1F600, 0x1F640))), size),
    "CJK": lambda size: drawn("".join(map(chr, range(0x4E00, 0x5E00))), size),
}


def megabytes(field: str) -> float:
    kibibytes = re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    return int(kibibytes) * 1024 / 1e6


def measure(tok: tokkit.Tokenizer, text: str) -> tuple[float, float]:
    """CPU seconds, and the peak of memory beyond the input and the output."""
    np.ones(SPARE_BYTES, np.uint8)  # a virtual machine may take long to hand out untouched memory
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, start = megabytes("VmRSS"), time.thread_time()
    ids, _ = tok.encode_flat([text], threads=1)
    return time.thread_time() - start, megabytes("VmHWM") - before - ids.nbytes / 1e6


def main() -> None:
    print("| Tokenizer | Text | Seconds for 30 MB | Times 3 MB's | Extra MB |")
    print("| --- | --- | --: | --: | --: |")
    for source in sys.argv[1:]:
        tok = tokkit.load(source)
        tok.encode_flat(["warm up"])
        for kind, make in TEXTS.items():
            small, _ = measure(tok, make(3_000_000))
            large, extra = measure(tok, make(30_000_000))
            name = Path(source).name
            print(f"| {name} | {kind} | {large:.3f} | {large / small:.1f} | {extra:.0f} |")


if __name__ == "__main__":
    main()
