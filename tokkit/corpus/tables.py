"""Reads CSV and TSV, as spreadsheets and database dumps write them."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice

from tokkit import limits
from tokkit.corpus.fields import Row, Tally, Wanted, matches
from tokkit.errors import InputError
from tokkit.inputs import too_long

HEADER_LINES = 30
"""How far down a header may stand."""
_QUOTE_LINES = 2000
"""How many lines, from the first with a quote, show what a TSV's quotes mean."""
_LONE_RETURN = "a carriage return stands outside quotes. Save the file with LF or CRLF."
_DELIMITERS = ",;\t|"
_QUOTED_CELL = re.compile(r'"(?:[^"]++|"")*+"')

Numbered = Iterator[tuple[int, list[str]]]


@dataclass(frozen=True)
class Header:
    line: int
    names: list[str]
    delimiter: str
    padded: bool = False
    """Whether a space follows each delimiter."""

    @property
    def last_line(self) -> int:
        return self.line + sum(name.count("\n") for name in self.names)

    def is_repeated_by(self, cells: list[str]) -> bool:
        """Joining files repeats the header, and may put a byte order mark before it."""
        if cells[0].startswith("\ufeff"):
            return [cells[0][1:].strip('"'), *cells[1:]] == self.names
        return cells == self.names and len(cells) > 1

    def fits(self, cells: list[str]) -> bool:
        """Whether a row has a cell for each name. Empty cells at the end may come and go."""
        width = len(self.names)
        if len(cells) >= width:
            return not any(cells[width:])
        return not any(self.names[len(cells) :])


def find_header(head: list[str], field: str, delimiter: str) -> Header | None:
    """The first line that names `field`, unless that is a title of the same word."""
    found = _naming(head, field, delimiter)
    first, second = next(found, None), next(found, None)
    if first and second and _filled(first) == 1 < _filled(second):
        between = head[first.line : second.line - 1]
        return first if any(line.strip(_DELIMITERS + " ") for line in between) else second
    return first


def _naming(head: list[str], field: str, delimiter: str) -> Iterator[Header]:
    for number, line in enumerate(head, 1):
        for candidate in dict.fromkeys(delimiter + _DELIMITERS):
            header = _as_header(number, line, candidate)
            if line.count('"') % 2:  # a name may be wrapped onto the next lines
                with suppress(InputError):
                    wanted = Wanted("", [field], Tally())
                    names = next(_quoted_rows(head[number - 1 :], number, header, wanted))[1]
                    header = replace(header, names=names)
            if matches(field, header.names):
                yield header
                break


def _is_under_titles(header: Header, head: list[str]) -> bool:
    """Whether all lines above are narrower. If not, the "header" may be a row of data."""
    above = (_as_header(0, title, header.delimiter) for title in head[: header.line - 1])
    return max(map(_filled, above), default=0) < max(_filled(header), 2)


