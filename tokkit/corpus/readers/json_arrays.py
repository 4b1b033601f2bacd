"""Reads JSON that is not laid out in lines: an array an item at a time, or indented objects.

The parser is that of JSON Lines. ijson's would put "?" for a lone surrogate, and refuse NaN.
"""

import json
import re
from collections.abc import Iterator
from itertools import count

from tokkit.corpus.readers.fields import DEFAULT_FIELD, Wanted
from tokkit.corpus.readers.records import Record
from tokkit.errors import InputError
from tokkit.support import limits
from tokkit.support.arguments import too_long

_CONTENT = re.compile(r"[^ \t\n\ufeff]")  # files that were joined keep their marks
_LONGEST_TOKEN = len(r"\ud83d\ude00")
_DECODER = json.JSONDecoder(strict=False)


def array_records(pieces: Iterator[str], wanted: Wanted) -> Iterator[Record]:
    """The items of each array in the file, and each object outside one."""
    text, numbers, has_strings = _Cursor(pieces, wanted), count(1), False
    while text.next_character():
        if has_strings:  # each array may then be a row, of which only one cell is text
            raise text.error("more follows an array of strings")
        for item in _items(text) if text.take("[") else [text.value()]:
            place = wanted.place(next(numbers), "item")
            if isinstance(item, str) and list(wanted.fields) == [DEFAULT_FIELD]:
                item, has_strings = {DEFAULT_FIELD: item}, True
            if not isinstance(item, dict):
                raise wanted.no_object(item, place)
            yield place, item


def _items(text: "_Cursor") -> Iterator[object]:
    if text.take("]"):
        return
    yield text.value()
    while text.take(","):
        yield text.value()
    if not text.take("]"):
        raise text.error("Expecting ',' or ']'")


class _Cursor:
    """A position in a text, of which only the value being read is held."""

    def __init__(self, pieces: Iterator[str], wanted: Wanted) -> None:
        self._pieces, self._wanted = pieces, wanted
        self._held, self._at, self._lines_dropped = "", 0, 0

    def next_character(self) -> str:
        """Skip blanks. The end of the file is ""."""
        while not (found := _CONTENT.search(self._held, self._at)):
            self._at = len(self._held)
            if not self._read_more():
                return ""
        self._at = found.start()
        return found[0]

    def take(self, character: str) -> bool:
        is_next = self.next_character() == character
        if is_next:
            self._at += 1
        return is_next

    def value(self) -> object:
        self.next_character()
        while True:
            try:
                value, self._at = _DECODER.raw_decode(self._held, self._at)
                return value
            except json.JSONDecodeError as error:
                is_near_end = error.pos + _LONGEST_TOKEN >= len(self._held)
                may_go_on = is_near_end or error.msg.startswith("Unterminated string")
                if not (may_go_on and self._read_more()):
                    self._at = error.pos
                    raise self.error(error.msg.removesuffix(" at")) from None
            except RecursionError:
                raise self.error("nested too deeply") from None
            except ValueError:
                raise self.error("a number is too long") from None

    def error(self, cause: str) -> InputError:
        rest = self._held[self._at : self._at + 40]
        where = f"at {rest!r}" if rest else "at the end of the file"
        return InputError(
            f"{self._place()}: not JSON ({cause} {where}). Mend it or, if the file is cut "
            "short, save or download it again."
        )

    def _place(self) -> str:
        return self._wanted.place(self._lines_dropped + self._held.count("\n", 0, self._at) + 1)

    def _read_more(self) -> bool:
        """Double what is held, so that a long value is parsed only a few times."""
        rest, more, size = self._held[self._at :], [], 0
        if len(rest) > limits.MAX_TEXT_CHARACTERS:
            raise too_long(f"{self._place()}: an item")
        for piece in self._pieces:
            more.append(piece)
            size += len(piece)
            if size > min(len(rest), limits.MAX_TEXT_CHARACTERS - len(rest)):
                break
        if size:
            self._lines_dropped += self._held.count("\n", 0, self._at)
            self._held, self._at = "".join([rest, *more]), 0
        return size > 0
