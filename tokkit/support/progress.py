"""The events of a long task, and their bars: on standard error, and only on a terminal."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import KW_ONLY, field

from tokkit.errors import ConfigError
from tokkit.support.frozen import frozen
from tokkit.support.terminal import printable


@frozen(kw_only=True)
class GroupSummary:
    """What one group of a mix gave, and how well the result fits it."""

    texts: int
    """How many texts it gave."""
    bytes: int
    """Their size in UTF-8."""
    share: float
    """Of the mix's bytes."""
    bytes_per_token: float
    """On an even sample of those texts, of up to a megabyte."""


@frozen(kw_only=True)
class Summary:
    """What a training run read, and how well its result fits that text."""

    texts: int
    """How many texts were read."""
    bytes: int
    """Their size in UTF-8."""
    tokens: int
    """How many tokens the texts take."""
    left_out: Mapping[str, int] | None = field(default_factory=dict)
    """The count of each character that is in the texts and not in the alphabet, if known."""
    groups: Mapping[str, GroupSummary] = field(default_factory=dict)
    """Of a mix, by name."""

    def __str__(self) -> str:
        text = f"Texts read: {self.texts:,} ({self.bytes:,} bytes). "
        if self.left_out is not None:
            text += f"Characters left out of the alphabet: {len(self.left_out):,} "
            text += f"({sum(self.left_out.values()):,} uses). "
        text += f"Bytes per token: {self.bytes / max(self.tokens, 1):.2f}."
        for name, group in self.groups.items():
            text += f"\n  {printable(name)}: {group.share:.1%} ({group.bytes:,} bytes), "
            text += f"{group.bytes_per_token:.2f} bytes per token"
        return text


@frozen
class Progress:
    """How far a task has come. `total` is None while it is unknown."""

    task: str
    """What is being done."""
    done: int
    """How many units of it are done."""
    total: int | None = None
    """How many there are in all."""
    _: KW_ONLY
    step: str | None = None
    """One printable line on what was just done, such as a merge and its count."""
    summary: Summary | None = None
    """Set on the last event of a training run."""


def ignore_progress(progress: Progress) -> None:
    """The listener of a caller who wants no progress."""


Listener = Callable[[Progress], None]


@contextmanager
def listening(progress: bool | Listener) -> Iterator[Listener]:
    """The listener for a `progress` option: bars for True, nothing for False, or the caller's."""
    if callable(progress):
        yield progress
    elif not isinstance(progress, bool):
        raise ConfigError(f"progress must be true, false or a function, not {progress!r}.")
    elif progress and sys.stderr.isatty():
        with _bars() as listener:
            yield listener
    else:
        yield ignore_progress


@contextmanager
def _bars() -> Iterator[Listener]:
    from rich import console, progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
    )
    tasks: dict[str, progress.TaskID] = {}
    stderr = console.Console(stderr=True)
    with progress.Progress(*columns, console=stderr, transient=True, redirect_stdout=False) as bars:

        def show(event: Progress) -> None:
            if event.task not in tasks:
                tasks[event.task] = bars.add_task(printable(event.task), total=event.total)
            bars.update(tasks[event.task], completed=event.done, total=event.total)

        yield show
