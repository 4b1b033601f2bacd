"""`tokkit decode`: the text of each line of ids."""

import re
import sys
from typing import Annotated

from typer import Argument, Option

from tokkit.cli import options
from tokkit.cli.output import print_lines, to_json
from tokkit.cli.paths import Reads, text_files
from tokkit.corpus.readers.lines import Lines, check_encoding, read_lines
from tokkit.corpus.readers.sources import find_sources
from tokkit.errors import InputError
from tokkit.support.terminal import printable
from tokkit.tokenizer import Tokenizer

_ID = r"[0-9]{1,18}+"
_ROW = re.compile(rf"(?:{_ID}(?:(?:\s*+,\s*+|\s++){_ID})*+)?")


def command(
    source: options.Tokenizer,
    files: Annotated[
        list[str] | None,
        Argument(metavar="FILE", help="Lines of ids: 1 2 3, or [1, 2, 3]."),
        Reads(text_files),
    ] = None,
    skip_special_tokens: Annotated[
        bool, Option("--skip-special-tokens", help="Leave special tokens out of the text.")
    ] = False,
    *,
    loading: options.Loading,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Print the text of each line of ids. Reads standard input without FILE."""
    check_encoding(encoding)
    sources = find_sources(files or "-")
    tokenizer = loading.open(source)
    for file in sources:
        for lines in read_lines(file.blocks(), str(file), encoding):
            texts = _decode(tokenizer, lines, str(file), skip_special_tokens)
            if as_json:
                texts = [to_json(text) for text in texts]
            elif sys.stdout.isatty():  # a file or a pipe gets the exact text
                texts = [printable(text, keep="\t\n") for text in texts]
            print_lines(texts)


def _decode(tokenizer: Tokenizer, lines: Lines, name: str, skip: bool) -> list[str]:
    try:
        return tokenizer.decode_batch(map(_ids, lines.split()), skip_special_tokens=skip)
    except InputError:
        for number, line in enumerate(lines.split(), lines.first):
            try:
                tokenizer.decode(_ids(line))
            except InputError as error:
                raise InputError(f"{name}, line {number}: {error}") from None
        raise


def _ids(line: str) -> list[int]:
    row = line.strip().lstrip("\ufeff")  # files that were joined keep their marks
    if "\r" in row:
        raise InputError("A carriage return alone ends no line. Save the file with LF or CRLF.")
    if row.startswith("[") and row.endswith("]"):
        row = row[1:-1].strip()
    words = row.replace(",", " ").split()
    if not _ROW.fullmatch(row):
        wrong = next((word for word in words if not re.fullmatch(_ID, word)), row)
        raise InputError(f"{wrong[:40]!r} is not an id. Write ids as 1 2 3, or as [1, 2, 3].")
    return list(map(int, words))
