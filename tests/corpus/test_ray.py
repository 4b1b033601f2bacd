"""Ray's start-up may reach for the network, so it only ever runs where there is none."""

import os
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest

import support
from tokkit.cli.app import run

# Process ids of its own too, so that nothing outlives a scenario.
ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]


@pytest.mark.ray
@pytest.mark.skipif(not find_spec("ray"), reason="Ray is not installed")
@pytest.mark.parametrize(
    "scenario", ["local_ray_survives_a_killed_worker", "a_cluster_counts_and_trains_alike"]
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
