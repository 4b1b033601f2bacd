"""Reads Parquet and Arrow, a few rows at a time."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from tokkit.corpus.readers.batches import Batch, joined_column, row_batches
from tokkit.corpus.readers.fields import Wanted
from tokkit.corpus.readers.records import Record, first_step, record_rows
from tokkit.corpus.readers.sources import BLOCK_BYTES
from tokkit.errors import InputError, missing_extra

Item = TypeVar("Item")

_BATCH_ROWS = 256
_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"


def columnar_records(path: Path, wanted: Wanted, *, is_arrow: bool) -> Iterator[Record]:
    """Each row, with only the columns that the fields start in."""
    return _read(path, wanted, is_arrow, lambda rows, records: records)


def columnar_batches(
    path: Path, wanted: Wanted, *, is_arrow: bool, row_groups: range | None = None
) -> Iterator[Batch]:
    def batches(rows: Any, records: Iterator[Record]) -> Iterable[Batch]:
        joined = joined_column(rows, wanted.fields[0])
        return [joined] if joined else row_batches(record_rows(records, wanted))

    return _read(path, wanted, is_arrow, batches, row_groups=row_groups)


def row_group_starts(path: Path, wanted: Wanted) -> list[int]:
    """The byte of a Parquet file at which the wanted column starts, in each row group."""
    with _opened(path, wanted.name, is_arrow=False) as stream:
        import pyarrow.parquet

        # Asked about an encrypted column, pyarrow ends the process. Reading it only raises.
        if not (rows := next(_parquet_batches(stream, wanted, None)[1], None)):
            return []
        footer, name = pyarrow.parquet.read_metadata(stream), rows.schema.names[0]
        leaves = [f"{footer.schema.column(at).path}." for at in range(footer.num_columns)]
        leaf = next(at for at, each in enumerate(leaves) if each.startswith(f"{name}."))
        chunks = (footer.row_group(group).column(leaf) for group in range(footer.num_row_groups))
        return [chunk.dictionary_page_offset or chunk.data_page_offset for chunk in chunks]


def _read(
    path: Path,
    wanted: Wanted,
    is_arrow: bool,
    take: Callable[[Any, Iterator[Record]], Iterable[Item]],
    *,
    row_groups: range | None = None,
) -> Iterator[Item]:
    """What `take` makes of each record batch, or of its records, which are made on demand."""
    with _opened(path, wanted.name, is_arrow=is_arrow) as stream:
        if is_arrow:
            first, batches = 1, _arrow_batches(stream, wanted)
        else:
            first, batches = _parquet_batches(stream, wanted, row_groups)
        for batch in batches:
            yield from take(batch, _records(batch, first, wanted))
            first += len(batch)


@contextmanager
def _opened(path: Path, name: str, *, is_arrow: bool) -> Iterator[BinaryIO]:
    """The file, with pyarrow's errors put into plain words."""
    try:
        import pyarrow
    except ImportError:
        raise missing_extra(f"Reading {name}", "parquet") from None
    try:
        with path.open("rb") as stream:
            yield stream
    except InputError:
        raise
    except (pyarrow.ArrowException, OSError, EOFError, ValueError, OverflowError) as error:
        kind = "Arrow" if is_arrow else "Parquet"
        raise InputError(
            f"Cannot read {name}: it is cut short, damaged or not {kind} ({error})."
        ) from None


def _records(rows: Any, first: int, wanted: Wanted) -> Iterator[Record]:
    for number, record in enumerate(rows.to_pylist(), first):
        yield wanted.place(number, "row"), record


def _parquet_batches(
    stream: BinaryIO, wanted: Wanted, row_groups: range | None
) -> tuple[int, Iterator[Any]]:
    """The number of the first row, and the record batches."""
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(
        stream, buffer_size=BLOCK_BYTES, pre_buffer=False, page_checksum_verification=True
    )
    names = _columns(file.schema_arrow.names, wanted)
    groups = row_groups or range(file.num_row_groups)
    first = 1 + sum(file.metadata.row_group(group).num_rows for group in range(groups.start))
    return first, file.iter_batches(_BATCH_ROWS, groups, names, use_threads=False)


def _arrow_batches(stream: BinaryIO, wanted: Wanted) -> Iterator[Any]:
    for whole in _stored_batches(stream):
        batch = whole.select(_columns(whole.schema.names, wanted))
        batch.validate(full=True)  # pyarrow trusts the offsets in a file
        for start in range(0, len(batch), _BATCH_ROWS):
            yield batch.slice(start, _BATCH_ROWS)


def _stored_batches(stream: BinaryIO) -> Iterator[Any]:
    """Those of an Arrow file, which Feather is, or of streams, which `datasets` writes."""
    from pyarrow import ipc

    start, size = stream.read(6), stream.seek(0, os.SEEK_END)
    if start.startswith(b"FEA1"):
        raise ValueError("it is Feather of version 1. Save it as version 2")
    if start == b"ARROW1":
        file = ipc.open_file(stream)
        yield from map(file.get_batch, range(file.num_record_batches))
        return
    stream.seek(max(size - len(_END_OF_STREAM), 0))
    if stream.read() != _END_OF_STREAM:  # pyarrow would take a cut between batches for the end
        raise EOFError("it lacks the mark that ends a stream")
    stream.seek(0)
    while stream.tell() < size:
        yield from ipc.open_stream(stream)


def _columns(names: list[str], wanted: Wanted) -> list[str]:
    steps = [first_step(field, names) or field for field in wanted.fields]
    return list(dict.fromkeys(names[wanted.column(step, names, wanted.name)] for step in steps))
