"""Cuts the ids of a packed corpus into blocks of one length, in order or shuffled."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import TYPE_CHECKING, Any, overload

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from tokkit.corpus.packs.packed import Packed

_ROUNDS = 8


@dataclass(frozen=True)
class Blocks(Sequence["NDArray[Any]"]):
    """Arrays of int64, which PyTorch takes as they are. `Packed.blocks` makes one.

    It pickles as its paths, its length and its seed.
    """

    packed: Packed
    """The corpus that is cut."""
    length: int
    """The number of ids in each block."""
    seed: int | None
    """It decides the order of the blocks. None keeps that of the corpus."""

    def __len__(self) -> int:
        """The number of whole blocks. The ids after the last are left out."""
        return self.packed.tokens // self.length

    @overload
    def __getitem__(self, index: int) -> NDArray[Any]: ...
    @overload
    def __getitem__(self, index: slice) -> list[NDArray[Any]]: ...
    def __getitem__(self, index: int | slice) -> NDArray[Any] | list[NDArray[Any]]:
        import numpy as np

        count = len(self)
        if isinstance(index, slice):
            return [self[block] for block in range(count)[index]]
        if not -count <= operator.index(index) < count:
            raise IndexError(f"There is no block {index}: there are {count:,}.")
        block = operator.index(index) % count
        if self.seed is not None:
            block = shuffled(block, count, self.seed)
        start = block * self.length
        parts = self.packed._ids_between(start, start + self.length)  # noqa: SLF001
        return np.concatenate(list(parts), dtype=np.int64)


def shuffled(index: int, count: int, seed: int) -> int:
    """Item `index` of a permutation of `range(count)`, found without the other items.

    A Feistel network permutes the numbers of an even count of bits. Applied again until the result
    is below `count`, it permutes those. Stopped runs resume by this order, so it must not change.
    """
    half = ((count - 1).bit_length() + 1) // 2
    mask = (1 << half) - 1
    while True:
        left, right = index >> half, index & mask
        for step in range(_ROUNDS):
            digest = blake2b(b"%d %d %d" % (seed, step, right), digest_size=8).digest()
            left, right = right, left ^ (int.from_bytes(digest) & mask)
        index = left << half | right
        if index < count:
            return index
