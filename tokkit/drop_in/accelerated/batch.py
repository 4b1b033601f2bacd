"""A `BatchEncoding` that makes its `Encoding`s only if they are asked for."""

from collections.abc import Sequence
from functools import wraps
from itertools import chain
from typing import Any

import numpy as np
import transformers

from tokkit.drop_in.accelerated.lookups import Lookups
from tokkit.drop_in.accelerated.rows import LeftToBackend, Rows
from tokkit.support.caching import cached_property

_FEW_LOOKUPS = 4  # for more in one row, a real `Encoding` pays for itself


class _Encodings(Sequence[Any]):
    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self.made: dict[int, Any] = {}
        self._numbers = range(len(rows))

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, index: Any) -> Any:
        row = self._numbers[index]
        if isinstance(row, range):
            return [self[number] for number in row]
        if row not in self.made:
            self.made.update(self.rows.encodings(row))
        return self.made[row]

    def field(self, name: str, index: int) -> Any:
        row = self._numbers[index]
        if row in self.made:  # it may have been padded or truncated since
            return getattr(self.made[row], name)
        return self.rows.column(name, range(row, row + 1))[0]


class _Searched:
    """Stands for the batch in transformers' lookups, which use only `_encodings[row]`."""

    def __init__(self, encodings: _Encodings) -> None:
        self._real, self._counts = encodings, [0] * len(encodings)

    @property
    def _encodings(self) -> "_Searched":
        return self

    def __getitem__(self, index: int) -> Any:
        real = self._real
        if index in real.made:
            return real.made[index]
        if type(index) is not int or not 0 <= index < len(self._counts):
            raise LeftToBackend
        self._counts[index] += 1
        return Lookups(real.rows, index) if self._counts[index] <= _FEW_LOOKUPS else real[index]


def _lookup(method: Any) -> Any:
    @wraps(method)
    def look_up(self: "BatchEncoding", *args: Any, **named: Any) -> Any:
        if type(self._encodings) is _Encodings:
            try:
                return method(self._searched, *args, **named)
            except (LeftToBackend, AttributeError):
                pass  # the real `Encoding` has the answer, or the error that callers expect
        return method(self, *args, **named)

    return look_up


class BatchEncoding(transformers.BatchEncoding):  # type: ignore[misc]
    """It is pickled and copied as transformers' own class."""

    _encodings: Any

    @classmethod
    def of(cls, data: dict[str, Any], rows: Rows, n_sequences: int) -> "BatchEncoding":
        batch: BatchEncoding = cls.__new__(cls)
        batch.__dict__.update(data=data, _encodings=_Encodings(rows), _n_sequences=n_sequences)
        return batch

    @property
    def encodings(self) -> Any:
        if isinstance(self._encodings, _Encodings):
            self._encodings = self._encodings[:]
        return self._encodings

    def tokens(self, batch_index: int = 0) -> Any:
        return self._field("tokens", batch_index)

    def word_ids(self, batch_index: int = 0) -> Any:
        return self._field("word_ids", batch_index)

    def sequence_ids(self, batch_index: int = 0) -> Any:
        return self._field("sequence_ids", batch_index)

    char_to_token = _lookup(transformers.BatchEncoding.char_to_token)
    char_to_word = _lookup(transformers.BatchEncoding.char_to_word)
    token_to_chars = _lookup(transformers.BatchEncoding.token_to_chars)
    token_to_sequence = _lookup(transformers.BatchEncoding.token_to_sequence)
    token_to_word = _lookup(transformers.BatchEncoding.token_to_word)
    word_to_chars = _lookup(transformers.BatchEncoding.word_to_chars)
    word_to_tokens = _lookup(transformers.BatchEncoding.word_to_tokens)

    @cached_property
    def _searched(self) -> _Searched:
        return _Searched(self._encodings)

    def __reduce__(self) -> tuple[Any, ...]:
        return transformers.BatchEncoding, (self.data, self.encodings)

    def _field(self, name: str, index: int) -> Any:
        if isinstance(self._encodings, _Encodings):
            return self._encodings.field(name, index)
        return getattr(super(), name)(index)


def as_tensor(rows: list[list[int]], kind: str) -> Any:
    """Rows of one length, for "np" or "pt". PyTorch reads an array far faster than lists."""
    array = np.fromiter(chain.from_iterable(rows), np.int64, len(rows) * len(rows[0]))
    array = array.reshape(len(rows), -1)
    if kind == "np":
        return array
    import torch

    return torch.as_tensor(array)
