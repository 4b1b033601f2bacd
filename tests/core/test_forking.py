"""A fork at any moment leaves a child that works."""

import json
import os
import subprocess
import sys
import textwrap
import threading
from pathlib import Path

import pytest

import support
from tokkit.support.caching import cached_property

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork")

SCENARIO = Path(__file__).with_name("forking_scenario.py")
CASES = [
    ("native", "bbpe", "t.tokkit"),
    ("native", "unigram", "t.model"),
    ("reference", "bpe", "t.json"),
    ("huggingface", "bbpe", "t.json"),
    ("sentencepiece", "unigram", "t.tokkit"),
    ("tiktoken", "bbpe", "t.tokkit"),
]
PRELUDE = """
import os, signal, sys, threading, time
signal.alarm(50)  # less than a fork waits, so one that waits in vain fails the test

def in_child(work):
    if (child := os.fork()) == 0:
        signal.alarm(40)
        work()
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
"""


def run(*arguments, cwd):
    environment = os.environ | {"TOKENIZERS_PARALLELISM": "true"}
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done.stdout


def run_code(code, folder):
    run("-c", PRELUDE + textwrap.dedent(code), cwd=folder)


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    texts, rows = support.corpus()[:8], []
    for backend, algorithm, name in CASES:
        tok = support.trained(algorithm)
        path = tmp_path_factory.mktemp(backend) / name
        tok.save(path)
        ids = tok.encode_batch(texts)
        sampling = {"alpha" if algorithm == "unigram" else "dropout": 0.3}
        rows.append(
            {
                "backend": backend,
                "path": str(path),
                "texts": texts,
                "ids": ids,
                "decoded": tok.decode_batch(ids),
                "sampling": sampling,
                "sampled": tok.sample(texts[0], seed=1, **sampling),
            }
        )
    path = tmp_path_factory.mktemp("jobs") / "jobs.json"
    path.write_text(json.dumps(rows))
    return path


@pytest.mark.parametrize("seed", range(10))
def test_forks_at_random_moments_hang_no_child(jobs, seed):
    outcomes = json.loads(run(SCENARIO, jobs, seed, 20, cwd=jobs.parent))
    assert outcomes == ["ok"] * 20


@pytest.mark.parametrize("first", ["pass", "import logging"])
def test_a_fork_waits_for_an_import_that_a_plugin_makes_late(tmp_path, first):
    (tmp_path / "slow.py").write_text(
        "import time, __main__\n__main__.begun.set()\ntime.sleep(0.3)\n"
        "import logging\nlogging.getLogger('slow')\nVALUE = 1\n"
    )
    code = f"""
    {first}
    import tokkit
    from tokkit.plugin import hookimpl

    class Plugin:
        @hookimpl
        def tokkit_formats(self):
            import slow
            return []

    def child():
        import slow
        assert slow.VALUE == 1
        thread = threading.Thread(target=__import__, args=["wave"])
        thread.start()
        thread.join()

    begun = threading.Event()
    threading.Thread(target=tokkit.register, args=[Plugin()]).start()
    begun.wait()
    in_child(child)
    """
    run_code(code, tmp_path)


def test_a_fork_does_not_wait_for_a_program_that_lives_in_its_import(tmp_path):
    (tmp_path / "app.py").write_text(
        "import threading, tokkit, __main__\n"
        "thread = threading.Thread(target=__main__.in_child, args=[tokkit.backends])\n"
        "thread.start()\nthread.join()\n"
    )
    run_code("import app", tmp_path)


def test_a_fork_waits_for_guarded_work_ahead_of_later_hooks(tmp_path):
    code = """
    from tokkit.plugin import fork_guard

    library_lock, begun, done = threading.Lock(), threading.Event(), []
    release = library_lock.release
    os.register_at_fork(before=library_lock.acquire, after_in_parent=release)
    import wave  # stands for the module that registered that hook

    @fork_guard
    def work():
        begun.set()
        time.sleep(0.3)
        with fork_guard, library_lock:
            done.append(True)

    threading.Thread(target=work).start()
    begun.wait()
    in_child(done.pop)
    """
    run_code(code, tmp_path)


def test_a_child_forked_during_a_load_collects_garbage(tmp_path):
    code = """
    import gc, tokkit
    from tokkit.plugin import Format

    class Slow(Format):
        name = "slow"
        write = None

        def read(self, request):
            begun.set()
            threading.Event().wait()

    def child():
        assert gc.isenabled()

    begun = threading.Event()
    tokkit.register(Slow())
    load = lambda: tokkit.load(sys.executable, format="slow")
    threading.Thread(target=load, daemon=True).start()
    begun.wait()
    in_child(child)
    """
    run_code(code, tmp_path)


@pytest.mark.parametrize("first", ["import tokkit", "pass"])
def test_a_child_first_uses_the_adapter_after_its_parent_used_the_library(tmp_path, first):
    if first == "pass" and sys.platform != "linux":
        pytest.skip("only Linux tells of a fork before the import")
    tok = support.trained("bbpe")
    tok.save(tmp_path / "t.json")
    code = f"""
    {first}
    import tokenizers

    texts = ["the ferry"] * 2000
    library = tokenizers.Tokenizer.from_file("t.json")
    (library.compile() if hasattr(library, "compile") else library).encode_batch(texts)

    def child():
        import tokkit
        tok = tokkit.load("t.json", backend="huggingface")
        assert tok.encode_batch(texts, threads=2) == [{tok.encode("the ferry")}] * 2000

    in_child(child)
    """
    run_code(code, tmp_path)


def test_a_cached_property_is_computed_once_and_holds_no_lock():
    both_inside = threading.Barrier(2, timeout=60)

    class Lazy:
        @cached_property
        def value(self):
            both_inside.wait()
            return object()

    first, second = Lazy(), Lazy()
    thread = threading.Thread(target=lambda: first.value)
    thread.start()
    value = second.value
    thread.join()
    assert second.value is value
    assert first.value is not value
    assert isinstance(Lazy.value, cached_property)
