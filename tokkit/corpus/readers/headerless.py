"""Recognizes a table that has no header, whose columns go by number."""

import re
from collections import Counter
from contextlib import suppress
from itertools import zip_longest

from tokkit.corpus.readers.cells import DELIMITERS, Header, quoted_rows
from tokkit.corpus.readers.fields import DEFAULT_FIELD, FIELD, Tally, Wanted, matches
from tokkit.errors import InputError

_COLUMN = re.compile(r"[1-9][0-9]{0,4}")
_QUOTED = re.compile(r'"[^"]*"?')
_NUMBER = re.compile(r"\s*[-+]?[0-9][0-9.,]*\s*")


def numbered_header(head: list[str], wanted: Wanted, delimiter: str) -> Header | None:
    """The header "1", "2", ... if the field is the number of a column, and not a name."""
    field = wanted.fields[0]
    if not _COLUMN.fullmatch(field):
        return None
    delimiter = _delimiter(head, wanted, delimiter)
    rows = _rows(head, delimiter)
    width, _ = _usual_width(rows)
    if int(field) > width:
        return None
    if _starts_with_names(rows):
        if matches(field, rows[0]):
            return None
        names = ", ".join(map(repr, rows[0]))[:400]
        cause = f"{wanted.name} seems to start with a header or a title: {names}. "
        fix = "A number names a column only where there is none. Pass a name to "
        raise InputError(cause + fix, FIELD, ", after adding a header if that row is data.")
    if matches(field, rows[0]):
        what = f"First rows read as data that could be a header with the name {field!r}"
        wanted.tally.add(what, wanted.place(1))
    if padded := _is_padded(head, delimiter):
        what = "Tables whose spaces after delimiters were dropped (to keep them, add a header)"
        wanted.tally.add(what, wanted.place(1))
    return Header(0, [str(column + 1) for column in range(width)], delimiter, padded)


def _is_padded(head: list[str], delimiter: str) -> bool:
    """Whether spaces follow the delimiters, though maybe not before a quoted cell."""
    bare = _QUOTED.sub('""', "\n".join(head))
    unquoted = bare.count(delimiter) - bare.count(delimiter + '"')
    return delimiter != "\t" and 0 < unquoted == bare.count(delimiter + " ")


def _delimiter(head: list[str], wanted: Wanted, usual: str) -> str:
    """The one that cuts the most rows into the same number of cells."""
    shapes = {candidate: _usual_width(_rows(head, candidate)) for candidate in DELIMITERS}
    fitting = {candidate: rows for candidate, (width, rows) in shapes.items() if width > 1}
    if not fitting or (usual == "\t" and usual in fitting):
        return usual
    best = [candidate for candidate, rows in fitting.items() if rows == max(fitting.values())]
    if len(best) > 1:
        raise InputError(
            f"{wanted.name} has no header to show whether {best[0]!r} or {best[1]!r} stands "
            "between its cells. Add one."
        )
    return best[0]


def _rows(head: list[str], delimiter: str) -> list[list[str]]:
    rows, header = [], Header(0, [], delimiter, _is_padded(head, delimiter))
    with suppress(InputError):  # the head may end inside a cell, and a wrong delimiter soon fails
        for row in quoted_rows(head, 1, header, Wanted("", [], Tally())):
            rows.append(row.cells)
    if delimiter == "\t" and not (rows and len(rows[0]) > 1):  # its quotes may be text
        rows = [line.split("\t") for line in head]
    return [cells for cells in rows if any(cells)]


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    """The commonest number of cells, and how many rows have it."""
    return Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)


def _starts_with_names(rows: list[list[str]]) -> bool:
    first, *others = rows
    filled = [cell for cell in first if cell]
    is_from_pandas = filled == [str(number) for number in range(len(filled))]
    is_title = len(filled) == 1 and others and all(sum(map(bool, row)) > 1 for row in others)
    is_above_numbers = others and any(
        name.strip() and not _NUMBER.fullmatch(name) and all(map(_NUMBER.fullmatch, cells))
        for name, *cells in zip_longest(*rows, fillvalue="")
    )
    return bool(is_from_pandas or is_title or is_above_numbers or matches(DEFAULT_FIELD, first))
