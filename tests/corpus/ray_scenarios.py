"""Runs on a real Ray. test_ray.py calls each scenario in a network namespace of its own."""

import contextlib
import fcntl
import io
import os
import signal
import socket
import struct
import subprocess
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path
from unittest import mock

import support
import tokkit
from tokkit.cli.app import run
from tokkit.corpus import counting
from tokkit.corpus.packs import folder, packing
from tokkit.corpus.readers import sources
from tokkit.corpus.readers.parts import Part
from tokkit.corpus.workers import ray, sharing
from tokkit.plugin import Normalizer

LOOPBACK = {"0100007F", "0" * 16 + "FFFF0000" + "0100007F", "0" * 24 + "01000000"}
RAY = "--engine ray --threads 2"


def require_only_loopback():
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    set_flags, up = 0x8914, 1
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))


def listening_hosts():
    tables = [Path("/proc/net", name) for name in ("tcp", "tcp6")]
    rows = [line.split() for t in tables if t.exists() for line in t.read_text().splitlines()]
    return {row[1].partition(":")[0] for row in rows if row[3] == "0A"}


def other_processes():
    """The namespace has its own process ids, so these are all ours."""
    paths = (path for path in Path("/proc").glob("[0-9]*/cmdline") if path.parent.name != "1")
    return [line for path in paths if (line := path.read_text(errors="replace"))]


def content(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def tokkit_ok(line):
    assert run(line.split()) == 0


@dataclass(frozen=True, kw_only=True)
class KillsItsWorker(Normalizer):
    """Changes no text. The first worker to meet the Korean part of the corpus dies."""

    kind = "kills_its_worker"
    folder: str

    def normalize(self, text):
        mark = Path(self.folder, "killed")
        if os.getpid() != 1 and not text.text.isascii() and not mark.exists():
            mark.write_text("\n".join([" ".join(listening_hosts()), *other_processes()]))
            os.kill(os.getpid(), signal.SIGKILL)
        return text


def save_a_deadly_tokenizer(path):
    tokkit.register(KillsItsWorker)
    spec = support.trained("bbpe", vocab_size=400).spec
    stage = KillsItsWorker(folder=os.getcwd())
    tokkit.Tokenizer(replace(spec, normalizers=(stage,))).save(path)


@contextlib.contextmanager
def two_nodes():
    """The address of a cluster that this program has joined, as quiet as tokkit's local Ray."""
    os.environ.update(ray._LOCAL_SETTINGS)
    from ray.cluster_utils import Cluster

    cluster = Cluster()
    node = {"num_cpus": 1, "num_gpus": 0, "resources": {"TPU": 0}, "include_dashboard": False}
    with mock.patch("ray._private.node.Node.start_api_server"):
        for _ in range(2):
            cluster.add_node(**node)
    with ray.ray_workers(cluster.address, 1) as workers:
        assert len(sys.modules["ray"].nodes()) == workers.cores() == 2
        yield cluster.address
    cluster.shutdown()


def local_ray_survives_a_killed_worker():
    save_a_deadly_tokenizer("t.tokkit")
    tokkit_ok("pack t.tokkit corpus.txt --shard-size 2000 -o here")
    tokkit_ok(f"pack t.tokkit corpus.txt --shard-size 2000 -o ray {RAY} --ray-address local")
    assert content("ray") == content("here")
    hosts, _, processes = Path("killed").read_text().partition("\n")
    assert hosts and set(hosts.split()) <= LOOPBACK, hosts
    assert "gcs_server" in processes and "dashboard/dashboard.py" not in processes
    for _ in range(100):
        if other_processes():
            time.sleep(0.2)
    assert not other_processes()


def a_cluster_counts_and_trains_alike():
    small_tasks = (
        "import sys, ray_scenarios as s; s.use_small_tasks()\n"
        "for line in sys.argv[1:]: s.tokkit_ok(line)"
    )
    jobs = [
        "count bpe corpus.txt -o {}/a.counts",
        "train bpe corpus.txt --vocab-size 900 --set tie_break=first_seen -o {}/a.tokkit",
    ]
    with ray.ray_workers(None, 2):
        address = sys.modules["ray"].get_runtime_context().gcs_address
        lines = [f"{job.format('ray')} {RAY} --ray-address {address}" for job in jobs]
        subprocess.run([sys.executable, "-c", small_tasks, *lines], check=True)
    with contextlib.redirect_stderr(io.StringIO()) as message:
        assert run(lines[0].split()) == 2
    assert f"Cannot join Ray at {address}" in message.getvalue()  # it has stopped
    for job in jobs:
        tokkit_ok(job.format("here"))
    assert content("ray") == content("here")


def two_nodes_outlive_a_driver_and_a_worker():
    support.trained("bbpe", vocab_size=400).save("t.tokkit")
    line = "pack t.tokkit corpus.txt --shard-size 2000 -o"
    tokkit_ok(f"{line} here")
    save_a_deadly_tokenizer("deadly.tokkit")
    deadly = "pack deadly.tokkit corpus.txt --shard-size 2000 -o"
    tokkit_ok(f"{deadly} spared")
    with two_nodes() as address:
        tokkit_ok(f"{deadly} survived --engine ray")
        assert Path("killed").exists() and content("survived") == content("spared")
        code = "import sys, ray_scenarios as s; s.die_at_the_third_shard(sys.argv[1])"
        doomed = f"{line} ray {RAY} --ray-address {address}"
        assert subprocess.run([sys.executable, "-c", code, doomed]).returncode == -signal.SIGKILL
        kept = Path("ray/00001.ids.npy").stat()
        # The workers do all the reading, on the Ray that this program has joined.
        with mock.patch.object(Part, "batches", None), mock.patch.object(Part, "checksums", None):
            tokkit.corpus.pack(
                tokkit.load("t.tokkit"), "corpus.txt", "ray", shard_size=2000, engine="ray"
            )
        # As for workers with no shared file system.
        with mock.patch.object(sharing, "_Attempt", lambda job: hand_back):
            tokkit_ok(f"{line} fed --engine ray")
    assert content("ray") == content("fed") == content("here")
    assert Path("ray/00001.ids.npy").stat().st_mtime_ns == kept.st_mtime_ns


def hand_back(task, mapper):
    return None


def die_at_the_third_shard(line):
    def admit(path, staged, shard, number, real=folder.admit):
        if number == 2:
            os.kill(os.getpid(), signal.SIGKILL)
        return real(path, staged, shard, number)

    use_small_tasks()
    folder.admit = admit
    tokkit_ok(line)


def use_small_tasks():
    sources.BLOCK_BYTES, ray.TASK_BYTES = 700, 1500
    packing.SMALLEST_PART = counting.SMALLEST_PART = 1


def main():
    require_only_loopback()
    use_small_tasks()
    globals()[sys.argv[1]]()
