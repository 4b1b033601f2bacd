"""Reads JSON Lines: an object on each line."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from tokkit.corpus.readers.fields import Wanted
from tokkit.corpus.readers.json_arrays import array_records
from tokkit.corpus.readers.lines import Lines, decoded, row_blocks
from tokkit.corpus.readers.records import Record
from tokkit.corpus.readers.sources import BLOCK_BYTES
from tokkit.errors import InputError

_NOT_IN_LINES = re.compile(rb"\s*(\[|\{[ \t]*[\r\n])")


def json_records(utf8: Iterator[bytes], wanted: Wanted) -> Iterator[Record]:
    """The objects of JSON Lines or of a JSON array, as the start of the file shows."""
    in_lines, utf8 = is_in_lines(utf8)
    if in_lines:
        return line_records(row_blocks(utf8, wanted.name), wanted)
    return array_records(decoded(utf8, wanted.name), wanted)


def is_in_lines(utf8: Iterator[bytes]) -> tuple[bool, Iterator[bytes]]:
    """Whether the file is JSON Lines, and its content with none used up."""
    start = b""
    for block in utf8:
        start += block
        if len(start.strip()) > 1 or len(start) > BLOCK_BYTES:
            break
    return not _NOT_IN_LINES.match(start), chain([start], utf8)


def line_records(blocks: Iterable[Lines], wanted: Wanted) -> Iterator[Record]:
    parse = json.JSONDecoder(strict=False).decode  # a typed tab in a string is just a tab
    for number, line in chain.from_iterable(enumerate(b.split(), b.first) for b in blocks):
        try:
            record = parse(line.lstrip("\ufeff"))  # files that were joined keep their marks
        except (ValueError, RecursionError) as error:
            if line.lstrip("\ufeff").strip():
                raise _not_json(error, line, wanted, number) from None
            wanted.tally.add("Blank rows skipped", wanted.place(number))
            continue
        if not isinstance(record, dict):
            raise wanted.no_object(record, wanted.place(number))
        yield wanted.place(number), record


def _not_json(error: Exception, line: str, wanted: Wanted, number: int) -> InputError:
    if isinstance(error, json.JSONDecodeError):
        cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
    else:
        cause = "nested too deeply" if isinstance(error, RecursionError) else "a number is too long"
    if "}\r{" in line:
        fix = "Only some lines end in a carriage return alone: save the file with LF or CRLF."
    elif line.strip() == "{":
        fix = "`jq -c .` puts each on one line."
    else:
        fix = "Mend or remove this line."
    return InputError(
        f"{wanted.place(number)}: not JSON ({cause}). Each line must hold one whole object. {fix}"
    )
