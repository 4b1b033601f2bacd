"""Where the work on a corpus runs: on threads of this process, or on Ray.

Either way this process reads the files, and takes the results in order. That is why the output
is the same on both.
"""

from collections.abc import Generator, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

from tokkit.corpus.workers.jobs import Chunk, Job, Result, Workers, ahead, size_of
from tokkit.errors import Argument, ConfigError, unknown_name
from tokkit.support.arguments import thread_count

# Enough to keep the threads busy while this one syncs and hashes a shard.
_BYTES_AHEAD, _CHUNKS_AHEAD = 24 << 20, 96


@dataclass(frozen=True, kw_only=True)
class Engine:
    """Where the work runs, and on how many threads."""

    name: str = "local"
    ray_address: str | None = None
    threads: int | None = None

    def __post_init__(self) -> None:
        if self.name not in ("local", "ray"):
            raise ConfigError(unknown_name("engine", self.name, ("local", "ray")))
        if self.ray_address is not None and self.name != "ray":
            raise ConfigError(Argument("ray_address"), " needs ", Argument("engine", "ray"), ".")
        thread_count(self.threads)

    def start(self) -> AbstractContextManager[Workers]:
        if self.name == "local":
            return nullcontext(_Threads(thread_count(self.threads)))
        from tokkit.corpus.workers.ray import ray_workers

        return ray_workers(self.ray_address, thread_count(self.threads))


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