def table_rows(lines: Iterator[str], wanted: Wanted, *, is_tsv: bool) -> Iterator[Row]:
    """The rows under the header. In a TSV, quotes may be text; in a CSV they never are."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_TEXT_CHARACTERS))
    head = list(islice(lines, HEADER_LINES))
    if not any(line.strip() for line in head) and len(head) < HEADER_LINES:
        return
    delimiter = "\t" if is_tsv else ","
    header = find_header(head, wanted.fields[0], delimiter)
    if header is None:
        header = _widest(head, delimiter)
    elif not _is_under_titles(header, head):
        first = _as_header(1, head[0], header.delimiter)
        raise InputError(
            f"{wanted.place(header.line)} names the field {wanted.fields[0]!r}, but the lines "
            "above are too wide to be titles. Remove them or, if line 1 is the header, name "
            f"one of its fields with --field: {', '.join(map(repr, first.names))[:400]}."
        )
    if "\r" in head[header.line - 1].rstrip("\r"):
        raise InputError(f"{wanted.place(header.line)}: {_LONE_RETURN}")
    columns = wanted.columns(header.names, wanted.place(header.line))
    if header.line > 1:
        wanted.tally.add("Lines above the header skipped", wanted.place(1), header.line - 1)
    body = chain(head[header.last_line :], lines)
    if is_tsv and header.delimiter == "\t" and '"' not in head[header.line - 1]:
        rows = _tsv_rows(body, header, wanted)
    else:
        rows = _quoted_rows(body, header.last_line + 1, header, wanted)
    if is_tsv and header.delimiter == "\t" and len(header.names) > 1:
        rows = _none_swallowed(rows, header, wanted)
    for number, cells in rows:
        if _is_blank(cells, header):
            wanted.tally.add("Blank rows skipped", wanted.place(number))
        elif not header.fits(cells):
            raise InputError(
                f"{wanted.place(number)}: the row has {len(cells)} cells, but the header has "
                f"{len(header.names)}. Put a text that holds {header.delimiter!r} or a line "
                "break in double quotes, and remove any row that is not data."
            )
        elif header.is_repeated_by(cells):
            wanted.tally.add("Repeats of the header skipped", wanted.place(number))
        else:
            yield tuple([cells[column] for column in columns])


def _as_header(number: int, line: str, delimiter: str) -> Header:
    padded = 0 < line.count(delimiter) == line.count(delimiter + " ")
    try:
        names = next(csv.reader([line], delimiter=delimiter, skipinitialspace=padded))
    except csv.Error:
        names = [line]
    return Header(number, names, delimiter, padded)


def _filled(header: Header) -> int:
    return sum(1 for name in header.names if name.strip())


def _widest(head: list[str], delimiter: str) -> Header:
    """The likeliest header of a table that lacks the field, for the message to list."""
    by_delimiter = (
        max((_as_header(n, line, candidate) for n, line in enumerate(head, 1)), key=_width)
        for candidate in dict.fromkeys(delimiter + _DELIMITERS)
    )
    return min(by_delimiter, key=lambda header: (_width(header) < 2, header.line))


def _width(header: Header) -> int:
    return min(_filled(header), 2)


def _is_blank(cells: list[str], header: Header) -> bool:
    if len(header.names) == 1 == len(cells):
        return False  # an empty cell, written ""
    return not any(map(str.strip, cells))


def _quoted_rows(lines: Iterable[str], first: int, header: Header, wanted: Wanted) -> Numbered:
    reader = csv.reader(
        (line + "\n" for line in lines),
        delimiter=header.delimiter,
        skipinitialspace=header.padded,
        strict=True,
    )
    number = first
    try:
        for cells in reader:
            yield number, cells
            number = first + reader.line_num
    except csv.Error as error:
        if "field limit" in str(error):
            raise too_long(f"{wanted.place(number)}: a cell") from None
        if "new-line" in str(error):
            cause = _LONE_RETURN
        else:
            cause = (
                "a quote is not closed where its cell ends. Is the file cut short? "
                'A quote inside a quoted cell is written "".'
            )
        raise InputError(f"{wanted.place(number)}: {cause}") from None


def _tsv_rows(lines: Iterator[str], header: Header, wanted: Wanted) -> Numbered:
    first = header.line + 1
    for line in lines:
        if '"' in line:
            sample = [line, *islice(lines, _QUOTE_LINES)]
            rest = chain(sample, lines)
            if _quotes_are_markup(sample, first, header, wanted):
                yield from _quoted_rows(rest, first, header, wanted)
            else:
                yield from enumerate(map(_split, rest), first)
            return
        yield first, _split(line)
        first += 1


def _none_swallowed(rows: Numbered, header: Header, wanted: Wanted) -> Numbered:
    """Refuse a quoted cell whose first and last lines are also whole rows by themselves."""
    for number, cells in rows:
        if "\n" in (row := "\t".join(cells)):
            lines = row.split("\n")
            is_indented = lines[-1].startswith("\t")  # as code is
            if header.fits(_split(lines[0])) and header.fits(_split(lines[-1])) and not is_indented:
                raise InputError(
                    f"{wanted.place(number)}: a quote opens here and closes on line "
                    f"{number + len(lines) - 1}, which also reads as a row of its own. If that is "
                    "one cell, name the file .csv. If the quotes are text, put each such cell "
                    'in quotes, and write its own as "".'
                )
        yield number, cells


def _split(line: str) -> list[str]:
    return line.split("\t") if line else []


def _quotes_are_markup(sample: list[str], first: int, header: Header, wanted: Wanted) -> bool:
    """Whether a spreadsheet wrote this TSV. In a dump, quotes are text and need not pair up."""
    plain = [_split(line) for line in sample]
    for number, cells in enumerate(plain, first):
        if not _is_blank(cells, header) and not header.fits(cells):
            return _quoting_reaches(number, sample, first, header, wanted)
    cells = [cell for row in plain for cell in row if '"' in cell]
    all_wrapped = all(map(_QUOTED_CELL.fullmatch, cells))
    if all_wrapped and any('""' in cell[1:-1] for cell in cells):
        return True
    if all_wrapped or (
        len(header.names) == 1 and all(cell[0] == '"' or cell[-1] == '"' for cell in cells)
    ):
        what = "TSV files whose quotes were kept as text (name one .csv to have them removed)"
        wanted.tally.add(what, wanted.place(first))
    return False


def _quoting_reaches(
    line: int, sample: list[str], first: int, header: Header, wanted: Wanted
) -> bool:
    """Whether every row that starts at or before `line` fits, with quotes read as markup."""
    try:
        for number, cells in _quoted_rows(sample, first, header, wanted):
            if number > line:
                break
            if not _is_blank(cells, header) and not header.fits(cells):
                return False
    except InputError:
        return False
    return True
