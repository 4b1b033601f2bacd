"""What the readers of files with fields share: fields, cells and the tally."""

import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tokkit.errors import Argument, InputError, InputWarning, Message

Row = tuple[str, ...]

DEFAULT_FIELD = "text"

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

    def __iter__(self) -> Iterator[tuple[str, str, int]]:
        return ((what, self._first[what], count) for what, count in self._counts.items())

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
    unit: str = "line"

    def place(self, number: int, unit: str | None = None) -> str:
        return f"{self.name}, {unit or self.unit} {number}"

    def columns(self, names: Sequence[str], place: str) -> list[int]:
        """Where each field is among `names`."""
        return [self.column(field, names, place) for field in self.fields]

    def column(self, field: str, names: Sequence[str], place: str) -> int:
        found = matches(field, names)
        if not found:
            raise self.no_field(field, names, place)
        if len(found) > 1:
            raise InputError(f"{place} has {len(found)} fields named {field!r}. Rename one.")
        return found[0]

    def no_field(self, field: str, names: Sequence[str], place: str) -> InputError:
        cause = f"{place} has no field {field!r}. Its fields: {_listed(names)}."
        return InputError(
            cause, " Name one with ", FIELD if field == self.fields[0] else LABEL, "."
        )

    def no_object(self, value: object, place: str) -> InputError:
        return InputError(
            f"{place}: expected a JSON object with the field {self.fields[0]!r}, "
            f"not a value of type {type(value).__name__}."
        )

    def text(self, value: object, field: str, place: str) -> str:
        """The text of a value that is not a string."""
        if value is None:
            self.tally.add("Null values read as empty texts", place)
            return ""
        if self.numbers and isinstance(value, int | float):
            return str(value).lower()
        cause = f"{place}: the field {field!r} holds a value of type {type(value).__name__}, "
        inner = [f"{field}.{name}" for name in value] if isinstance(value, dict) else []
        choices = f": it has {_listed(inner)}." if inner else "."
        raise InputError(cause, "not a string. Name a field of text with ", FIELD, choices)


def _listed(names: Sequence[str]) -> str:
    listed = ", ".join(repr(name[:40]) for name in names[:_MOST_LISTED]) or "none"
    return listed + (", ..." if len(names) > _MOST_LISTED else "")


def matches(field: str, names: Sequence[str]) -> list[int]:
    """The names that equal `field` or, failing that, do but for letter case and outer spaces."""
    loose = field.strip().casefold()
    return [at for at, name in enumerate(names) if name == field] or [
        at for at, name in enumerate(names) if name.strip().casefold() == loose
    ]
