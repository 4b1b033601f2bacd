"""Tells what the quotes of a TSV mean. A spreadsheet's are markup, and a database dump's text."""

import re
from collections.abc import Iterator
from itertools import chain, count, islice

from tokkit.corpus.readers.cells import Header, TableRow, quoted_rows, split_at_tabs
from tokkit.corpus.readers.fields import Wanted
from tokkit.errors import InputError

_SAMPLE_LINES = 2000
"""How many lines, from the first with a quote, show what the quotes mean."""
_OPEN_CELL = r'"(?:[^"]++|"")*+'
_CELL = rf'(?:{_OPEN_CELL}"|[^"\t\n]*+)'
_WRITTEN_ROWS = re.compile(rf"(?:\ufeff?(?:{_CELL}\t)*+{_CELL}\n)*+")
_CUT_ROW = re.compile(rf"(?:{_CELL}\t)*+{_OPEN_CELL}")


def tsv_rows(lines: Iterator[str], header: Header, wanted: Wanted) -> Iterator[TableRow]:
    for number, line in enumerate(lines, header.line + 1):
        if '"' in line:
            sample = [line, *islice(lines, _SAMPLE_LINES)]
            rest = chain(sample, lines)
            if _quotes_are_markup(sample, number, header, wanted):
                yield from quoted_rows(rest, number, header, wanted)
            else:
                yield from map(split_at_tabs, count(number), rest)
            return
        yield split_at_tabs(number, line)


def none_swallowed(rows: Iterator[TableRow], header: Header, wanted: Wanted) -> Iterator[TableRow]:
    """Refuse a quoted cell that may be several rows between two stray quotes."""
    for row in rows:
        if len(lines := _lines_of(row)) > 1 and _may_be_rows(lines, header):
            raise InputError(
                f"{wanted.place(row.line)}: a quote opens here and closes on line "
                f"{row.line + len(lines) - 1}, which also reads as a row of its own. If that is "
                "one cell, name the file .csv. If the quotes are text, put each such cell "
                'in quotes, and write its own as "".'
            )
        yield row


def _lines_of(row: TableRow) -> list[str]:
    return "\t".join(row.cells).split("\n")


def _may_be_rows(lines: list[str], header: Header) -> bool:
    """Whether the first and the last line of a row are whole rows too, and start alike."""
    first, last = lines[0].split("\t"), lines[-1].split("\t")
    if not (header.fits(first) and header.fits(last)):
        return False
    if len(header.names) == 1:
        return True
    is_indented = first[0].strip() and not last[0].strip()  # as code is
    lacks_its_number = first[0].isdecimal() and not any(map(str.isdecimal, last[0]))
    return not (is_indented or lacks_its_number)


def _quotes_are_markup(sample: list[str], first: int, header: Header, wanted: Wanted) -> bool:
    for row in map(split_at_tabs, count(first), sample):
        if not _is_sound(row, header):
            return _quoting_reaches(row.line, sample, first, header, wanted)
    rows = _as_written(sample, first, header, wanted)
    if not rows:
        return False
    if any('"' in cell or "\r" in cell for row in rows for cell in row.cells):
        return True  # a writer had to quote that cell
    broken = [lines for lines in map(_lines_of, rows) if len(lines) > 1]
    if not all(_may_be_rows(lines, header) for lines in broken):
        return True
    if not (broken and all(map(_are_numbered, broken))):
        what = "TSV files whose quotes were kept as text (name one .csv to have them removed)"
        wanted.tally.add(what, wanted.place(first))
    return False


def _are_numbered(lines: list[str]) -> bool:
    return all("\t" in line and line.partition("\t")[0].isdecimal() for line in lines)


def _is_sound(row: TableRow, header: Header) -> bool:
    return header.is_blank(row.cells) or header.fits(row.cells)


def _as_written(sample: list[str], first: int, header: Header, wanted: Wanted) -> list[TableRow]:
    """The rows if a spreadsheet or a CSV library could have written the sample, else none."""
    text = "\n".join(sample) + "\n"
    rest = _WRITTEN_ROWS.sub("", text, count=1)
    if rest and not (len(sample) > _SAMPLE_LINES and _CUT_ROW.fullmatch(rest)):
        return []
    closed = [*sample[:-1], sample[-1] + '"'] if rest else sample
    try:
        rows = list(quoted_rows(closed, first, header, wanted))
    except InputError:
        return []
    if rest and not header.fits(rows[-1].cells):  # its other cells lie past the sample
        rows.pop()
    return rows if all(_is_sound(row, header) for row in rows) else []


def _quoting_reaches(
    line: int, sample: list[str], first: int, header: Header, wanted: Wanted
) -> bool:
    """Whether every row that starts at or before `line` fits, with quotes read as markup."""
    try:
        for row in quoted_rows(sample, first, header, wanted):
            if row.line > line:
                break
            if not _is_sound(row, header):
                return False
    except InputError:
        # A cell may be longer than the sample.
        return len(sample) > _SAMPLE_LINES and bool(_CUT_ROW.fullmatch("\n".join(sample)))
    return True
