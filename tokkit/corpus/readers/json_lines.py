"""Reads JSON Lines: an object on each line."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from tokkit.corpus.readers.fields import Row, Wanted
from tokkit.errors import InputError
from tokkit.support.arguments import check_text

_ONE_DOCUMENT = "If the file is one JSON array, `jq -c '.[]'` turns it into JSON Lines."


def json_rows(lines: Iterable[str], wanted: Wanted) -> Iterator[Row]:
    for number, record in json_records(lines, wanted):
        yield tuple([_cell(record, field, wanted, number) for field in wanted.fields])


def json_records(lines: Iterable[str], wanted: Wanted) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object, after the number of its line."""
    parse = json.JSONDecoder(strict=False).decode  # a typed tab in a string is just a tab
    for number, line in enumerate(lines, 1):
        try:
            record = parse(line.lstrip("\ufeff"))  # files that were joined keep their marks
        except (ValueError, RecursionError) as error:
            if line.lstrip("\ufeff").strip():
                raise _not_json(error, line, wanted, number) from None
            wanted.tally.add("Blank rows skipped", wanted.place(number))
            continue
        if not isinstance(record, dict):
            raise InputError(
                f"{wanted.place(number)}: expected a JSON object with the field "
                f"{wanted.fields[0]!r}, not a value of type {type(record).__name__}. "
                + _ONE_DOCUMENT
            )
        yield number, record


def _cell(record: dict[str, Any], field: str, wanted: Wanted, number: int) -> str:
    if field in record:
        value = record[field]
    else:
        columns = wanted.columns(list(record), wanted.place(number))
        value = list(record.values())[columns[wanted.fields.index(field)]]
    if not isinstance(value, str):
        return wanted.text(value, field, wanted.place(number))
    try:
        return check_text(value)  # an escape can spell half of a character
    except InputError as error:
        raise InputError(f"{wanted.place(number)}: {error}") from None


def _not_json(error: Exception, line: str, wanted: Wanted, number: int) -> InputError:
    if isinstance(error, json.JSONDecodeError):
        cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
    else:
        cause = "nested too deeply" if isinstance(error, RecursionError) else "a number is too long"
    if "}\r{" in line:
        fix = "A carriage return alone ends no line: save the file with LF or CRLF."
    elif number == 1 and line.lstrip().startswith("["):
        fix = _ONE_DOCUMENT
    elif line.strip() == "{":
        fix = "`jq -c .` puts each on one line."
    else:
        fix = "Mend or remove this line."
    return InputError(
        f"{wanted.place(number)}: not JSON ({cause}). Each line must hold one whole object. {fix}"
    )
