"""Makes `fork` wait for the work that other threads must not be caught in.

A child gets the locks of its parent's other threads, but not the threads, so it would wait for ever
on any that was held. Two kinds of work hold locks that tokkit cannot renew in the child:

- An import. Any that tokkit sets off is found on its thread's stack, so it needs no mark.
- A call into another library, which is marked with `fork_guard`.
"""

import _imp
import concurrent.futures.thread  # noqa: F401  (see `_register`)
import logging
import os
import sys
import time
from contextlib import ContextDecorator
from pathlib import Path
from threading import RLock, get_ident
from traceback import walk_stack
from types import FrameType

from tokkit.support.collector import collector_paused

MAX_WAIT_SECONDS = 60.0  # the other thread may itself be waiting for the one that forks

_POLL_SECONDS = 0.001
_FORKED_WITHOUT_EXEC = 0x40  # Linux's PF_FORKNOEXEC
_FIRST_PROCESS = os.getpid()
_logging_lock: RLock = vars(logging)["_lock"]


class _ForkGuard(ContextDecorator):
    """A block or function that `fork` waits for. Any number of threads may be in it at once."""

    def __init__(self) -> None:
        self._inside: list[int] = []  # a thread's id, once for each block that it is in
        self._forking: set[int] = set()
        self._holder: int | None = None
        self._modules_seen = 0
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_parent=self._resume, after_in_child=self._reset)
        self._register()

    def __enter__(self) -> None:
        if len(sys.modules) > self._modules_seen:
            self._register()
        me = get_ident()
        self._inside.append(me)
        # A fork goes first, unless it is waiting for this very thread.
        while self._forking and not self._is_awaited(me):
            self._inside.remove(me)
            time.sleep(_POLL_SECONDS)
            self._inside.append(me)

    def __exit__(self, *error: object) -> None:
        self._inside.remove(get_ident())

    def _is_awaited(self, me: int) -> bool:
        return me in self._forking or self._inside.count(me) > 1 or _is_importing(sys._getframe())

    def _register(self) -> None:
        """Wait ahead of the hooks of all modules imported so far: the last registered runs first.

        The hooks of logging, concurrent.futures and filelock take locks that other threads need.
        """
        self._modules_seen = len(sys.modules)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(before=self._wait)

    def _wait(self) -> None:
        me = get_ident()
        if me in self._forking:
            return
        self._forking.add(me)
        deadline = time.monotonic() + MAX_WAIT_SECONDS
        while True:
            # The import lock keeps new imports from starting. Python takes logging's before it.
            _logging_lock.acquire()
            _imp.acquire_lock()
            self._holder = me
            if not self._is_busy(me) or time.monotonic() > deadline:
                return
            self._release()
            time.sleep(_POLL_SECONDS)

    def _is_busy(self, me: int) -> bool:
        if set(self._inside) - {me}:
            return True
        with collector_paused():  # on Python 3.11 a collection inside this call can deadlock
            frames = sys._current_frames()
        del frames[me]
        return any(map(_is_importing, frames.values()))

    def _release(self) -> None:
        self._holder = None
        _imp.release_lock()
        _logging_lock.release()

    def _resume(self) -> None:
        me = get_ident()
        self._forking.discard(me)
        if self._holder == me:  # not so if Ctrl-C ended the wait
            self._release()

    def _reset(self) -> None:
        me = get_ident()
        self._inside = [thread for thread in self._inside if thread == me]
        self._forking.clear()
        if self._holder == me:
            _imp.release_lock()  # logging renews its own
        self._holder = None


def _is_importing(innermost: FrameType) -> bool:
    """Whether a thread is importing a part of tokkit, or anything from within tokkit's code.

    Other imports are not waited for, since a program may spend its whole life in one.
    """
    is_in_import = False
    for frame, _ in walk_stack(innermost):
        if frame.f_code.co_filename == "<frozen importlib._bootstrap>":
            is_in_import = True
            if frame.f_code.co_name == "_find_and_load" and _is_ours(frame.f_locals.get("name")):
                return True
        elif is_in_import and _is_ours(frame.f_globals.get("__name__")):
            return True
    return False


def _is_ours(module: object) -> bool:
    return str(module).partition(".")[0] == "tokkit"


def is_forked() -> bool:
    """Whether this process is a fork of another. Only Linux tells of one before `import tokkit`."""
    if os.getpid() != _FIRST_PROCESS:
        return True
    try:
        after_name = Path("/proc/self/stat").read_bytes().rpartition(b")")[2]
    except OSError:
        return False
    return bool(int(after_name.split()[6]) & _FORKED_WITHOUT_EXEC)


fork_guard = _ForkGuard()
"""A context manager and decorator. `fork` waits until no other thread is inside it."""
