"""Shares out the parts of a corpus. What no worker can read for itself is read here."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Generic

from tokkit.corpus.readers.parts import Ledger, Notes, Part
from tokkit.corpus.workers.jobs import Mapper, Result, Workers
from tokkit.errors import InputError
from tokkit.support.frozen import frozen
from tokkit.support.progress import Listener, ignore_progress


class Unreachable(Exception):
    """A worker lacks something that this process has, such as the folder to write to."""


@frozen
class Reading:
    """One attempt at one part."""

    number: int
    part: Part
    notes: Notes
    mapper: Mapper
    progress: Listener
    is_by_worker: bool = False


PartJob = Callable[[Reading], Iterator[Result]]


def over_parts(
    job: PartJob[Result], parts: Sequence[Part], usual: int, workers: Workers, progress: Listener
) -> Iterator[Result]:
    """All that `job` yields for each part, in order. The readers' warnings come at the end."""
    ledger, total = Ledger(parts, progress), sum(part.size for part in parts)
    attempt = _Attempt(job)
    for taken, group in groupby(
        enumerate(parts), lambda each: workers.takes(each[1], usual, total)
    ):
        tasks = list(group)
        outcomes = workers.each(attempt, tasks) if taken else (None for _ in tasks)
        for (number, part), outcome in zip(tasks, outcomes, strict=True):
            if outcome is None:
                part, notes = ledger.numbered(part), Notes()
                yield from job(Reading(number, part, notes, workers, ledger.progress))
            else:
                results, notes = outcome
                yield from results
            ledger.add(part, notes)
    ledger.warn()


@frozen
class _Attempt(Generic[Result]):
    job: PartJob[Result]

    def __call__(self, task: tuple[int, Part], mapper: Mapper) -> tuple[list[Result], Notes] | None:
        """None hands the part back. So does bad input, since only the driver can name the line."""
        (number, part), notes = task, Notes()
        if not part.is_visible():
            return None
        try:
            reading = Reading(number, part, notes, mapper, ignore_progress, is_by_worker=True)
            return list(self.job(reading)), notes
        except (InputError, Unreachable):
            return None
