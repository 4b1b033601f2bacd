"""A program imports only the parts that it uses."""

import subprocess
import sys

import pytest

import tokkit
from support import trained

TOOLS = {"cli", "conformance", "convert", "corpus", "drop_in", "model_inputs", "stats", "vocab"}


def imported_by(code, *arguments):
    """The parts of tokkit, and the built-in plugins, that `code` imports in a new process."""
    script = f"import sys, tokkit\n{code}\nprint(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script, *arguments], text=True)
    paths = [name.split(".") for name in modules.split() if "." in name]
    return [{path[1] for path in paths if path[0] == top} for top in ("tokkit", "tokkit_plugins")]


def imported_by_loading(path):
    return imported_by("tokkit.load(sys.argv[1]).encode('x')", path)


@pytest.mark.parametrize("algorithm", ["bpe", "bbpe", "wordpiece", "unigram", "word"])
def test_a_tokkit_file_needs_no_plugin(tmp_path, algorithm):
    trained(algorithm).save(tmp_path / "a.tokkit")
    parts, plugins = imported_by_loading(tmp_path / "a.tokkit")
    assert "engine" in parts
    assert not parts & {*TOOLS, "training", "interop"}
    assert not plugins


@pytest.mark.parametrize(
    ("name", "owner"),
    [("tokenizer.json", "huggingface"), ("A.JSON", "huggingface"), ("a.model", "sentencepiece")],
)
def test_another_file_needs_its_own_plugin_and_no_trainer(tmp_path, name, owner):
    trained("unigram").save(tmp_path / name)
    parts, plugins = imported_by_loading(tmp_path / name)
    assert not parts & {*TOOLS, "training"}
    assert plugins == {owner}


def test_training_and_saving_need_just_the_algorithm(tmp_path):
    code = "tokkit.train('bbpe', ['the ferry'], vocab_size=258).save(sys.argv[1])"
    assert imported_by(code, tmp_path / "a.tokkit")[1] == {"bbpe"}


def test_the_subpackages_are_attributes():
    code = "tokkit.conformance, tokkit.corpus, tokkit.plugin, tokkit.stats, tokkit.vocab"
    assert {"conformance", "corpus", "plugin", "stats", "vocab"} <= imported_by(code)[0]


@pytest.mark.skipif(not tokkit.has_kernel(), reason="Python itself needs the parsed pattern")
def test_a_known_split_needs_no_pattern_parser(tmp_path):
    code = (
        "tokkit.train('bbpe', ['the ferry'], vocab_size=258).save(sys.argv[1])\n"
        "tokkit.load(sys.argv[1]).encode('x')\n"
        "assert 'tokkit.text.patterns.parser' not in sys.modules"
    )
    imported_by(code, tmp_path / "a.tokkit")


def test_the_command_that_encodes_needs_no_trainer():
    assert "training" not in imported_by("import tokkit.cli.app, tokkit.cli.commands.encode")[0]
