"""Where the kernel cuts a long text, so that threads share it and each part stays in the cache."""

from tokkit.engine.cuts import Cuts

LONG_LENGTH = 1 << 21  # for a shorter text, proving the first cuts would take longer than encoding
PART_LENGTH = 1 << 16


def cut_places(cuts: Cuts, text: str) -> list[int]:
    """Cuts about PART_LENGTH apart, in order. A stretch with none is left whole."""
    found = (cuts.find(text, at) for at in range(PART_LENGTH, len(text), PART_LENGTH))
    return sorted({at for at in found if at is not None})
