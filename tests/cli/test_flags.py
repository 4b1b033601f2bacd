"""The library's messages name arguments, and the command line's name flags."""

import ast
import pickle
import re
from pathlib import Path

import pytest

import support
import tokkit
import tokkit_plugins
from tokkit.cli.app import run
from tokkit.cli.flags import in_flags
from tokkit.errors import Argument, InputError, InputWarning, LoadOptionError, Message

FLAG = re.compile(r"(?<![\w-])--[a-z][\w-]*")
OF_OTHER_PROGRAMS = ("--tokkit-", "--pyargs", "--force-reinstall", "--no-deps")  # pytest and pip
FILES = {
    "plain.txt": b"one two\n",
    "latin.txt": b"caf\xe9\n",
    "wide.txt": "one\n".encode("utf-16"),
    "returns.txt": b"a\rb\rc\r",
    "rows.jsonl": b'{"body": "a", "n": 1}\n',
    "rows.txt": b'{"text": "a"}\n',
    "vocab.txt": b"[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\na\n",
    "other.json": b"{}",
}


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TOKKIT_DEBUG", raising=False)
    support.trained("bbpe", vocab_size=400).save("t.tokkit")
    for name, data in FILES.items():
        Path(name).write_bytes(data)


def test_no_string_of_the_library_names_a_flag():
    core = Path(tokkit.__file__).parent
    folders = [core, *map(Path, tokkit_plugins.__path__)]
    files = [f for folder in folders for f in folder.rglob("*.py") if core / "cli" not in f.parents]
    flags = {
        (file.name, flag)
        for file in files
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        for flag in FLAG.findall(node.value)
    }
    assert flags, "the search should at least find pytest's options"
    assert not {found for found in flags if not found[1].startswith(OF_OTHER_PROGRAMS)}


@pytest.mark.parametrize(
    ("file", "keywords", "in_python", "in_a_command"),
    [
        ("latin.txt", {}, "pass encoding= with", "pass --encoding with"),
        ("wide.txt", {}, 'Pass encoding="utf-16",', "Pass --encoding utf-16,"),
        ("returns.txt", {}, "pass whole_file=True.", "pass --whole-file."),
        ("rows.jsonl", {}, "Name one with field=", "Name one with --field."),
        ("rows.jsonl", {"field": "n"}, "text with field=", "text with --field."),
        ("plain.txt", {"field": "n"}, "leave out field=", "leave out --field."),
    ],
)
def test_an_error_is_worded_for_its_caller(capsys, file, keywords, in_python, in_a_command):
    with pytest.raises(InputError, match=re.escape(in_python)):
        list(tokkit.read_texts(file, **keywords))
    assert run(["encode", "t.tokkit", file, *(f"--{k}={v}" for k, v in keywords.items())]) == 2
    assert in_a_command in capsys.readouterr().err


@pytest.mark.filterwarnings("always::tokkit.errors.InputWarning")
def test_a_warning_is_worded_for_its_caller(capsys):
    with pytest.warns(InputWarning, match="pass field= to parse"):
        list(tokkit.read_texts("rows.txt"))
    assert run(["encode", "t.tokkit", "rows.txt"]) == 0
    assert "pass --field to parse" in capsys.readouterr().err


def test_a_load_option_is_worded_for_its_caller(capsys):
    with pytest.raises(LoadOptionError, match="Give lowercase=True for"):
        tokkit.load("vocab.txt")
    assert run(["encode", "vocab.txt", "plain.txt"]) == 2
    assert "Give --load-set lowercase=true for" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("pack t.tokkit plain.txt -o out --shard-size 0", "error: --shard-size must be"),
        ("count bpe plain.txt -o a --ray-address local", "--ray-address needs --engine ray."),
        ("encode t.tokkit plain.txt --whole-file --field a", "--whole-file reads no fields"),
        ("similar t.tokkit plain.txt --label a --number 1", "leave out --field and --label."),
        ("lm t.tokkit plain.txt --order 0", "error: --order must be"),
        ("check t.tokkit --against other.json", "with --record."),
    ],
)
def test_a_command_names_its_flags(capsys, line, expected):
    assert run(line.split()) == 2
    assert expected in capsys.readouterr().err


def test_only_the_arguments_that_are_carried_and_that_the_command_has_become_flags():
    error = InputError(Message("field= in {a}: ", Argument("field", ...), ", ", Argument("n")))
    assert in_flags(error, ["field"]) == "field= in {a}: --field, n"


@pytest.mark.parametrize(
    "error", [InputError(Message("Pass ", Argument("a", ...))), LoadOptionError("Give ", ("a", 1))]
)
def test_an_error_from_another_process_keeps_its_arguments(error):
    again = pickle.loads(pickle.dumps(error))
    assert str(again) == str(error)
    assert in_flags(again, ["a"]) == in_flags(error, ["a"]) != str(error)
