"""Where the work on a corpus runs: on threads of this process, or on Ray.

Either way this process reads the files, and takes the results in order. That is why the output
is the same on both.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from tokkit.corpus.readers.lines import Lines
from tokkit.corpus.readers.reader import Batch
from tokkit.errors import ConfigError, unknown_name
from tokkit.support.arguments import thread_count

Chunk = bytes | list[str]
"""Texts on their way to a worker: UTF-8 lines, each ended by a line feed, or strings."""
Result = TypeVar("Result")
Job = Callable[[list[Chunk]], Result]

# Enough to keep the threads busy while this one syncs and hashes a shard.
_BYTES_AHEAD, _CHUNKS_AHEAD = 24 << 20, 96


class Workers(Protocol):
    def map(self, job: Job[Result], chunks: Iterable[Chunk]) -> Generator[Result, None, None]:
        """The result of `job` for each run of consecutive chunks, in order."""


@dataclass(frozen=True, kw_only=True)
class Engine:
    """The choice of `--engine`, `--ray-address` and `--threads`."""

    name: str = "local"
    ray_address: str | None = None
    threads: int | None = None

    def __post_init__(self) -> None:
        if self.name not in ("local", "ray"):
            raise ConfigError(unknown_name("engine", self.name, ("local", "ray")))
        if self.ray_address is not None and self.name != "ray":
            raise ConfigError("--ray-address needs --engine ray.")
        thread_count(self.threads)

    @contextmanager
    def start(self) -> Iterator[Workers]:
        if self.name == "local":
            yield _Threads(thread_count(self.threads))
            return
        from tokkit.corpus.workers.ray import ray_workers

        with ray_workers(self.ray_address, thread_count(self.threads)) as workers:
            yield workers


@dataclass(frozen=True)
class _Threads:
    count: int

    def map(self, job: Job[Result], chunks: Iterable[Chunk]) -> Generator[Result, None, None]:
        from concurrent.futures import ThreadPoolExecutor

        pool = ThreadPoolExecutor(self.count)
        window = 0

        def start(chunk: Chunk) -> Any:
            nonlocal window
            window = max(2 * self.count, min(_BYTES_AHEAD // (size_of(chunk) + 1), _CHUNKS_AHEAD))
            return pool.submit(job, [chunk])

        try:
            for future in ahead(map(start, chunks), lambda: window):
                yield future.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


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
