"""Sets up the process of a command: its output streams, its threads and its signals."""

import io
import os
import signal
import socket
import sys
import threading
import time

from tokkit.support.temporary import ENDING_SIGNALS, remove_all

_GRACE_SECONDS = 0.6
_SHOW_CURSOR = b"\x1b[?25h\n"


def use_utf8() -> None:
    """Write UTF-8 and line feeds under any locale."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")


def use_one_blas_thread() -> None:
    """Importing NumPy starts a thread for each core, and each spins for a tenth of a second."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def flush_output() -> None:
    """Flush now, since Python complains aloud if its own last flush meets a closed pipe."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def end_on_signals() -> None:
    """End soon after Ctrl-C or SIGTERM, even inside a library that never looks for signals.

    The main thread gets a moment to unwind first. Files are written aside and renamed, so an
    abrupt end harms none.
    """
    ending = [number for number in ENDING_SIGNALS if signal.getsignal(number) is signal.SIG_DFL]
    for number in ending:  # not one that nohup has set aside
        signal.signal(number, lambda number, frame: sys.exit(128 + number))
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.detach(), warn_on_full_buffer=False)

    def watch() -> None:
        while (number := receiver.recv(1)[0]) not in (signal.SIGINT, *ending):
            pass
        time.sleep(_GRACE_SECONDS)
        remove_all()
        if os.isatty(2):
            os.write(2, _SHOW_CURSOR)  # a progress bar hides it
        os._exit(128 + number)

    threading.Thread(target=watch, name="tokkit-interrupt", daemon=True).start()
