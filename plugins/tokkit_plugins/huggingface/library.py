"""One way to call both generations of the tokenizers library."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from tokkit import FormatError, InputError, TokkitError, UnsupportedError
from tokkit.plugin import Owner, fork_guard, is_forked, read_text
from tokkit_plugins.huggingface.generations import NEW, OLD, Generation

# If the library is here already, a parent process may have started its thread pool.
_POOL_OWNER = None if "tokenizers" in sys.modules and is_forked() else os.getpid()


def may_use_threads() -> bool:
    """A forked child inherits the library's thread pool without its threads, and would hang."""
    return os.getpid() == _POOL_OWNER


@cache
def version() -> str:
    try:
        import tokenizers
    except ImportError:
        raise UnsupportedError(
            "The huggingface backend needs tokenizers. Run: pip install tokenizers"
        ) from None
    return str(tokenizers.__version__)


def installed() -> Generation:
    return OLD if version().startswith("0.") else NEW


def require_old(feature: str) -> None:
    if installed() is not OLD:
        raise UnsupportedError(
            f"tokenizers {version()} has no {feature}; tokenizers 0.23 has. "
            "Use the native backend, or run: pip install 'tokenizers<0.24'"
        )


@contextmanager
def failures_as(kind: type[TokkitError], deed: str) -> Iterator[None]:
    """The library raises a bare `Exception`, or panics, which is not even that."""
    try:
        yield
    except (TokkitError, MemoryError):
        raise
    except BaseException as error:
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        raise kind(f"tokenizers {version()} cannot {deed}: {error}") from None


@fork_guard
def parse(text: str) -> Any:
    """A tokenizer.json opened in the library, with padding and truncation off."""
    is_old = installed() is OLD
    import tokenizers

    tokenizer: Any = tokenizers.Tokenizer.from_str(text)
    if is_old:
        tokenizer.no_padding()
        tokenizer.no_truncation()
    else:
        tokenizer.padding = tokenizer.truncation = None
    return tokenizer


class Library:
    """One of the library's tokenizers, as `parse` gives it."""

    @fork_guard
    def __init__(self, tokenizer: Any) -> None:
        is_old = installed() is OLD
        if not is_old:
            tokenizer = tokenizer.compile()
        self._tokenizer = tokenizer
        self._encode_fast = tokenizer.encode_batch_fast if is_old else tokenizer.encode_batch

    def encode(
        self, texts: Sequence[str], add_special_tokens: bool, threads: int
    ) -> list[list[int]]:
        rows = self._run(self._encode_fast, texts, add_special_tokens, threads)
        return [row.ids for row in rows]

    def segment(
        self, texts: Sequence[str], add_special_tokens: bool, threads: int
    ) -> list[list[tuple[int, int, int]]]:
        rows = self._run(self._tokenizer.encode_batch, texts, add_special_tokens, threads)
        return [
            [(token, *span) for token, span in zip(row.ids, row.offsets, strict=True)]
            for row in rows
        ]

    def _run(
        self, in_parallel: Callable[..., Any], texts: Sequence[str], add: bool, threads: int
    ) -> Any:
        with fork_guard, failures_as(InputError, "encode the text"):
            if threads > 1 and len(texts) > 1 and may_use_threads():
                return in_parallel(texts, add_special_tokens=add)
            return [self._tokenizer.encode(text, add_special_tokens=add) for text in texts]

    def decode(self, ids: Sequence[int], skip_special_tokens: bool) -> str:
        with fork_guard, failures_as(InputError, "decode the ids"):
            return str(self._tokenizer.decode(ids, skip_special_tokens=skip_special_tokens))


def open_file(path: Path) -> Owner:
    with failures_as(FormatError, f"open {path}"):
        library = Library(parse(read_text(path)))
    return Owner(
        library=f"tokenizers {version()}",
        encode_batch=lambda texts: library.encode(list(texts), False, os.cpu_count() or 1),
        matches_special=True,
    )
