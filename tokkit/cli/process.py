"""Sets up the process of a command: its output streams, and Ctrl-C."""

import io
import os
import signal
import socket
import sys
import threading
import time

_GRACE_SECONDS = 0.6
_SHOW_CURSOR = b"\x1b[?25h\n"


def use_utf8() -> None:
    """Write UTF-8 and line feeds under any locale."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")


def flush_output() -> None:
    """Flush now, since Python complains aloud if its own last flush meets a closed pipe."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def end_on_interrupt() -> None:
    """End the process soon after Ctrl-C, even inside a library that never looks for signals.

    `KeyboardInterrupt` gets a moment to unwind first. Files are written aside and renamed, so
    an abrupt end harms none.
    """
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.detach(), warn_on_full_buffer=False)

    def watch() -> None:
        while receiver.recv(1) != bytes([signal.SIGINT]):
            pass
        time.sleep(_GRACE_SECONDS)
        if os.isatty(2):
            os.write(2, _SHOW_CURSOR)  # a progress bar hides it
        os._exit(130)

    threading.Thread(target=watch, name="tokkit-interrupt", daemon=True).start()
