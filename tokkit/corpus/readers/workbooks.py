"""Reads Excel workbooks: every sheet that has the field, as a table."""

import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from tokkit.corpus.readers.cells import Header, TableRow
from tokkit.corpus.readers.fields import Row, Wanted
from tokkit.corpus.readers.tables import HEADER_LINES, find_header, rows_under, table_header
from tokkit.errors import InputError, TokkitError, missing_extra
from tokkit.support.arguments import check_text

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_FORMULA, _STRINGS = "f", ("s", "str", "inlineStr")


def workbook_rows(path: Path, wanted: Wanted) -> Iterator[Row]:
    try:
        with path.open("rb") as stream, ExitStack() as files:
            # openpyxl gives formulas or their results. Most workbooks need only one reading.
            results = cache(lambda: _open(files.enter_context(path.open("rb")), results=True))
            book = _open(stream, results=False)
            sheets = [_Sheet(sheet, results, wanted) for sheet in book.worksheets]
            sheets = [sheet for sheet in sheets if any(sheet.rows())]
            # If none has the field, the first one says what it has instead.
            chosen = [sheet for sheet in sheets if sheet.may_have_field()] or sheets[:1]
            for sheet in sheets:
                if sheet in chosen:
                    yield from sheet.texts()
                else:
                    wanted.tally.add("Sheets skipped that lack the field", sheet.wanted.name)
    except (TokkitError, MemoryError, Warning):
        raise
    except ImportError:
        raise missing_extra(f"Reading {wanted.name}", "xlsx") from None
    except Exception as error:  # zipfile, the XML parser and openpyxl each have their own
        raise InputError(
            f"Cannot read {wanted.name}: it is cut short, damaged, locked with a password or not "
            f"an xlsx workbook ({error})."
        ) from None


def _open(stream: BinaryIO, *, results: bool) -> Any:
    from openpyxl.cell.text import Text
    from openpyxl.reader.excel import ExcelReader
    from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
    from openpyxl.xml.functions import iterparse

    class Reader(ExcelReader):  # type: ignore[misc]
        def read_strings(self) -> None:
            """With their escapes. openpyxl's own method deletes every "x005F_"."""
            if part := self.package.find(SHARED_STRINGS):
                for _, node in iterparse(self.archive.open(part.PartName[1:])):
                    if node.tag == f"{{{SHEET_MAIN_NS}}}si":
                        self.shared_strings.append(Text.from_tree(node).content)
                        node.clear()

    reader = Reader(stream, read_only=True, data_only=results, keep_links=False)
    with warnings.catch_warnings(action="ignore"):  # about styles and the like
        reader.read()
    if len(reader.wb.sheetnames) < len(reader.parser.sheets):
        raise ValueError("a sheet is missing")
    for sheet in reader.wb.worksheets:
        sheet.reset_dimensions()  # some writers state too few rows
    return reader.wb


class _Sheet:
    def __init__(self, sheet: Any, results: Any, wanted: Wanted) -> None:
        self.wanted = replace(wanted, name=f"{wanted.name}, sheet {sheet.title!r}", unit="row")
        self._sheet, self._result_book = sheet, results
        self._results: Iterator[tuple[int, Any]] | None = None
        self._result_row: tuple[int, Any] = (0, ())
        head = list(islice(self.rows(), HEADER_LINES))
        width = max(map(len, head), default=0)
        self._head = [_as_csv(_padded(cells, width)) for cells in head]

    def rows(self) -> Iterator[list[str]]:
        return map(_spellings, self._sheet.iter_rows())

    def may_have_field(self) -> bool:
        field = self.wanted.fields[0]
        return field.isdecimal() or find_header(self._head, field, ",") is not None

    def texts(self) -> Iterator[Row]:
        header = table_header(self._head, self.wanted, ",")
        return rows_under(header, self._body(header), self.wanted)

    def _body(self, header: Header) -> Iterator[TableRow]:
        columns, width = self.wanted.columns(header.names, self.wanted.name), len(header.names)
        for number, row in islice(enumerate(self._sheet.iter_rows(), 1), header.line, None):
            cells = _padded(_spellings(row), width)
            for column in columns:
                if column < len(row):
                    cells[column] = self._cell(row[column], number, is_text=column == columns[0])
            yield TableRow(number, cells if any(cells) else [], had_mark=False)

    def _cell(self, cell: Any, number: int, *, is_text: bool) -> str:
        place = self.wanted.place(number)
        if cell.data_type == _FORMULA:
            formula, cell = cell.value, self._result(number, cell.column)
            # Libraries take a text that starts with "=" for a formula, and store no result, or 0.
            if cell.data_type not in _STRINGS and (is_text or cell.value is None):
                raise InputError(
                    f"{place}: the formula {str(formula)[:40]!r} has no text stored as its result. "
                    "Save the workbook from a spreadsheet or, if that is text, store it as text."
                )
        if is_text and cell.value is not None and cell.data_type not in _STRINGS:
            what = "Numbers, dates and other values read as text, without their cells' formats"
            self.wanted.tally.add(what, place)
        try:
            return check_text(_spelling(cell.value))
        except InputError as error:
            raise InputError(f"{place}: {error}") from None

    def _result(self, number: int, column: int) -> Any:
        if self._results is None:
            self._results = enumerate(self._result_book()[self._sheet.title].iter_rows(), 1)
        while self._result_row[0] < number:
            self._result_row = next(self._results)
        return self._result_row[1][column - 1]


def _spellings(row: Any) -> list[str]:
    cells = [_spelling(cell.value) for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _spelling(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    text = "" if value is None else str(value)
    if "_x" not in text:
        return text
    units = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)  # those of UTF-16
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def _padded(cells: list[str], width: int) -> list[str]:
    return list(islice(chain(cells, [""] * width), width))


def _as_csv(cells: list[str]) -> str:
    """On one line, so that a header is found by the rules of any table."""
    flat = (re.sub(r"\r\n?|\n", " ", cell).replace('"', '""') for cell in cells)
    return ",".join(f'"{cell}"' if cell else "" for cell in flat)
