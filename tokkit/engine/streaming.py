"""What a server needs around any backend's stream: a prompt, stop strings and checked ids."""

import operator
import reprlib
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile
from typing import Any, NoReturn

from tokkit.contracts.backend import DecodeRequest, Runner, Stream
from tokkit.errors import ConfigError, InputError
from tokkit.support.arguments import as_list, check_id

Pieces = Sequence[str | None]


def checked_ids(ids: Iterable[Any], pieces: Pieces, skip_unused: bool) -> list[int]:
    """`ids` as ints. One that has no piece is an error or, with `skip_unused`, is left out."""
    return [check_id(id, pieces) for id in ids if not (skip_unused and _is_unused(id, pieces))]


def _is_unused(id: Any, pieces: Pieces) -> bool:
    try:
        token = operator.index(id)
    except TypeError:
        return False
    return token >= len(pieces) or (token >= 0 and pieces[token] is None)


class TextStream(Stream):
    """The text that ids add to a prompt, up to the first stop string. One thread may use it."""

    stopped: bool
    """Whether a stop string has come. From then on, no more text is returned."""

    def __init__(
        self,
        runner: Runner,
        pieces: Pieces,
        *,
        prompt: Iterable[int],
        stop: str | Iterable[str],
        skip_special_tokens: bool,
        skip_unused: bool,
    ) -> None:
        self.stopped = False
        self._pieces, self._skip_unused = pieces, skip_unused
        self._stops = _stop_strings(stop)
        self._stop_starts = frozenset(string[0] for string in self._stops)
        self._held = ""  # it may be the start of a stop string
        stream = runner.stream(DecodeRequest(skip_special_tokens=skip_special_tokens))
        self._finish: Callable[[], str] | None = stream.finish
        self._push: Callable[[int], str] = stream.push
        if not runner.stream_checks_ids:
            self._push = lambda id: stream.push(check_id(id, pieces))

        self._prompt_left = ""  # the end of the prompt's text, which the stream still holds
        if ids := as_list(prompt, "ids for the prompt"):
            ids = checked_ids(ids, pieces, skip_unused)
            request = DecodeRequest(rows=[ids], skip_special_tokens=skip_special_tokens)
            passed = sum(map(len, map(stream.push, ids)))
            self._prompt_left = runner.decode_batch(request)[0][passed:]
        self._is_busy = bool(self._prompt_left)  # whether all text must go through `_release`

    def push(self, id: int) -> str:
        """The text that became final with this id, which may be empty."""
        try:
            text = self._push(id)
        except (TypeError, ValueError):
            text = None  # a NumPy integer, or an id to skip or to name in an error
        if text is None:
            text = self._push_checked(id)
        if self._is_busy or (self._stops and not self._stop_starts.isdisjoint(text)):
            return self._release(text, is_last=False)
        return text

    def finish(self) -> str:
        """The text that was held back. The stream takes no more ids."""
        finish, self._finish, self._push = self._finish, None, _refuse
        return "" if finish is None else self._release(finish(), is_last=True)

    def _push_checked(self, id: int) -> str:
        if self._finish is None:
            _refuse(id)
        return "".join(map(self._push, checked_ids([id], self._pieces, self._skip_unused)))

    def _release(self, text: str, *, is_last: bool) -> str:
        if self.stopped:
            return ""
        if self._prompt_left:
            shared = sum(takewhile(bool, map(operator.eq, self._prompt_left, text)))
            text = text[shared:]
            self._prompt_left = "" if text else self._prompt_left[shared:]
        text = self._held + text
        # The first to be complete wins, so the result is the same however the text is divided.
        found = [(at + len(stop), at) for stop in self._stops if (at := text.find(stop)) >= 0]
        if found:
            self.stopped = self._is_busy = True
            return text[: min(found)[1]]
        final = len(text) if is_last else self._start_of_possible_stop(text)
        self._held = text[final:]
        self._is_busy = bool(self._held or self._prompt_left)
        return text[:final]

    def _start_of_possible_stop(self, text: str) -> int:
        for at, char in enumerate(text):
            if char in self._stop_starts:
                for stop in self._stops:
                    if len(text) - at < len(stop) and stop.startswith(text[at:]):
                        return at
        return len(text)


def _refuse(id: int) -> NoReturn:
    raise InputError("This stream has finished. Call decoder() for a new one.") from None


def _stop_strings(stop: object) -> tuple[str, ...]:
    strings = tuple(stop) if isinstance(stop, Iterable) and not isinstance(stop, str) else (stop,)
    if not all(isinstance(string, str) and string for string in strings):
        raise ConfigError(
            f"stop takes a string or a list of strings, none empty, not {reprlib.repr(stop)}."
        )
    return strings
