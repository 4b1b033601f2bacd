"""Reads plain text, a text on each line, and notices a file that is not meant so."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from tokkit.corpus.readers.fields import FIELD, MARKS_DROPPED, MARKS_KEPT, WHOLE_FILE, Tally
from tokkit.corpus.readers.lines import Lines, without_last_returns
from tokkit.corpus.readers.sources import Source
from tokkit.corpus.readers.suffixes import FORMATS
from tokkit.errors import InputError, Message

_LEADING_MARKS = re.compile(b"^(?:%s)+" % BOM_UTF8, re.MULTILINE)
_ARRAY = re.compile(rb'\[\s*\{\s*"')
_INNER_MARK = re.compile(BOM_UTF8 + b"[^\n]")
_RETURNS_IN_ONE_LINE = re.compile(rb"\r[^\r\n]++\r")


@dataclass
class Returns:
    """The carriage returns of a file that stay in its texts."""

    count: int = 0
    crowded: str | None = None
    """The first line with several, such as a file that was joined on."""

    def report(self, source: Source, lines: int, tally: Tally) -> None:
        if self.crowded or self.count >= lines > 0:
            what = "Carriage returns kept as text, since one alone ends no line"
            tally.add(what, self.crowded or f"{source}, line 1", self.count)


def plain_lines(source: Source, blocks: Iterator[Lines], tally: Tally) -> Iterator[Lines]:
    lines, returns = 0, Returns()
    for block in tidy_lines(source, _unless_ended_by_returns(blocks, source), tally, returns):
        lines += block.count
        yield block
    returns.report(source, lines, tally)


def tidy_lines(
    source: Source, blocks: Iterator[Lines], tally: Tally, returns: Returns
) -> Iterator[Lines]:
    """The lines of a file, or of a range of it, without the marks that are no part of a text."""
    for block in blocks:
        if block.first == 1 and (doubt := _other_format(source, block.data)):
            what = f"Files read as plain text that {doubt} (pass "
            tally.add(Message(what, FIELD, " to parse them)"), f"{source}, line 1")
        if b"\r" in block.data:  # a search for one byte is far quicker than a count
            block = block._replace(data=without_last_returns(block.data))
            returns.count += block.data.count(b"\r")
            if not returns.crowded and (found := _RETURNS_IN_ONE_LINE.search(block.data)):
                returns.crowded = _place(source, block, found.start())
        if BOM_UTF8[:1] in block.data and BOM_UTF8 in block.data:
            block = _without_marks(block, source, tally)
            if marks := [mark.start() for mark in _INNER_MARK.finditer(block.data)]:
                tally.add(MARKS_KEPT, _place(source, block, marks[0]), len(marks))
        yield block


def _unless_ended_by_returns(blocks: Iterator[Lines], source: Source) -> Iterator[Lines]:
    """Refuse a file that would be one text, with carriage returns where its lines should end."""
    seen, content = [], b""
    for block in blocks:
        seen.append(block)
        content += block.data
        first_line, _, rest = content.partition(b"\n")
        if first_line.count(b"\r") < 2 or rest.strip():
            return chain(seen, blocks)
    if seen:
        cause = f"The lines of {source} end in a carriage return alone. Save it with LF or CRLF"
        raise InputError(cause, " or, if it is one text, pass ", WHOLE_FILE, ".")
    return blocks


def _other_format(source: Source, start: bytes) -> str | None:
    if start.startswith(b'{"') and b'"text":' in start:
        return "look like JSON Lines"
    if _ARRAY.match(start) and b'"text":' in start:
        return "look like a JSON array"
    suffixes = source.path.suffixes if source.path else []
    if inner := next((suffix for suffix in suffixes if suffix.lower() in FORMATS), None):
        return f"have {inner} inside their names"
    return None


def _without_marks(block: Lines, source: Source, tally: Tally) -> Lines:
    """Files that were joined keep their byte order marks, each at the start of a line."""
    if not (first := _LEADING_MARKS.search(block.data)):
        return block
    data, count = _LEADING_MARKS.subn(b"", block.data)
    tally.add(MARKS_DROPPED, _place(source, block, first.start()), count)
    return block._replace(data=data)


def _place(source: Source, block: Lines, offset: int) -> str:
    line = block.first + block.data.count(b"\n", 0, offset)
    return f"{source}, line {line}"
