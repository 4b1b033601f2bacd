"""The forms in which texts leave a reader. Only the unusual ones need a string for each."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from tokkit.corpus.readers.fields import Row, Wanted
from tokkit.corpus.readers.json_lines import line_records
from tokkit.corpus.readers.lines import Lines
from tokkit.corpus.readers.records import record_rows
from tokkit.engine.native.buffers import TEXT_END, Chunk, json_texts, texts_in
from tokkit.support import arguments, limits


class Joined(NamedTuple):
    """Texts as valid UTF-8, each ended by `TEXT_END`."""

    count: int  # type: ignore[assignment]
    data: bytes

    def split(self) -> list[str]:
        return texts_in(self.data)


Batch = Lines | Joined | list[str]
"""Up to about a megabyte of texts. They stay in one piece until someone needs them apart."""


def texts_of(batch: Batch) -> list[str]:
    return batch if isinstance(batch, list) else batch.split()


def chunk_of(batch: Batch) -> Chunk:
    return batch if isinstance(batch, list) else batch.data


def row_batches(rows: Iterable[Row]) -> Iterator[Batch]:
    return arguments.batches(row[0] for row in rows)


def json_batches(blocks: Iterable[Lines], wanted: Wanted) -> Iterator[Batch]:
    for block in blocks:
        is_short = len(block.data) <= limits.MAX_TEXT_CHARACTERS
        if is_short and (texts := json_texts(block.data, wanted.fields[0])):
            yield Joined(block.count, texts)
        else:
            yield from row_batches(record_rows(line_records([block], wanted), wanted))


def joined_column(rows: Any, field: str) -> Joined | None:
    """The texts of an Arrow record batch, if `field` is a column of nothing but valid strings."""
    import pyarrow
    from pyarrow import compute

    if rows.schema.names != [field] or not len(rows):
        return None
    column = rows.column(0)
    if column.type not in (pyarrow.string(), pyarrow.large_string()) or column.null_count:
        return None
    kind = pyarrow.binary() if column.type == pyarrow.string() else pyarrow.large_binary()
    texts = column.view(kind)
    if texts.total_values_length > limits.MAX_TEXT_CHARACTERS:
        return None
    try:
        column.validate(full=True)  # reading does not check that the strings are UTF-8
    except pyarrow.ArrowInvalid:
        return None
    ended = compute.binary_join_element_wise(texts, *_nothing_and_end(kind))
    return Joined(len(rows), bytes(ended.buffers()[2][: ended.total_values_length]))


@cache  # making them takes as long as joining a batch of short texts
def _nothing_and_end(kind: Any) -> list[Any]:
    import pyarrow

    return [pyarrow.scalar(value, kind) for value in (b"", TEXT_END)]
