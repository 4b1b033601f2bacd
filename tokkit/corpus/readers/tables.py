"""Reads CSV and TSV, as spreadsheets and database dumps write them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice

from tokkit.corpus.readers.cells import (
    DELIMITERS,
    LONE_RETURN,
    Header,
    TableRow,
    as_header,
    quoted_rows,
)
from tokkit.corpus.readers.fields import (
    FIELD,
    MARKS_DROPPED,
    MARKS_KEPT,
    Row,
    Tally,
    Wanted,
    matches,
)
from tokkit.corpus.readers.headerless import numbered_header
from tokkit.corpus.readers.tsv_quotes import none_swallowed, tsv_rows
from tokkit.errors import InputError

HEADER_LINES = 30
"""How far down a header may stand."""


def find_header(head: list[str], field: str, delimiter: str) -> Header | None:
    """The first line that names `field`, unless that is a title of the same word."""
    found = _naming(head, field, delimiter)
    first, second = next(found, None), next(found, None)
    if first and second and _filled(first) == 1 < _filled(second):
        between = head[first.line : second.line - 1]
        return first if any(line.strip(DELIMITERS + " ") for line in between) else second
    return first


def _naming(head: list[str], field: str, delimiter: str) -> Iterator[Header]:
    for number, line in enumerate(head, 1):
        for candidate in dict.fromkeys(delimiter + DELIMITERS):
            header = as_header(number, line, candidate)
            if line.count('"') % 2:  # a name may be wrapped onto the next lines
                with suppress(InputError):
                    wanted = Wanted("", [field], Tally())
                    names = next(quoted_rows(head[number - 1 :], number, header, wanted)).cells
                    header = replace(header, names=names)
            if matches(field, header.names):
                yield header
                break


def _is_under_titles(header: Header, head: list[str]) -> bool:
    """Whether all lines above are narrower. If not, the "header" may be a row of data."""
    above = (as_header(0, title, header.delimiter) for title in head[: header.line - 1])
    return max(map(_filled, above), default=0) < max(_filled(header), 2)


def table_rows(lines: Iterator[str], wanted: Wanted, *, is_tsv: bool) -> Iterator[Row]:
    """The rows under the header. In a TSV, quotes may be text; in a CSV they never are."""
    head = list(islice(lines, HEADER_LINES))
    if not any(line.strip() for line in head) and len(head) < HEADER_LINES:
        return
    header = table_header(head, wanted, "\t" if is_tsv else ",")
    body = chain(head[header.last_line :], lines)
    has_tabs = is_tsv and header.delimiter == "\t"
    if has_tabs and not (header.line and '"' in head[header.line - 1]):
        rows = tsv_rows(body, header, wanted)
    else:
        rows = quoted_rows(body, header.last_line + 1, header, wanted)
    if has_tabs and len(header.names) > 1:
        rows = none_swallowed(rows, header, wanted)
    yield from rows_under(header, rows, wanted)


def table_header(head: list[str], wanted: Wanted, delimiter: str) -> Header:
    """The header among the first lines of a table. It has every field that is wanted."""
    if header := numbered_header(head, wanted, delimiter):
        return header
    header = find_header(head, wanted.fields[0], delimiter)
    if header is None:
        header = _widest(head, delimiter)
    elif not _is_under_titles(header, head):
        names = ", ".join(map(repr, as_header(1, head[0], header.delimiter).names))[:400]
        cause = (
            f"{wanted.place(header.line)} names the field {wanted.fields[0]!r}, but the lines "
            "above are too wide to be titles. Remove them or, if line 1 is the header, name "
        )
        raise InputError(cause, "one of its fields with ", FIELD, f": {names}.")
    if "\r" in head[header.line - 1].rstrip("\r"):
        raise InputError(f"{wanted.place(header.line)}: {LONE_RETURN}")
    wanted.columns(header.names, wanted.place(header.line))
    if header.line > 1:
        wanted.tally.add("Lines above the header skipped", wanted.place(1), header.line - 1)
    return header


def rows_under(header: Header, rows: Iterator[TableRow], wanted: Wanted) -> Iterator[Row]:
    columns = wanted.columns(header.names, wanted.name)
    for number, cells, _ in _data(rows, header, wanted):
        if not cells[columns[0]] and _lacks_several(cells, header):
            what = "Empty texts from partly filled rows, which may be totals or units"
            wanted.tally.add(what, wanted.place(number))
        yield tuple([cells[column] for column in columns])


def _data(rows: Iterator[TableRow], header: Header, wanted: Wanted) -> Iterator[TableRow]:
    """The rows that are data. Any other is counted or refused."""
    width, names = len(header.names), _loosely(header.names)
    first: TableRow | None = None
    for row in rows:
        number, cells, had_mark = row
        if header.is_blank(cells):
            wanted.tally.add("Blank rows skipped", wanted.place(number))
            continue
        if not header.fits(cells):
            raise _misfit(row, header, wanted)
        may_be_header = header.line and cells[0].strip().casefold() in names
        if may_be_header and sorted(_loosely(cells)) == sorted(names):
            if _loosely(cells) != names:
                raise InputError(
                    f"{wanted.place(number)} repeats the header with its columns in another "
                    "order. Were two files joined? Name each by itself."
                )
            if width > 1 or had_mark:
                wanted.tally.add("Repeats of the header skipped", wanted.place(number))
                continue
            if cells == header.names:
                wanted.tally.add("Rows kept that may repeat the header", wanted.place(number))
        # A spare delimiter at the end of only some rows may be part of their texts.
        first = first or row
        if max(len(cells), width) != max(len(first.cells), width):
            raise _misfit(row if len(cells) > width else first, header, wanted)
        if len(cells) > width:
            wanted.tally.add("Rows whose spare last delimiter was dropped", wanted.place(number))
        if had_mark:
            wanted.tally.add(MARKS_DROPPED, wanted.place(number))
        if width == 1 and cells[0].endswith("\ufeff" + header.names[0]):  # wider ones do not fit
            wanted.tally.add(MARKS_KEPT, wanted.place(number))
        yield row


def _lacks_several(cells: list[str], header: Header) -> bool:
    return sum(1 for name, cell in zip(header.names, cells, strict=False) if name and not cell) > 1


def _loosely(names: list[str]) -> list[str]:
    return [name.strip().casefold() for name in names]


def _misfit(row: TableRow, header: Header, wanted: Wanted) -> InputError:
    others = "the header has" if header.line else "others have"
    return InputError(
        f"{wanted.place(row.line)}: the row has {len(row.cells)} cells, but {others} "
        f"{len(header.names)}. Put a text that holds {header.delimiter!r} or a line "
        "break in double quotes, and remove any row that is not data."
    )


def _filled(header: Header) -> int:
    return sum(1 for name in header.names if name.strip())


def _widest(head: list[str], delimiter: str) -> Header:
    """The likeliest header of a table that lacks the field, for the message to list."""
    by_delimiter = (
        max((as_header(n, line, candidate) for n, line in enumerate(head, 1)), key=_width)
        for candidate in dict.fromkeys(delimiter + DELIMITERS)
    )
    return min(by_delimiter, key=lambda header: (_width(header) < 2, header.line))


def _width(header: Header) -> int:
    return min(_filled(header), 2)
