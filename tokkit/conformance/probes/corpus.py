"""Reads a corpus once, in batches, and picks the texts that get the slow checks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from random import Random

from tokkit.support import arguments

BATCH_CHARACTERS = 1 << 19
BATCH_TEXTS = 1 << 15
HEAD_CHARACTERS = 1 << 15
"""A corpus gets every check up to here."""
SAMPLE_CHARACTERS = 1 << 8
"""And then on this much of each batch."""
_NEW_CHARACTERS = 20_000
_CHARACTERS_A_TEXT = 16


@dataclass(frozen=True)
class Batch:
    thorough: list[str]
    """The texts for every check."""
    rest: list[str]
    """The texts whose ids alone are compared."""
    made: list[str]
    """More for every check: the characters that are new in `rest`, and cuts of long texts."""


def batches(texts: Iterable[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for text in texts:
        batch.append(text)
        size += len(text) if isinstance(text, str) else 0
        if size >= BATCH_CHARACTERS or len(batch) >= BATCH_TEXTS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class Sampler:
    """Counts what it has read in `texts`, and what it picked in `picked`."""

    def __init__(self, seed: int) -> None:
        import numpy as np

        self._chance = Random(seed)
        self._head = HEAD_CHARACTERS
        self._seen = np.zeros(0x110000, bool)
        self._characters_left = _NEW_CHARACTERS
        self.texts = 0
        self.picked = 0

    def read(self, texts: Iterable[str]) -> Iterator[Batch]:
        for batch in batches(texts):
            fresh = self._new_characters(batch)
            self.texts += len(batch)
            picks, cuts = self._pick(batch)
            self.picked += len(picks)
            rest = [text for at, text in enumerate(batch) if at not in picks]
            thorough = [batch[at] for at in sorted(picks)]
            new = sorted(fresh.difference(*thorough))[: self._characters_left]
            self._characters_left -= len(new)
            step = _CHARACTERS_A_TEXT
            made = [" ".join(new[at : at + step]) for at in range(0, len(new), step)]
            yield Batch(thorough, rest, made + cuts)

    def _pick(self, batch: list[str]) -> tuple[set[int], list[str]]:
        picks: set[int] = set()
        for at, text in enumerate(batch):
            if len(text) >= self._head:
                break
            self._head -= len(text) + 1
            picks.add(at)
        room, cuts = SAMPLE_CHARACTERS, []
        others = range(len(picks), len(batch))
        for at in self._chance.sample(others, min(len(others), SAMPLE_CHARACTERS)):
            if room <= 0:
                break
            if len(batch[at]) <= 8 * SAMPLE_CHARACTERS:
                picks.add(at)
            else:
                cuts.append(batch[at][:SAMPLE_CHARACTERS])
            room -= len(batch[at]) + 1
        return picks, cuts

    def _new_characters(self, batch: list[str]) -> set[str]:
        import numpy as np

        try:
            points = np.frombuffer("".join(batch).encode("utf-32-le"), np.uint32)
        except (TypeError, UnicodeEncodeError):
            for row, text in enumerate(batch, self.texts):
                arguments.check_text(text, row)
            raise
        new = np.unique(points[~self._seen[points]])
        self._seen[new] = True
        return set(map(chr, new.tolist()))
