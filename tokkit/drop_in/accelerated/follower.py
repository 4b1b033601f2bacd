"""Keeps tokkit's copy of a backend up to date."""

import inspect
import warnings
from threading import RLock
from typing import Any

from tokkit.drop_in.accelerated import watching
from tokkit.drop_in.accelerated.engine import Engine, trims_offsets
from tokkit.drop_in.accelerated.layouts import PostProcessor, post_processor_of
from tokkit.errors import TokkitError
from tokkit.support.forking import fork_guard

PATIENCE = 2000
"""How many texts the backend encodes or decodes after a change, before a new copy is made. A copy
costs about as much as they do, so a loop that adds a token and encodes it is not slowed down."""

_PARTS = frozenset({"normalizer", "pre_tokenizer", "model", "post_processor", "decoder"})
_CUSTOM = b"custom"


class Follower:
    """It is kept on its backend, so a new, copied or unpickled backend gets a new one."""

    def __init__(self) -> None:
        self.lock = RLock()  # taken only inside `fork_guard`
        self._changed = set(_PARTS)
        self._stage_edits = watching.stage_edits
        self._states: dict[str, Any] = {}
        self._engine: Engine | None = None
        self._has_failed = False
        self._texts_waited = 0
        self._current: tuple[Engine, PostProcessor] | None = None

    @staticmethod
    def of(backend: Any) -> "Follower":
        own = vars(backend)
        found: Follower = own.get(watching.WATCHER) or own.setdefault(watching.WATCHER, Follower())
        return found

    def note(self, part: str) -> None:
        if part in _PARTS:
            with fork_guard, self.lock:
                self._current = None
                self._changed |= _PARTS if part == "model" else {part}
                if part == "model":
                    self._states.clear()  # the vocabulary is too large to compare

    def current(self, backend: Any, texts: int) -> tuple[Engine, PostProcessor] | None:
        """None if the backend has to do these texts itself."""
        if self._stage_edits == watching.stage_edits:
            if current := self._current:
                return current
            if not self._changed and self._has_failed:
                return None
        with fork_guard, self.lock:
            self._look(backend)
            self._texts_waited += texts
            if not (self._engine or self._has_failed) and self._texts_waited >= PATIENCE:
                self._copy(backend)
            if self._engine:
                self._current = self._engine, post_processor_of(self._states["post_processor"])
            return self._current

    def _look(self, backend: Any) -> None:
        self._current = None
        if self._stage_edits != watching.stage_edits:
            self._changed |= _PARTS
            self._stage_edits = watching.stage_edits
        for part in self._changed:
            old, new = self._states.get(part), _state_of(backend, part)
            is_template = part == "post_processor" and old and not trims_offsets(old + new)
            if old != new and not is_template:
                self._engine, self._has_failed, self._texts_waited = None, False, 0
            self._states[part] = new
        self._changed.clear()

    def _copy(self, backend: Any) -> None:
        reason = "One of its stages is written in Python."
        if _CUSTOM not in self._states.values():
            try:
                self._engine = Engine(backend)
                return
            except TokkitError as error:
                reason = str(error)
        self._has_failed = True
        warn_not_faster(reason)


def warn_not_faster(reason: str) -> None:
    message = f"tokkit cannot speed this tokenizer up, so it runs as it did. {reason}"
    warnings.warn(message, RuntimeWarning, stacklevel=3)


def _state_of(backend: Any, part: str) -> Any:
    try:
        stage = getattr(backend, part)
        if part != "model":
            return b"" if stage is None else stage.__getstate__()
    except Exception:  # tokenizers raises no narrower class
        return _CUSTOM
    settings = inspect.getmembers(type(stage), inspect.isgetsetdescriptor)
    return {name: getattr(stage, name) for name, _ in settings}
