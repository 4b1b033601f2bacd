import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("command", "given", "expected"),
    [("pack", None, "1"), ("count", None, "1"), ("pack", "3", "3"), ("vectors", None, "None")],
)
def test_only_matrix_work_gets_blas_threads(monkeypatch, command, given, expected):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    if given:
        monkeypatch.setenv("OPENBLAS_NUM_THREADS", given)
    script = (
        "import atexit, os, tokkit.cli\n"
        "atexit.register(lambda: print(os.environ.get('OPENBLAS_NUM_THREADS')))\n"
        "tokkit.cli.main()"
    )
    output = subprocess.check_output([sys.executable, "-c", script, command, "-h"], text=True)
    assert output.split()[-1] == expected
