"""No command writes over what it reads, and none finds that out after its work."""

import inspect
import os
import re
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from typing import get_args

import pytest
from typer.models import ParameterInfo

import support
import tokkit
from tokkit.cli import app, paths
from tokkit.cli.app import COMMANDS, run
from tokkit.cli.groups import flattened
from tokkit.support.files import write_files

# A line that gives each parameter that names files, as {its name}.
LINES = [
    "list",
    "train bpe {files} -o {output} --chat-template {chat_template}",
    "train bpe {files} --sweep 300 --html {html}",
    "train parity_bpe --mix {mix} --parallel {parallel} -o {output}",
    "convert {source} {target} --verify {verify}",
    "encode {source} {files}",
    "decode {source} {files}",
    "check {source} {files} --against {against} --record {record} --html {html} --junit {junit}",
    "diff {a} {b} {files} --html {html} --junit {junit}",
    "audit {source} {files} --html {html} --junit {junit}",
    "explain {source} text --html {html}",
    "compare {sources} --text {files} --html {html}",
    "compare {sources} --mix {mix} --parallel {parallel} --html {html}",
    "extend {source} {files} --add 5 -o {output} --id-map {id_map}",
    "prune {source} {files} --vocab-size 300 -o {output} --id-map {id_map}",
    "count bpe {files} -o {output}",
    "count bpe --mix {mix} -o {output}",
    "pack {source} {files} -o {output}",
    "similar {source} {files} --query a",
    "lm {source} {files} --test {test} -o {output}",
    "vectors {source} {files} -o {output} --plot {plot}",
    "vectors {source} --load {load} -o {output}",
]
NOT_FILES = {"ADDRESS", "ALGORITHM", "CHECK", "FORMAT", "N,N...", "NAME", "OPTION=VALUE", "TEXT"}
NOT_FILES |= {"LAYOUT", "N", "ROLE=TOKEN", "TITLE", "TOKEN", "W,W...", "WORD", "A B", "A B C"}


def command_of(name):
    return flattened(import_module(f"tokkit.cli.commands.{name}").command)


def named(line, kind=object):
    roles = paths.roles(command_of(line.split()[0]))
    return [
        name for name, role in roles.items() if f"{{{name}}}" in line and isinstance(role, kind)
    ]


def filled(line, **given):
    for name in named(line, paths.Reads):
        Path(f"{name}.tokkit").write_bytes(b"\xff")  # any work on it would fail otherwise
    return line.format(**{name: f"{name}.tokkit" for name in named(line)} | given)


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TOKKIT_DEBUG", raising=False)
    (tmp_path / "bad.txt").write_bytes(b"\xff")


@pytest.fixture
def refusal(capsys, tmp_path):
    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    def refusal(line):
        before = contents()
        assert run(line.split()) == 2
        assert contents() == before
        return capsys.readouterr().err

    return refusal


@pytest.mark.parametrize("name", COMMANDS)
def test_every_parameter_that_may_name_a_file_is_declared_and_tried(name):
    may_be_files = set()
    for parameter in inspect.signature(command_of(name)).parameters.values():
        kind, *notes = get_args(parameter.annotation)
        (info,) = (note for note in notes if isinstance(note, ParameterInfo))
        if re.search(r"\b(str|Path)\b", repr(kind)) and info.metavar not in NOT_FILES:
            may_be_files.add(parameter.name)
    tried = {found for line in LINES if line.split()[0] == name for found in named(line)}
    assert may_be_files == paths.roles(command_of(name)).keys() == tried


OUTPUTS = [(line, output) for line in LINES for output in named(line, paths.Writes)]


@pytest.mark.parametrize(("line", "output"), OUTPUTS)
def test_an_output_is_never_an_input_under_any_name(refusal, line, output):
    os.symlink(".", "here")
    cause = "it is a file" if line.startswith("pack") else "part of the input"
    for name in named(line, paths.Reads):
        filled(line)
        os.link(f"{name}.tokkit", f"hard-{name}.tokkit")
        os.symlink(f"{name}.tokkit", f"soft-{name}.tokkit")
        for prefix in ("", "hard-", "soft-", "here/"):
            assert cause in refusal(filled(line, **{output: f"{prefix}{name}.tokkit"}))


@pytest.mark.parametrize(("line", "output"), OUTPUTS)
def test_two_outputs_are_never_one_file(refusal, line, output):
    os.symlink(f"{output}.tokkit", "link.tokkit")
    for other in set(named(line, paths.Writes)) - {output}:
        for name in (f"{output}.tokkit", "link.tokkit"):
            assert "named twice" in refusal(filled(line, **{other: name}))


@pytest.mark.parametrize(("line", "output"), OUTPUTS)
def test_a_read_only_output_is_refused(refusal, line, output):
    Path(f"{output}.tokkit").touch(0o444)
    assert "read-only" in refusal(filled(line))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("lm model bad.txt -o model/vocab.json", "part of the input"),
        ("lm model/vocab.json bad.txt -o model/merges.txt", "part of the input"),
        ("check model bad.txt --junit model/merges.txt", "part of the input"),
        ("explain model a --html model/tokenizer_config.json", "part of the input"),
        ("convert model model --format gpt2", "part of the input"),
        ("convert model model --format huggingface --verify bad.txt", "part of the input"),
        ("convert t.tokkit a.model --verify a.vocab", "part of the input"),
        ("prune t.tokkit a.vocab --vocab-size 900 -o a.model", "part of the input"),
        ("prune t.tokkit bad.txt --vocab-size 900 -o a.model --id-map a.vocab", "named twice"),
        ("train bpe bad.txt --sweep 900 -o a.tokkit --html a-900.tokkit", "named twice"),
        ("explain t.tokkit a --html ~/t.tokkit", "part of the input"),
    ],
)
def test_files_that_are_not_named_count_too(refusal, monkeypatch, tmp_path, line, cause):
    monkeypatch.setenv("HOME", str(tmp_path))
    support.trained("bbpe", vocab_size=400, split="gpt2").save("model", format="gpt2")
    support.trained("bpe").save("t.tokkit")
    shutil.copy("bad.txt", "a.vocab")
    assert cause in refusal(line)


def test_standard_streams_count_too(tmp_path):
    support.trained("bpe").save("t.tokkit")
    before = Path("t.tokkit").read_bytes()
    for line, stream, cause in [
        ("train char - -o t.tokkit", "stdin", b"part of the input"),
        ("encode t.tokkit bad.txt", "stdout", b"part of the input"),
        ("train char bad.txt -o t.tokkit", "stdout", b"named twice"),
    ]:
        with open("t.tokkit", "rb" if stream == "stdin" else "ab") as file:
            command = [sys.executable, "-m", "tokkit", *line.split()]
            assert cause in subprocess.run(command, stderr=subprocess.PIPE, **{stream: file}).stderr
    assert Path("t.tokkit").read_bytes() == before


def test_an_output_that_was_not_declared_is_still_refused(refusal, monkeypatch):
    def forgetful(source: str):
        tokkit.cli.options.Stored().open(source)
        write_files({Path(source): b"lost"})

    support.trained("bpe").save("t.tokkit")
    monkeypatch.setattr(import_module(f"{app.__package__}.commands.lm"), "command", forgetful)
    assert "part of the input" in refusal("lm t.tokkit")


def test_new_files_may_lie_beside_inputs_and_replace_earlier_results():
    support.trained("bpe").save("model", format="tokkit")
    os.mkdir("data")
    shutil.copy(support.FIXTURES / "corpus.txt", "data")
    for line in ("convert model model/tokenizer.json", "pack model data -o data/packed") * 2:
        assert run(line.split()) == 0
