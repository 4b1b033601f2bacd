"""Progress bars, on standard error and only on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tokkit.contracts.algorithm import Progress, ignore_progress
from tokkit.errors import ConfigError
from tokkit.terminal import printable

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
