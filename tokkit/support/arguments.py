"""Checks on what callers pass, so that one mistake gives one error on every backend."""

import operator
import os
import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from typing import Any, TypeVar

from tokkit.errors import ConfigError, InputError, wrong_argument
from tokkit.support import limits

Text = TypeVar("Text", bound=Sized)
_MOST_THREADS = 1024


def check_text(text: object, row: int | None = None) -> str:
    """`text`, if it is a string of valid Unicode and within the limit."""
    if isinstance(text, str) and text.isascii() and len(text) <= limits.MAX_TEXT_CHARACTERS:
        return text
    which = "The text" if row is None else f"Text {row}"
    if not isinstance(text, str):
        fix = " Decode it first." if isinstance(text, bytes) else ""
        if row is None and isinstance(text, list | tuple):
            fix = " For several texts, use encode_batch."
        raise InputError(f"{which} must be a str, not {type(text).__name__}.{fix}")
    if len(text) > limits.MAX_TEXT_CHARACTERS:
        raise too_long(which)
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(
            f"{which} has a lone surrogate, U+{ord(text[error.start]):04X}, at position "
            f"{error.start}. It was probably decoded with the wrong encoding, or cut in two."
        ) from None
    return text


def too_long(which: str) -> InputError:
    return InputError(
        f"{which} is over the limit of {limits.MAX_TEXT_CHARACTERS:,} characters for one text. "
        "Cut it into lines or documents."
    )


def checked_texts(texts: Iterable[object]) -> Iterator[str]:
    for row, text in enumerate(texts):
        yield check_text(text, row)


def batches(
    texts: Iterable[Text], characters: int = 1 << 20, size_of: Callable[[Text], int] = len
) -> Iterator[list[Text]]:
    """Lists of about that many characters. Each text counts a little, so empty ones end a list."""
    batch: list[Text] = []
    size = 0
    for text in texts:
        batch.append(text)
        size += size_of(text) + 16
        if size >= characters:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def require_texts(texts: object) -> None:
    """Refuse anything but an iterable, and a bare string, which would be read letter by letter."""
    if isinstance(texts, str | os.PathLike):
        raise InputError(
            f"texts must be an iterable of str, not one {type(texts).__name__}. "
            "Pass [text], or tokkit.read_texts([path]) for a file."
        )
    if isinstance(texts, bytes) or not isinstance(texts, Iterable):
        raise InputError(f"texts must be an iterable of str, not {type(texts).__name__}.")


def require_each_text(texts: object) -> None:
    """Refuse a mapping too: only training repeats its keys by their counts."""
    require_texts(texts)
    if isinstance(texts, Mapping):
        raise InputError("texts must be an iterable of str here, not a mapping or word counts.")


def as_list(values: Any, what: str) -> list[Any]:
    """A list of `values`; arrays and tensors give plain numbers."""
    if type(values) is list:
        return values
    if hasattr(values, "tolist"):
        values = values.tolist()
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise InputError(f"Expected a list of {what}, not {reprlib.repr(values)}.")
    return list(values)


def check_id(value: Any, pieces: Sequence[str | None]) -> int:
    """`value` as an int, if it is the id of a piece."""
    try:
        token = operator.index(value)
    except TypeError:
        fix = " For rows of ids, use decode_batch." if isinstance(value, list | tuple) else ""
        raise InputError(f"An id must be an integer, not {reprlib.repr(value)}.{fix}") from None
    if not 0 <= token < len(pieces):
        raise InputError(
            f"The id {token} is not in the vocabulary: ids run 0 to {len(pieces) - 1}."
        )
    if pieces[token] is None:
        raise InputError(f"The id {token} is unused in this vocabulary.")
    return token


def thread_count(threads: object) -> int:
    """The number of threads to use. None means every core that this process may run on."""
    if threads is None:
        affinity = getattr(os, "sched_getaffinity", None)
        return len(affinity(0)) if affinity else os.cpu_count() or 1
    return min(positive_int(threads, "threads"), _MOST_THREADS)


def positive_int(value: Any, name: str) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or value < 1:
        raise wrong_argument(name, f"must be a whole number, 1 or more, not {value!r}.")
    return operator.index(value)


def token_list(tokens: Any, name: str) -> tuple[str, ...]:
    """The spellings of tokens that are to get ids, in this order."""
    if isinstance(tokens, str | set | frozenset) or not isinstance(tokens, Iterable):
        raise ConfigError(
            f"{name} must be a list of strings, in the order of their ids, not {tokens!r}."
        )
    checked: dict[str, None] = {}
    for token in tokens:
        if not isinstance(token, str) or not token:
            raise ConfigError(f"Each of {name} must be a string that is not empty, not {token!r}.")
        if token in checked:
            raise ConfigError(f"{token!r} is listed twice in {name}.")
        checked[check_text(token)] = None
    return tuple(checked)


def one_of(value: object, name: str, choices: Sequence[object]) -> None:
    if value not in choices:
        raise ConfigError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
