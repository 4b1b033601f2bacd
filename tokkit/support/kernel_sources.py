"""Names the state of the kernel's source. The build runs this file to record it in the kernel."""

import sys
import zlib
from pathlib import Path

SOURCES = Path(__file__).parents[2] / "kernel"


def checksum(folder: Path) -> int:
    """A number that changes when any C++ file in `folder` does."""
    return zlib.crc32(b"".join(path.read_bytes() for path in sorted(folder.rglob("[!.]*.[ch]pp"))))


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(f"unsigned long source_checksum = {checksum(SOURCES)}ul;\n")
