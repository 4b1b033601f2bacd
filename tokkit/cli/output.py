"""What commands print: results on standard output, everything else on standard error."""

import json
import sys
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from tokkit.support.files import write_files
from tokkit.support.progress import Listener, listening
from tokkit.support.terminal import printable


def note(message: str) -> None:
    """One line on standard error."""
    print(printable(message), file=sys.stderr, flush=True)


def say(line: str) -> None:
    """One line on standard output."""
    print(printable(line))


def to_json(value: object, *, indent: int | None = None) -> str:
    """JSON that is readable where it can be, and ASCII where a terminal could misread it."""
    text = json.dumps(value, ensure_ascii=False, indent=indent, allow_nan=False)
    return text if printable(text, keep="\n") == text else json.dumps(value, indent=indent)


def print_json(value: object) -> None:
    print(to_json(value, indent=2))


def print_lines(lines: Sequence[str]) -> None:
    """Print at once, so that the next program in a pipe need not wait."""
    if lines:
        print("\n".join(lines), flush=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns of plain text. Cells are made safe for the terminal."""
    from rich.cells import cell_len

    table = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    for row in table:
        cells = (c + " " * (width - cell_len(c)) for c, width in zip(row, widths, strict=True))
        print("  ".join(cells).rstrip())


def stream_progress() -> AbstractContextManager[Listener]:
    """Bars for a command that prints as it reads, if its output goes to a file.

    On a terminal, or through a pipe to one, they would mix with the output.
    """
    return listening(sys.stdout.seekable() and not sys.stdout.isatty())


def write_html(path: Path, page: str) -> None:
    write_files({path: page.encode(errors="backslashreplace")})
