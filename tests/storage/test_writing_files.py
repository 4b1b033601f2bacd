"""What every writer does with links, read-only files and signals."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import support
import tokkit
from tokkit import stats
from tokkit.convert import convert
from tokkit.corpus import WordCounts
from tokkit.corpus.packs.manifest import JOURNAL
from tokkit.support.files import write_files

WRITERS = {
    "save": lambda tok, path: tok.save(path),
    "convert": convert,
    "counts": lambda tok, path: WordCounts.from_texts("bpe", ["a b"]).save(path),
    "arpa": lambda tok, path: stats.NgramModel(tok).fit(support.corpus()).save_arpa(path),
}


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_a_link_is_written_through_unless_its_file_is_read_only(write):
    link, real, tok = Path("link.tokkit"), Path("far/real"), support.trained("bpe")
    link.symlink_to(real)
    write(tok, link)  # the link leads nowhere yet
    written = real.read_bytes()
    real.write_bytes(b"old")
    write(tok, link)
    assert link.is_symlink() and real.read_bytes() == written
    real.write_bytes(b"old")
    real.chmod(0o444)
    with pytest.raises(tokkit.ConfigError, match=r"link\.tokkit: it is read-only"):
        write(tok, link)
    assert real.read_bytes() == b"old" and os.listdir("far") == ["real"]


def test_one_bad_name_leaves_every_file_alone():
    Path("a").write_bytes(b"old")
    Path("same").symlink_to("a")
    Path("loop").symlink_to("loop")
    Path("locked").touch(0o444)
    for name, cause in {"same": "same file", "loop": "links", "locked": "read-only"}.items():
        with pytest.raises(tokkit.TokkitError, match=cause):
            write_files({Path("a"): b"new", Path(name): b"new"})
        assert Path("a").read_bytes() == b"old"


def test_saving_leaves_signal_handlers_as_they_were():
    for handler in (lambda *_: None, signal.SIG_DFL):
        before = signal.signal(signal.SIGTERM, handler)
        try:
            write_files({Path("a"): b"", Path("b"): b""})
            assert signal.getsignal(signal.SIGTERM) is handler
        finally:
            signal.signal(signal.SIGTERM, before)


STALLED = """
import hashlib, os, time, tokkit, tokkit.cli, tokkit.convert
def fsync(descriptor):
    if {when}:
        print("writing", flush=True)
        {stall}
os.fsync = fsync
"""
SLEEP, DEAF = "time.sleep(600)", "hashlib.pbkdf2_hmac('sha256', b'', b'', 2**31 - 1)"
IN_SHARD = "__import__('glob').glob('out/.*.tokkit-tmp/*.ids.npy')"


@pytest.mark.parametrize(
    ("call", "when", "stall", "status"),
    [
        ("tokkit.load('t.tokkit').save('old.json')", True, SLEEP, -signal.SIGTERM),
        (
            "tokkit.convert.convert(tokkit.load('t.tokkit'), 'old.json')",
            True,
            SLEEP,
            -signal.SIGTERM,
        ),
        ("convert t.tokkit old.json", True, SLEEP, 143),
        ("check t.tokkit", True, DEAF, 143),
        ("explain t.tokkit a --html old.json", True, DEAF, 143),
        ("pack t.tokkit a.txt -o out", IN_SHARD, DEAF, 143),
    ],
)
def test_sigterm_leaves_no_temporary_file(tmp_path, call, when, stall, status):
    support.trained("bpe").save("t.tokkit")
    for name in ("old.json", "a.txt"):
        Path(name).write_text("old")
    is_command = "(" not in call
    script = STALLED.format(when=when, stall=stall) + ("tokkit.cli.main()" if is_command else call)
    line = [sys.executable, "-c", script, *(call.split() if is_command else ())]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(line, stdout=subprocess.PIPE, env=environment) as process:
        try:
            assert process.stdout.readline() == b"writing\n"
            process.terminate()
            assert process.wait(120) == status
        finally:
            process.kill()
    left = {path.name for path in tmp_path.rglob("*")} - {"out", JOURNAL}
    assert left == {"t.tokkit", "old.json", "a.txt"} and Path("old.json").read_text() == "old"
