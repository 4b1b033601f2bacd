"""The pytest kit, run as a plugin's author runs it."""

import subprocess
import sys

import pytest

import support
from tokkit.conformance import parametrize_with_checks

BUILT_IN = ("bpe", "bbpe", "superbpe", "parity_bpe", "wordpiece", "unigram", "word", "char")
BROKEN = """
import faulty, tokkit
faulty.Wrapped.retype = lambda self, text: text.replace("§", "")
tokkit.register(faulty.FaultyBackend())
"""

CARELESS = """
from dataclasses import replace
import tokkit
from tokkit_plugins.bbpe import ByteBpe

class Careless(ByteBpe):
    name = "careless"

    def train(self, request):
        return super().train(replace(request, options=self.options()))

tokkit.register(Careless())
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


def test_the_suite_fails_an_algorithm_that_ignores_an_option(tmp_path):
    (tmp_path / "careless.py").write_text(CARELESS, encoding="utf-8")
    names = [f"--tokkit-algorithm={name}" for name in ["careless", *BUILT_IN]]
    done = suite(tmp_path, "-p", "careless", "-k", "common_option", *names)
    assert "careless accepts lowercase and ignores it" in done.stdout
    failed = [line for line in done.stdout.splitlines() if line.startswith("FAILED")]
    assert len(failed) == 5, done.stdout
    assert all("careless" in line for line in failed)
    # Each built-in can fill no size under that min_frequency, and careless leaves no id free.
    assert f"{5 * len(BUILT_IN)} passed, {len(BUILT_IN) + 1} skipped" in done.stdout, done.stdout


def test_an_unknown_name_is_one_message(tmp_path):
    done = suite(tmp_path, "--tokkit-backend", "natve")
    assert done.returncode != 0
    assert "Did you mean 'native'?" in done.stdout + done.stderr


@parametrize_with_checks({"bbpe": lambda: support.trained("bbpe")}, backends=["native"], formats=[])
def test_the_helper_gives_cases_to_call(case, few_probes):
    case()


@pytest.mark.parametrize("algorithms", [["bbpe"], ["bbpe", "wordpiece"]])
def test_a_named_format_must_take_one_of_the_tokenizers(algorithms, few_probes):
    tokenizers = {name: support.trained(name) for name in algorithms}
    mark = parametrize_with_checks(tokenizers, backends=["native"], formats=["bert"])
    failed = []
    for name, case in zip(mark.kwargs["ids"], mark.args[1], strict=True):
        try:
            case()
        except (pytest.skip.Exception, pytest.xfail.Exception):
            continue
        except pytest.fail.Exception:
            failed.append(name)
    assert failed == ([] if "wordpiece" in algorithms else ["all-named-were-checked"])
