"""What the readers of JSON Lines, tables and Parquet share: fields, cells and the tally."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from tokkit.errors import Argument, InputError, InputWarning, Message

Row = tuple[str, ...]

FIELD, LABEL, WHOLE_FILE = (
    Argument("field", ...),
    Argument("label", ...),
    Argument("whole_file", True),
)

MARKS_DROPPED = "Byte order marks dropped from the start of a line"
MARKS_KEPT = "Byte order marks kept inside a line, as where a file with no last line end was joined"

_MOST_LISTED = 30


class Tally:
    """Counts what was skipped or filled in, so that no row goes without a word."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._first: dict[str, str] = {}

    def add(self, what: str, place: str, count: int = 1) -> None:
        self._counts[what] += count
        self._first.setdefault(what, place)

    def warn(self) -> None:
        for what, count in self._counts.items():
            message = Message(what, f": {count:,} (first at {self._first[what]}).")
            warnings.warn(message, InputWarning, stacklevel=3)


@dataclass(frozen=True)
class Wanted:
    """The fields to take from the rows of one file."""

    name: str
    """The file's name, for messages."""
    fields: Sequence[str]
    """The text's, then any labels'."""
    tally: Tally
    numbers: bool = False
    """Whether a number or a truth value may stand for its spelling, as a label does."""

    def place(self, number: int, unit: str = "line") -> str:
        return f"{self.name}, {unit} {number}"

    def columns(self, names: Sequence[str], place: str) -> list[int]:
        """Where each field is among `names`."""
        columns = []
        for at, field in enumerate(self.fields):
            found = matches(field, names)
            if not found:
                listed = ", ".join(repr(name[:40]) for name in names[:_MOST_LISTED]) or "none"
                more = ", ..." if len(names) > _MOST_LISTED else ""
                cause = f"{place} has no field {field!r}. Its fields: {listed}{more}."
                raise InputError(cause, " Name one with ", LABEL if at else FIELD, ".")
            if len(found) > 1:
                raise InputError(f"{place} has {len(found)} fields named {field!r}. Rename one.")
            columns.append(found[0])
        return columns

    def text(self, value: object, field: str, place: str) -> str:
        """The text of a value that is not a string."""
        if value is None:
            self.tally.add("Null values read as empty texts", place)
            return ""
        if self.numbers and isinstance(value, int | float):
            return str(value).lower()
        cause = f"{place}: the field {field!r} holds a value of type {type(value).__name__}, "
        raise InputError(cause, "not a string. Name a field of text with ", FIELD, ".")


def matches(field: str, names: Sequence[str]) -> list[int]:
    """The names that equal `field` or, failing that, do but for letter case and outer spaces."""
    loose = field.strip().casefold()
    return [at for at, name in enumerate(names) if name == field] or [
        at for at, name in enumerate(names) if name.strip().casefold() == loose
    ]
