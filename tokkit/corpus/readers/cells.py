"""Cuts the lines of a table into rows of cells, under a header."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec, module_from_spec
from typing import Any, NamedTuple

from tokkit.corpus.readers.fields import Wanted
from tokkit.errors import InputError
from tokkit.support import limits
from tokkit.support.arguments import too_long

LONE_RETURN = "a carriage return stands outside quotes. Save the file with LF or CRLF."
DELIMITERS = ",;\t|"
_MARK = "\ufeff"


def _own_csv() -> Any:
    """A second instance of the module behind `csv`, with a limit on cells of its own.

    `csv.field_size_limit` holds for every thread, so it cannot be changed even for a moment.
    """
    spec: Any = find_spec("_csv")
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(limits.MAX_TEXT_CHARACTERS)
    return module


_csv = _own_csv()


class TableRow(NamedTuple):
    line: int
    cells: list[str]
    had_mark: bool
    """Whether a byte order mark stood before it, as where two files were joined."""


@dataclass(frozen=True)
class Header:
    line: int
    """0 for a table with no header, whose names are the numbers of its columns."""
    names: list[str]
    delimiter: str
    padded: bool = False
    """Whether a space follows each delimiter."""

    @property
    def last_line(self) -> int:
        return self.line + sum(name.count("\n") for name in self.names)

    def fits(self, cells: list[str]) -> bool:
        """Whether a row has a cell for each name, give or take empty ones at the end."""
        width = len(self.names)
        if len(cells) <= width:
            return not any(self.names[len(cells) :])
        return width > 1 and not any(cells[width:])

    def is_blank(self, cells: list[str]) -> bool:
        if len(self.names) == 1:
            return not cells  # an empty cell is written ""
        return not any(map(str.strip, cells))


def as_header(number: int, line: str, delimiter: str) -> Header:
    padded = 0 < line.count(delimiter) == line.count(delimiter + " ")
    try:
        names = next(_csv.reader([line], delimiter=delimiter, skipinitialspace=padded))
    except _csv.Error:
        names = [line]
    return Header(number, names, delimiter, padded)


def split_at_tabs(number: int, line: str) -> TableRow:
    """A row whose quotes are text."""
    bare = line.lstrip(_MARK).rstrip("\r")
    return TableRow(number, bare.split("\t") if bare else [], line.startswith(_MARK))


def quoted_rows(
    lines: Iterable[str], first: int, header: Header, wanted: Wanted
) -> Iterator[TableRow]:
    """Rows whose quotes are markup. `first` is the number of the first line."""
    number, had_mark, line = first, False, ""
    commas_are_text = header.line > 0 and len(header.names) == 1 and header.delimiter == ","

    def ended_lines() -> Iterator[str]:
        nonlocal had_mark, line
        for at, line in enumerate(lines, first):
            if at == number and line.startswith(_MARK):  # inside a quoted cell, it is text
                line, had_mark = line.lstrip(_MARK), True
            yield line + "\n"

    reader = _csv.reader(
        ended_lines(), delimiter=header.delimiter, skipinitialspace=header.padded, strict=True
    )
    try:
        for cells in reader:
            if commas_are_text and len(cells) > 1 and ",".join(cells) == line:  # none is quoted
                what = "Rows of a table of one column whose commas were read as text"
                wanted.tally.add(what, wanted.place(number))
                cells = [line]
            yield TableRow(number, cells, had_mark)
            number, had_mark = first + reader.line_num, False
    except _csv.Error as error:
        if "field limit" in str(error):
            raise too_long(f"{wanted.place(number)}: a cell") from None
        if "new-line" in str(error):
            cause = LONE_RETURN
        else:
            cause = (
                "a quote is not closed where its cell ends. Is the file cut short? "
                'A quote inside a quoted cell is written "".'
            )
        raise InputError(f"{wanted.place(number)}: {cause}") from None
