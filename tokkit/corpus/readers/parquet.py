"""Reads Parquet, a few rows at a time."""

from collections.abc import Iterator
from pathlib import Path

from tokkit.corpus.readers.fields import Row, Wanted
from tokkit.corpus.readers.sources import BLOCK_BYTES
from tokkit.errors import InputError, missing_extra
from tokkit.support import limits
from tokkit.support.arguments import too_long

_BATCH_ROWS = 256


def parquet_rows(path: Path, wanted: Wanted) -> Iterator[Row]:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise missing_extra(f"Reading {path}", "parquet") from None
    number = 0
    try:
        with (
            path.open("rb") as stream,
            pyarrow.parquet.ParquetFile(
                stream, buffer_size=BLOCK_BYTES, pre_buffer=False, page_checksum_verification=True
            ) as file,
        ):
            present = file.schema_arrow.names
            names = [present[column] for column in wanted.columns(present, wanted.name)]
            for batch in file.iter_batches(_BATCH_ROWS, columns=names, use_threads=False):
                for values in zip(*(batch[name].to_pylist() for name in names), strict=True):
                    number += 1
                    cells = zip(values, names, strict=True)
                    yield tuple([_cell(value, name, wanted, number) for value, name in cells])
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        raise InputError(
            f"Cannot read {path}: it is cut short, damaged or not Parquet ({error})."
        ) from None


def _cell(value: object, field: str, wanted: Wanted, number: int) -> str:
    if not isinstance(value, str):
        return wanted.text(value, field, wanted.place(number, "row"))
    if len(value) > limits.MAX_TEXT_CHARACTERS:
        raise too_long(f"{wanted.place(number, 'row')},")
    return value
