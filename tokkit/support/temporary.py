"""Temporary files and folders that are removed even if the process is told to end."""

import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

ENDING_SIGNALS = tuple(s for s in signal.Signals if s.name in ("SIGTERM", "SIGHUP"))
"""By default these end Python at once, and no `finally` runs."""

_owners: dict[Path, int] = {}  # the process of each, so that a forked child removes only its own


@contextmanager
def temporary(path: Path) -> Iterator[Path]:
    """Remove whatever is at `path` when the block ends."""
    # Only the main thread may set a handler, and a program's own handler stays.
    is_main = threading.current_thread() is threading.main_thread()
    unhandled = [s for s in ENDING_SIGNALS if is_main and signal.getsignal(s) is signal.SIG_DFL]
    _owners[path] = os.getpid()
    try:
        for number in unhandled:
            signal.signal(number, _remove_all_and_end)
        yield path
    finally:
        _remove(path)
        del _owners[path]
        for number in unhandled:
            if signal.getsignal(number) is _remove_all_and_end:
                signal.signal(number, signal.SIG_DFL)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with temporary(Path(tempfile.mkdtemp(prefix="tokkit-"))) as folder:
        yield folder


def remove_all() -> None:
    """Remove every temporary file of this process, which is about to end."""
    for path, owner in _owners.copy().items():
        if owner == os.getpid():
            _remove(path)


def _remove_all_and_end(number: int, frame: object) -> None:
    remove_all()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


def _remove(path: Path) -> None:
    with suppress(OSError):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
