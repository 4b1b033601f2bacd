"""Feeds a run the probes, and a corpus that is read once. Only some texts get the slow checks."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from random import Random

import numpy as np

from tokkit.conformance.probes import families
from tokkit.contracts.difference import Difference
from tokkit.errors import InputError
from tokkit.spec import Spec
from tokkit.support.arguments import batches, checked_texts
from tokkit.support.progress import Listener, Progress

BATCH_CHARACTERS = 1 << 19
HEAD_CHARACTERS = 1 << 15
"""A corpus gets every check up to here."""
SAMPLE_CHARACTERS = 1 << 8
"""And then on this much of each batch."""
_NEW_CHARACTERS = 20_000
_CHARACTERS_A_TEXT = 16


class TextRun(ABC):
    """What a check and a diff share: the order in which they get their texts."""

    traced_probes: int
    traced_corpus: int
    """The budgets for tracing failures: in each family of probes, and in the corpus."""

    def __init__(self, listener: Listener) -> None:
        self.listener = listener
        self.notes: list[str] = []

    @abstractmethod
    def allow(self, budget: int) -> None: ...

    @abstractmethod
    def feed(self, texts: list[str], *, thorough: bool) -> None: ...

    @abstractmethod
    def coverage(self, total: int, thorough: int) -> str:
        """What was done to how many texts, for the report."""

    def run_probes(
        self, specs: Sequence[Spec], known: Iterable[Difference], seed: int
    ) -> list[str]:
        """Run the fixtures and the probes, and return those that got every check."""
        found = families(specs, seed, extra=[item.example for item in known])
        thorough: list[str] = []
        total, done = sum(len(family.texts) for family in found), 0
        for family in found:
            self.listener(Progress("Probes", done, total))
            self.allow(self.traced_probes)
            self.feed(family.texts[: family.thorough], thorough=True)
            thorough += family.texts[: family.thorough]
            for batch in batches(family.texts[family.thorough :], BATCH_CHARACTERS):
                self.feed(batch, thorough=False)
            done += len(family.texts)
        self.notes.append(f"Fixtures and probes: {self.coverage(total, len(thorough))}")
        return thorough

    def run_corpus(self, texts: Iterable[str], seed: int) -> None:
        picker, total, thorough = _Picker(seed), 0, 0
        self.allow(self.traced_corpus)
        for batch in batches(checked_texts(texts), BATCH_CHARACTERS):
            picked, rest = picker.split(batch)
            self.feed(picked, thorough=True)
            self.feed(rest, thorough=False)
            total += len(batch)
            thorough += len(batch) - len(rest)
            self.listener(Progress("Texts", total))
        if not total:
            raise InputError("There is no text to compare. Give some, or leave the texts out.")
        self.notes.append(f"Your texts: {self.coverage(total, thorough)}")


class _Picker:
    def __init__(self, seed: int) -> None:
        self._chance = Random(seed)
        self._head = HEAD_CHARACTERS
        self._seen = np.zeros(0x110000, bool)
        self._characters_left = _NEW_CHARACTERS

    def split(self, batch: list[str]) -> tuple[list[str], list[str]]:
        """The texts for every check, and the rest, whose ids alone are compared.

        The first also get the characters that are new in the rest, and cuts of long texts.
        """
        picks, cuts = self._pick(batch)
        rest = [text for at, text in enumerate(batch) if at not in picks]
        thorough = [batch[at] for at in sorted(picks)]
        new = sorted(self._new_characters(batch).difference(*thorough))[: self._characters_left]
        self._characters_left -= len(new)
        step = _CHARACTERS_A_TEXT
        made = [" ".join(new[at : at + step]) for at in range(0, len(new), step)]
        return thorough + made + cuts, rest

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
        points = np.frombuffer("".join(batch).encode("utf-32-le"), np.uint32)
        new = np.unique(points[~self._seen[points]])
        self._seen[new] = True
        return set(map(chr, new.tolist()))
