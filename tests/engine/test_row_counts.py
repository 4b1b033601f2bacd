import numpy as np
import pytest

from tokkit.engine.native.row_counts import count_rows, count_rows_reference


def test_a_worked_example():
    numbers, starts = np.array([2, 0, 2, 1, -1, 0]), np.array([0, 0, 5, 6])
    for count in count_rows, count_rows_reference:
        arrays = count(numbers, starts, np.array([1, -1, 0, -1], np.int32), 2, np.int64)
        assert [array.tolist() for array in arrays] == [[2, 1, 1], [0, 1, 1], [0, 0, 2, 3]]


@pytest.mark.parametrize("width", [1, 63, 64, 65, 4096, 4097, 300_000])
@pytest.mark.parametrize("size", [0, 5000])
@pytest.mark.parametrize(("given", "dtype"), [(np.uint32, np.float64), (np.int64, np.int64)])
def test_the_kernel_equals_its_twin(width, size, given, dtype):
    random = np.random.default_rng(width)
    column_of = np.append(random.integers(-1, width, 900), [width - 1, -1]).astype(np.int32)
    numbers = random.integers(0, len(column_of), size).astype(given)
    starts = np.sort(np.append(random.integers(0, size + 1, 40), [0, 0, size]))
    arguments = numbers, starts, column_of, width, dtype
    for ours, twin in zip(count_rows(*arguments), count_rows_reference(*arguments), strict=True):
        np.testing.assert_array_equal(ours, twin, strict=True)
