"""How often each column occurs in each row, as the arrays of a CSR matrix."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokkit.support.kernel import has_kernel, kernel

Array = NDArray[Any]


def count_rows(
    numbers: Array, starts: Array, column_of: Array, width: int, dtype: type
) -> tuple[Array, Array, Array]:
    """(counts, columns, row starts), with each row's columns in order.

    `column_of[number]` is a column below `width`, or -1 for none, as its last entry must be.
    """
    if not has_kernel():
        return count_rows_reference(numbers, starts, column_of, width, dtype)
    numbers = numbers.view(np.int32) if numbers.dtype == np.uint32 else numbers.astype(np.int32)
    counts: Array = np.empty(len(numbers), dtype)
    columns, ends = np.empty(len(numbers), np.int32), np.empty(len(starts), np.int64)
    kernel.count_rows(numbers, starts, column_of, width, counts, columns, ends)
    counts.resize(ends[-1], refcheck=False)
    columns.resize(ends[-1], refcheck=False)
    return counts, columns, ends


def count_rows_reference(
    numbers: Array, starts: Array, column_of: Array, width: int, dtype: type
) -> tuple[Array, Array, Array]:
    columns = column_of[numbers]
    rows = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    cells, counts = np.unique((rows * width + columns)[columns >= 0], return_counts=True)
    ends = np.searchsorted(cells, np.arange(len(starts)) * width)
    return counts.astype(dtype), (cells % width).astype(np.int32), ends
