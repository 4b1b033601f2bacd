"""Reads plain text, a text on each line, and notices a file that is not meant so."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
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


def plain_lines(source: Source, blocks: Iterator[Lines], tally: Tally) -> Iterator[Lines]:
    start = f"{source}, line 1"
    lines = returns = 0
    crowded = None  # the first line with several returns, such as a file that was joined on
    for block in _unless_ended_by_returns(blocks, source):
        if block.first == 1 and (doubt := _other_format(source, block.data)):
            what = f"Files read as plain text that {doubt} (pass "
            tally.add(Message(what, FIELD, " to parse them)"), start)
        lines += block.count
        if b"\r" in block.data:  # a search for one byte is far quicker than a count
            block = block._replace(data=without_last_returns(block.data), text=None)
            returns += block.data.count(b"\r")
            if not crowded and (found := _RETURNS_IN_ONE_LINE.search(block.data)):
                crowded = _place(source, block, found.start())
        if BOM_UTF8[:1] in block.data and BOM_UTF8 in block.data:
            block = _without_marks(block, source, tally)
            if marks := [mark.start() for mark in _INNER_MARK.finditer(block.data)]:
                tally.add(MARKS_KEPT, _place(source, block, marks[0]), len(marks))
        yield block
    if crowded or returns >= lines > 0:
        what = "Carriage returns kept as text, since one alone ends no line"
        tally.add(what, crowded or start, returns)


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
    return block._replace(data=data, text=None)


def _place(source: Source, block: Lines, offset: int) -> str:
    line = block.first + block.data.count(b"\n", 0, offset)
    return f"{source}, line {line}"
