"""Ray's start-up may reach for the network, so it only ever runs where there is none."""

import os
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from operator import attrgetter
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest

import support
from tokkit.cli.app import run
from tokkit.corpus.workers.ray import ray_workers

# Process ids of its own too, so that nothing outlives a scenario.
ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]


@pytest.mark.ray
@pytest.mark.skipif(not find_spec("ray"), reason="Ray is not installed")
@pytest.mark.parametrize(
    "scenario",
    [
        "local_ray_survives_a_killed_worker",
        "a_cluster_counts_and_trains_alike",
        "two_nodes_outlive_a_driver_and_a_worker",
    ],
)
def test_on_a_real_ray(scenario, tmp_path):
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"]).returncode:
        pytest.skip("no network namespace can be made here, and Ray must not run outside one")
    shutil.copy(support.FIXTURES / "corpus.txt", tmp_path)
    paths = [str(Path(__file__).parent), *filter(None, sys.path)]
    with tempfile.TemporaryDirectory() as short:  # Ray's sockets need a short path
        own = {"PYTHONPATH": os.pathsep.join(paths), "RAY_TMPDIR": short, "HOME": short}
        code = "import ray_scenarios; ray_scenarios.main()"
        result = subprocess.run(
            [*ISOLATED, sys.executable, "-c", code, scenario],
            cwd=tmp_path,
            env=os.environ | own,
            capture_output=True,
            text=True,
            timeout=600,
        )
    assert result.returncode == 0, result.stderr
    # On its first start Ray says where it has put its access token.
    assert [line for line in result.stderr.splitlines() if "auth_token" not in line] == []


def test_without_ray_the_extra_is_named(monkeypatch, tmp_path, capsys):
    monkeypatch.setitem(sys.modules, "ray", None)
    corpus, output = str(support.FIXTURES / "corpus.txt"), str(tmp_path / "a.counts")
    assert run(["count", "bpe", corpus, "-o", output, "--engine", "ray"]) == 2
    assert "pip install '.[ray]'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("address", "variable"),
    [(None, "h:1"), ("local", ""), ("", ""), ("local://", ""), ("auto", "local")],
)
def test_every_address_that_starts_a_local_ray_is_guarded(monkeypatch, address, variable):
    ray = mock.MagicMock(is_initialized=lambda: False)
    for name in ("ray", "ray._private", "ray._private.node"):
        monkeypatch.setitem(sys.modules, name, attrgetter(name)(SimpleNamespace(ray=ray)))
    monkeypatch.setenv("RAY_ADDRESS", variable)
    dashboard, seen = ray._private.node.Node.start_api_server, {}

    def init(address, **options):
        has_dashboard = ray._private.node.Node.start_api_server is dashboard
        seen.update(os.environ, address=address, has_dashboard=has_dashboard, **options)

    ray.init = init
    with ray_workers(address, 2):
        pass
    assert seen["address"] == "local" and not seen["has_dashboard"]
    assert seen["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] == seen["RAY_USAGE_STATS_ENABLED"] == "0"
    assert seen["resources"] == {"TPU": 0}
