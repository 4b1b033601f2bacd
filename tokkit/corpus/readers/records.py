"""Takes texts out of records, which are JSON objects or rows of Parquet and Arrow."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from tokkit.corpus.readers.fields import LABEL, Row, Wanted, matches
from tokkit.errors import InputError
from tokkit.support.arguments import check_text

Record = tuple[str, dict[str, Any]]
"""A place, for messages, and what stands there."""


def record_rows(records: Iterable[Record], wanted: Wanted) -> Iterator[Row]:
    """A row for each record or, where the field leads through a list, for each item."""
    field, *labels = wanted.fields
    for place, record in records:
        if not labels and isinstance(value := record.get(field), str):
            yield (_text(value, field, wanted, place),)
        elif texts := _texts(record, field, wanted, place):
            beside = [_labels(record, label, len(texts), wanted, place) for label in labels]
            yield from zip(texts, *beside, strict=True)
        else:
            wanted.tally.add("Rows skipped whose list of texts is empty", place)


def first_step(path: str, names: Sequence[str]) -> str | None:
    """The longest start of a dotted path that is one of `names`, since a name may have dots."""
    while path and not matches(path, names):
        path = path.rpartition(".")[0]
    return path or None


def _values_at(value: object, path: str, field: str, wanted: Wanted, place: str) -> list[object]:
    """The values at `path`, which is what remains of `field`. A list at its end stays whole."""
    if not path or value is None:
        return [value]
    if isinstance(value, list):
        # Some items may lack the key, as a tool call lacks content. In Parquet that is a null.
        lacking = [isinstance(item, dict) and not first_step(path, list(item)) for item in value]
        if not all(lacking):
            value = [None if lacks else item for item, lacks in zip(value, lacking, strict=True)]
        return [found for item in value for found in _values_at(item, path, field, wanted, place)]
    names = list(value) if isinstance(value, dict) else []
    step = first_step(path, names)
    if step is None or not isinstance(value, dict):
        raise wanted.no_field(field, [field.removesuffix(path) + name for name in names], place)
    inner = value[names[wanted.column(step, names, place)]]
    return _values_at(inner, path[len(step) + 1 :], field, wanted, place)


def _texts(record: dict[str, Any], field: str, wanted: Wanted, place: str) -> list[str]:
    return [
        _text(item, field, wanted, place)
        for value in _values_at(record, field, field, wanted, place)
        for item in (value if isinstance(value, list) else [value])
    ]


def _labels(
    record: dict[str, Any], label: str, texts: int, wanted: Wanted, place: str
) -> list[str]:
    labels = _texts(record, label, wanted, place)
    if len(labels) == 1:
        return labels * texts
    if len(labels) == texts and label.rpartition(".")[0] == wanted.fields[0].rpartition(".")[0]:
        return labels
    cause = f"{place}: the field {label!r} holds {len(labels)} values. Name one with "
    raise InputError(cause, LABEL, " that has a single value, or stands beside each text.")


def _text(value: object, field: str, wanted: Wanted, place: str) -> str:
    if not isinstance(value, str):
        return wanted.text(value, field, place)
    try:
        return check_text(value)  # an escape can spell half of a character
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
