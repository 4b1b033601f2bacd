"""What only a real process shows: pipes, locales, terminals and signals."""

import os
import pty
import signal
import subprocess
import sys
from subprocess import PIPE

import pytest

import support

TOKKIT = [sys.executable, "-m", "tokkit"]


@pytest.fixture(autouse=True)
def tokenizer(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tokenizer = support.trained("bpe")
    tokenizer.save("t.tokkit")
    return tokenizer


def test_encode_answers_each_line_and_ends_quietly_when_its_reader_does(tokenizer):
    line = [*TOKKIT, "encode", "t.tokkit"]
    with subprocess.Popen(line, stdin=PIPE, stdout=PIPE, stderr=PIPE, bufsize=0) as process:
        process.stdin.write(b"a\n")
        assert list(map(int, process.stdout.readline().split())) == tokenizer.encode("a")
        process.stdout.close()
        process.stdin.write(b"more\n")
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_output_is_utf8_under_any_locale(tokenizer):
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONIOENCODING": "latin-1"}
    line = [*TOKKIT, "encode", "t.tokkit", "--pieces"]
    out = subprocess.check_output(line, input="아침".encode(), env=os.environ | locale)
    assert out.decode().split() == [token.piece for token in tokenizer.segment("아침")]


def on_terminal(arguments, stream, **options):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen([*TOKKIT, *arguments], **{stream: theirs}, env=environment, **options):
        os.close(theirs)
        shown = b""
        try:
            while data := os.read(ours, 4096):
                shown += data
        except OSError:  # Linux ends a terminal this way
            pass
    os.close(ours)
    return shown


def test_bars_show_on_a_terminal_and_escapes_in_text_do_not(tokenizer, tmp_path):
    corpus = str(support.FIXTURES / "corpus.txt")
    assert b"Reading" in on_terminal(["train", "char", corpus, "-o", "c.tokkit"], "stderr")
    (tmp_path / "ids").write_text(str(tokenizer.encode("\x1b[2J")))
    assert on_terminal(["decode", "t.tokkit", "ids"], "stdout") == b"\\x1b[2J\r\n"


@pytest.mark.parametrize(
    "line",
    [
        "compare {0}.tokkit --text {0} --lm --html {0}.html",
        "train bpe {0} --vocab-size 330 --special-token {0} --trace -o {0}.model",
        "convert {0}.tokkit {0}.json --verify {0}",
        "diff {0}.tokkit t.tokkit {0}",
        "explain {0}.tokkit {0}",
        "pack {0}.tokkit {0} -o {0}.packed",
        "similar {0}.tokkit {0} --query {0}",
        "lm {0}.tokkit {0} --score {0} --generate 1 --prompt {0} -o {0}.arpa",
        "encode {0}.gone",
        "list {0}",
    ],
)
def test_escapes_in_names_and_texts_never_reach_the_terminal(tokenizer, tmp_path, line):
    name = "a\x1b]0;title\x07\u202e[red]"
    tokenizer.save(f"{name}.tokkit")
    (tmp_path / name).write_text("\n".join([*support.corpus()[:40], name, name]), encoding="utf-8")
    shown = on_terminal(line.format(name).split(), "stdout", stderr=subprocess.STDOUT).decode()
    assert "title" in shown and "\x1b]" not in shown and "\x07" not in shown
    assert "\u202e" not in shown or line.startswith("list")  # typer words that one


# Stands for a library that trains for minutes and never looks for signals.
DEAF = """
import hashlib, tokkit, tokkit.cli
def train(*arguments, **options):
    print("training", flush=True)
    hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)
tokkit.train = train
tokkit.cli.main()
"""


def test_ctrl_c_stops_even_a_deaf_library_and_leaves_files_alone(tmp_path):
    before = (tmp_path / "t.tokkit").read_bytes()
    line = [sys.executable, "-c", DEAF, "train", "bpe", "-", "-o", "t.tokkit"]
    with subprocess.Popen(line, stdin=PIPE, stdout=PIPE, stderr=PIPE) as process:
        try:
            process.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.1)
            process.send_signal(signal.SIGINT)
            assert (process.wait(120), process.stderr.read()) == (130, b"")
        finally:
            process.kill()
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]
