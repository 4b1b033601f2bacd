"""What threads and Ray share: a job, and the chunks of text or the tasks that it is given."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

from tokkit.corpus.readers.parts import Part
from tokkit.engine.native.buffers import Chunk

Result = TypeVar("Result")
Task = TypeVar("Task")
Job = Callable[[list[Chunk]], Result]


class Mapper(Protocol):
    def map(self, job: Job[Result], chunks: Iterable[Chunk]) -> Generator[Result, None, None]:
        """The result of `job` for each run of consecutive chunks, in order."""


class Workers(Mapper, Protocol):
    def cores(self) -> int: ...

    def takes(self, part: Part, usual: int, total: int) -> bool:
        """Whether a worker should read `part`, given the bytes of a usual part and of all."""

    def each(
        self, job: Callable[[Task, Mapper], Result], tasks: Sequence[Task]
    ) -> Generator[Result, None, None]:
        """The result of each task, in order. `job` reads for itself, and may use the mapper."""


class Inline:
    """Maps in the calling thread."""

    def map(self, job: Job[Result], chunks: Iterable[Chunk]) -> Generator[Result, None, None]:
        return (job([chunk]) for chunk in chunks)


def ahead(started: Iterable[Any], window: Callable[[], int]) -> Iterator[Any]:
    """The items of `started`, with a few more already taken from it. This bounds memory."""
    waiting: deque[Any] = deque()
    for item in started:
        waiting.append(item)
        while len(waiting) > window():
            yield waiting.popleft()
    while waiting:
        yield waiting.popleft()


def size_of(chunk: Chunk) -> int:
    """About its length in bytes. Each text counts for one more, so empty ones add up too."""
    return len(chunk) + (0 if isinstance(chunk, bytes) else sum(map(len, chunk)))
