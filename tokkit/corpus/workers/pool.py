"""Where the work on a corpus runs: on threads of this process, or on Ray.

The parts of a corpus depend on its files alone, and this process takes their results in order.
That is why the output is the same on both.
"""

from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import AbstractContextManager, closing
from typing import Any

from tokkit.corpus.readers.parts import Part
from tokkit.corpus.readers.suffixes import FORMATS
from tokkit.corpus.workers.jobs import Job, Mapper, Result, Task, Workers, ahead, size_of
from tokkit.engine.native.buffers import Chunk
from tokkit.errors import Argument, ConfigError, unknown_name
from tokkit.support.arguments import thread_count
from tokkit.support.frozen import frozen

# Enough to keep the threads busy while a reader writes.
_BYTES_AHEAD, _CHUNKS_AHEAD = 16 << 20, 64
_MOST_READERS = 6


@frozen(kw_only=True)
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
            return closing(_Threads(thread_count(self.threads)))
        from tokkit.corpus.workers.ray import ray_workers

        return ray_workers(self.ray_address, thread_count(self.threads))


class _Threads:
    """Some threads read and write a part each. All share the others, which take the chunks."""

    def __init__(self, count: int) -> None:
        from concurrent.futures import ThreadPoolExecutor

        self._count, self._reader_count = count, min(count, _MOST_READERS)
        self._pool = ThreadPoolExecutor(count)
        self._readers = ThreadPoolExecutor(self._reader_count)

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)  # each reader fails at its next chunk
        self._readers.shutdown(cancel_futures=True)

    def cores(self) -> int:
        return self._count

    def takes(self, part: Part, usual: int, total: int) -> bool:
        # Opening a workbook changes the warning filters, which is not safe in two threads.
        has_workbook = any(FORMATS.get(span.suffix) == "xlsx" for span in part.spans)
        return part.size < min(2 * usual, total) and not part.has_pipe and not has_workbook

    def each(
        self, job: Callable[[Task, Mapper], Result], tasks: Sequence[Task]
    ) -> Generator[Result, None, None]:
        started = (self._readers.submit(job, task, self) for task in tasks)
        for future in ahead(started, lambda: 2 * self._reader_count):
            yield future.result()

    def map(self, job: Job[Result], chunks: Iterable[Chunk]) -> Generator[Result, None, None]:
        window = 0

        def start(chunk: Chunk) -> Any:
            nonlocal window
            window = max(2 * self._count, min(_BYTES_AHEAD // (size_of(chunk) + 1), _CHUNKS_AHEAD))
            return self._pool.submit(job, [chunk])

        for future in ahead(map(start, chunks), lambda: window):
            yield future.result()
