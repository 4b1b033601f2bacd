"""What threads and Ray share: a job, and the chunks of text that it is given."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any, Protocol, TypeVar

from tokkit.corpus.readers.lines import Lines
from tokkit.corpus.readers.reader import Batch

Chunk = bytes | list[str]
"""Texts on their way to a worker: UTF-8 lines, each ended by a line feed, or strings."""
Result = TypeVar("Result")
Job = Callable[[list[Chunk]], Result]


class Workers(Protocol):
    def map(self, job: Job[Result], chunks: Iterable[Chunk]) -> Generator[Result, None, None]:
        """The result of `job` for each run of consecutive chunks, in order."""


def ahead(started: Iterable[Any], window: Callable[[], int]) -> Iterator[Any]:
    """The items of `started`, with a few more already taken from it. This bounds memory."""
    waiting: deque[Any] = deque()
    for item in started:
        waiting.append(item)
        while len(waiting) > window():
            yield waiting.popleft()
    while waiting:
        yield waiting.popleft()


def chunk_of(batch: Batch) -> Chunk:
    return batch.data if isinstance(batch, Lines) else batch


def size_of(chunk: Chunk) -> int:
    """About its length in bytes. Each text counts for one more, so empty ones add up too."""
    return len(chunk) + (0 if isinstance(chunk, bytes) else sum(map(len, chunk)))


def texts_in(chunk: Chunk) -> list[str]:
    return chunk.decode().split("\n")[:-1] if isinstance(chunk, bytes) else chunk
