"""Random numbers that are the same in Python and in the kernel, on every machine."""

import hashlib
import os
from collections.abc import Iterator
from typing import Any

from tokkit.errors import ConfigError

_BITS = (1 << 64) - 1


def seed_for(seed: Any, text: str) -> int:
    """The text is mixed in, so one seed for a whole epoch does not cut every text alike."""
    if seed is None:
        return int.from_bytes(os.urandom(8))
    if isinstance(seed, bool) or not hasattr(seed, "__index__"):
        raise ConfigError(f"seed must be a whole number or None, not {seed!r}.")
    key = f"{seed.__index__():x}:{text}".encode()
    return int.from_bytes(hashlib.blake2b(key, digest_size=8).digest())


def uniform(state: int) -> Iterator[float]:
    """Numbers in [0, 1), from SplitMix64."""
    while True:
        state = bits = (state + 0x9E3779B97F4A7C15) & _BITS
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 & _BITS
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB & _BITS
        yield ((bits ^ bits >> 31) >> 11) * 2.0**-53
