"""The pytest kit, run as a plugin's author runs it."""

import subprocess
import sys

import pytest

import support
from tokkit.conformance import parametrize_with_checks

BROKEN = """
import faulty, tokkit
faulty.Wrapped.retype = lambda self, text: text.replace("§", "")
tokkit.register(faulty.FaultyBackend())
"""


def suite(folder, *options):
    command = [sys.executable, "-m", "pytest", "-q", "--pyargs", "tokkit.conformance", *options]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False)


def test_the_suite_fails_a_broken_backend_with_the_smallest_input(tmp_path):
    (tmp_path / "faulty.py").write_bytes(
        (support.ROOT / "tests" / "support" / "faulty.py").read_bytes()
    )
    (tmp_path / "broken.py").write_text(BROKEN, encoding="utf-8")
    done = suite(
        tmp_path, "-p", "broken", "--tokkit-backend", "faulty", "--tokkit-algorithm", "bbpe"
    )
    assert done.returncode == pytest.ExitCode.TESTS_FAILED, done.stdout + done.stderr
    failed = [line for line in done.stdout.splitlines() if line.startswith("FAILED")]
    assert [line.split("[")[1].split("]")[0] for line in failed] == [
        "bbpe-faulty-ids",
        "bbpe-report",
    ]
    assert '"§"' in done.stdout


def test_an_unknown_name_is_one_message(tmp_path):
    done = suite(tmp_path, "--tokkit-backend", "natve")
    assert done.returncode != 0
    assert "Did you mean 'native'?" in done.stdout + done.stderr


@parametrize_with_checks({"bbpe": lambda: support.trained("bbpe")}, backends=["native"], formats=[])
def test_the_helper_gives_cases_to_call(case, few_probes):
    case()
