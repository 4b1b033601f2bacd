"""Where the kernel cuts a long text, so that threads share it and each part stays in the cache."""

from tokkit.engine.cuts import Cuts

LONG_LENGTH = 1 << 21  # for a shorter text, proving the first cuts would take longer than encoding
PART_LENGTH = 1 << 16


def cut_places(cuts: Cuts, text: str) -> list[int]:
    """Cuts about PART_LENGTH apart, in order. A stretch with none is left whole."""
    places, pair = set(), ""
    for start in range(PART_LENGTH, len(text), PART_LENGTH):
        # One thread does this, and proving a pair takes far longer than finding the last one again.
        again = text.find(pair, start - 1, start + PART_LENGTH // 16) if pair else -1
        if at := again + 1 or cuts.find(text, start):
            places.add(at)
            pair = text[at - 1 : at + 1]
    return sorted(places)
