"""Measures the driver's share of the CPU time of `tokkit pack`, on a Ray cluster of two nodes.

    unshare --map-root-user --net --pid --mount-proc --kill-child \\
        python benchmarks/packing_on_ray.py TOKENIZER CORPUS... [--megabytes 1 1000]

Both nodes are on this machine, with one CPU each. Ray's start-up may reach for the network, so this
runs only where there is none. The job's time is that of every process while the driver runs.
"""

import argparse
import fcntl
import os
import socket
import struct
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from unittest import mock

from packing import PACK, write_corpus


def require_isolation() -> None:
    if [name for _, name in socket.if_nameindex()] != ["lo"] or os.getpid() != 1:
        sys.exit(__doc__)
    set_flags, up = 0x8914, 1
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))


def cpu_seconds() -> dict[str, float]:
    """Of each live process but this one."""
    seconds = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            ticks = path.read_text().rpartition(")")[2].split()[11:13]
            seconds[path.parent.name] = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
    return seconds | {"1": 0}


def measure(line: list[str]) -> tuple[float, float, float]:
    """Seconds, and CPU seconds of the driver and of the job. Ray keeps no count of dead workers."""
    before, start = cpu_seconds(), time.perf_counter()
    latest = dict(before)
    driver = os.spawnv(os.P_NOWAIT, line[0], line)
    while not (ended := os.wait4(driver, os.WNOHANG))[0]:
        latest |= cpu_seconds()
        time.sleep(0.1)
    if ended[1]:
        sys.exit("pack failed.")
    own = latest[str(driver)] = ended[2].ru_utime + ended[2].ru_stime
    return time.perf_counter() - start, own, sum(latest.values()) - sum(before.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("tokenizer")
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--megabytes", type=int, nargs="+", default=[1, 1000])
    given = parser.parse_args()
    require_isolation()
    os.environ.update(RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_USAGE_STATS_ENABLED="0")
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "num_gpus": 0, "resources": {"TPU": 0}, "include_dashboard": False}
    with mock.patch("ray._private.node.Node.start_api_server"):  # as tokkit's local Ray does
        cluster = Cluster()
        for _ in range(2):
            cluster.add_node(**node)
    table = ["| Text, MB | Seconds | Driver, CPU s | Job, CPU s | Driver's share |"]
    table.append("|---:|---:|---:|---:|---:|")
    for megabytes in given.megabytes:
        with tempfile.TemporaryDirectory() as folder:
            write_corpus(given.corpora, megabytes, path := Path(folder, "corpus.txt"))
            line = [sys.executable, "-c", PACK, "pack", given.tokenizer, str(path)]
            line += ["-o", f"{folder}/packed", "--engine", "ray", "--ray-address", cluster.address]
            seconds, driver, job = measure(line)
        times = f"{seconds:.1f} | {driver:.2f} | {job:.1f} | {driver / job:.1%}"
        table.append(f"| {megabytes:,} | {times} |")
    print(*table, sep="\n", flush=True)
    cluster.shutdown()


if __name__ == "__main__":
    main()
