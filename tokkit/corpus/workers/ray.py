"""Runs jobs on a Ray cluster, or on a local Ray that talks to nothing but loopback."""

import logging
import os
import pickle
import socket
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from unittest import mock

from tokkit.corpus.readers.parts import Part
from tokkit.corpus.workers.jobs import Inline, Job, Mapper, Result, Task, ahead, size_of
from tokkit.engine.native.buffers import Chunk
from tokkit.errors import Argument, ConfigError, TokkitError, missing_extra
from tokkit.support.arguments import batches
from tokkit.support.collector import collector_paused

TASK_BYTES = 8 << 20
"""Text for one task: enough that Ray's own cost for a task is small beside it."""
_RETRIES = 5
_KEPT_JOBS = 2  # tasks that read for themselves, and tasks that are fed, may alternate
_SMALLEST_STORE = 80 << 20
_LOCAL_SETTINGS = {
    # Despite its name it works on Linux too. Ray then binds to loopback, and does not look for
    # its address on the route to a public host. It is read when Ray is imported.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
}

_jobs: dict[bytes, Any] = {}


@contextmanager
def ray_workers(address: str | None, cpus: int) -> Iterator["_RayWorkers"]:
    """Join the cluster at `address`, or start a local Ray with `cpus` workers."""
    running = sys.modules.get("ray")
    if running and running.is_initialized():  # the calling program's own, which stays up
        if address not in (None, "auto"):
            raise ConfigError("This program has joined Ray. Drop ", Argument("ray_address"), ".")
        yield _RayWorkers(running)
        return
    address = _cluster(address)
    with mock.patch.dict(os.environ, _LOCAL_SETTINGS if address is None else {}):
        try:
            with collector_paused():  # importing makes many objects and no garbage
                import ray
        except ImportError:
            raise missing_extra("The ray engine", "ray") from None
        try:
            _connect(ray, address, cpus)
            yield _RayWorkers(ray)
        finally:
            ray.shutdown()


def _cluster(address: str | None) -> str | None:
    """The address to join, or None for each one at which Ray would start a cluster by itself."""
    if address == "auto":
        address = os.environ.get("RAY_ADDRESS") or address
    return None if not address or address.partition("://")[0] == "local" else address


def _connect(ray: Any, address: str | None, cpus: int) -> None:
    quiet = {"logging_level": logging.CRITICAL, "log_to_driver": False}
    try:
        if address is not None:
            _knock(address)
            ray.init(address, **quiet)
            return
        # With the dashboard and usage reports both off, Ray still starts the dashboard's process,
        # which asks cloud metadata services where it runs. No setting stops that.
        with mock.patch("ray._private.node.Node.start_api_server"):
            ray.init(
                "local",
                num_cpus=cpus,
                num_gpus=0,
                resources={"TPU": 0},  # finding one also leads to a metadata service
                include_dashboard=False,
                object_store_memory=max(cpus * 8 * TASK_BYTES, _SMALLEST_STORE),
                **quiet,
            )
    except Exception as error:
        what = "start a local Ray" if address is None else f"join Ray at {address}"
        raise TokkitError(f"Cannot {what}: {_last_line(error)}") from None


def _knock(address: str) -> None:
    """Fail now if nothing listens at a host and port. Ray would keep trying for minutes."""
    host, _, port = address.removeprefix("ray://").rpartition(":")
    if port.isdecimal():
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()


class _RayWorkers:
    def __init__(self, ray: Any) -> None:
        self._ray = ray
        self._task = ray.remote(max_retries=_RETRIES)(_run)  # it is rerun if its worker dies
        self._stored: dict[int, tuple[object, bytes, Any]] = {}

    def cores(self) -> int:
        return max(int(self._ray.cluster_resources().get("CPU", 1)), 1)  # a cluster may grow

    def takes(self, part: Part, usual: int, total: int) -> bool:
        # One worker would be slower at most of the corpus than all of them, fed from here.
        return not part.has_pipe and part.size <= max(2 * usual, total // 4)

    def each(
        self, job: Callable[[Task, Mapper], Result], tasks: Sequence[Task]
    ) -> Generator[Result, None, None]:
        return self._results(self._start(job, task, Inline()) for task in tasks)

    def map(self, job: Job[Result], chunks: Iterable[Chunk]) -> Generator[Result, None, None]:
        groups = batches(chunks, TASK_BYTES, size_of)
        return self._results(self._start(job, group) for group in groups)

    def _start(self, job: object, *arguments: object) -> Any:
        if id(job) not in self._stored:
            self._stored[id(job)] = job, os.urandom(8), self._ray.put(pickle.dumps(job))
        _, key, stored = self._stored[id(job)]
        return self._task.remote(key, stored, *arguments)

    def _results(self, started: Iterable[Any]) -> Generator[Any, None, None]:
        ray = self._ray
        try:
            for reference in ahead(started, lambda: 2 * self.cores()):
                yield ray.get(reference)
        except ray.exceptions.RayError as error:
            cause = getattr(error, "cause", error)
            if isinstance(cause, TokkitError):
                raise cause from None
            raise TokkitError(
                f"A Ray task failed: {_last_line(cause)} Every node needs this version of tokkit, "
                "and the same plugins."
            ) from None


def _run(key: bytes, job: bytes, *arguments: object) -> Any:
    if key not in _jobs:  # a tokenizer is built once for each worker, not for each task
        if len(_jobs) >= _KEPT_JOBS:
            del _jobs[next(iter(_jobs))]
        _jobs[key] = pickle.loads(job)
    return _jobs[key](*arguments)


def _last_line(error: BaseException) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[-1].rstrip(".") + "."
