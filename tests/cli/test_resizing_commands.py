"""`tokkit extend` and `tokkit prune`."""

import json
from pathlib import Path

import pytest

import support
import tokkit
from support.vocab_cases import KOREAN, english
from tokkit.cli.app import run
from tokkit.vocab import extend, prune

EXTEND = ["extend", "old.tokkit", "ko.txt", "--add", "50", "--script", "Hangul", "-o", "new.tokkit"]
PRUNE = ["prune", "old.tokkit", "ko.txt", "--vocab-size", "300", "-o", "new.tokkit"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    english("bbpe").save("old.tokkit")
    Path("ko.txt").write_text("\n".join(KOREAN), encoding="utf-8")


def test_extend(capsys):
    assert run([*EXTEND, "--id-map", "map.json"]) == 0
    result = extend(english("bbpe"), KOREAN, add=50, script="Hangul")
    assert tokkit.load("new.tokkit").fingerprint == result.tokenizer.fingerprint
    out = capsys.readouterr().out
    assert f"{result.before.tokens:,} before, {result.after.tokens:,} now" in out
    assert "Wrote new.tokkit: 750 ids, from 700." in out
    assert json.loads(Path("map.json").read_text()) == {
        "version": 1,
        "old_fingerprint": english("bbpe").fingerprint,
        "new_fingerprint": result.tokenizer.fingerprint,
        "old_ids": {str(new): list(old) for new, old in result.old_ids.items()},
    }


def test_prune_keeps_what_is_named():
    assert run([*PRUNE, "--keep", "Ġthe", "--keep", " and"]) == 0
    assert {"Ġthe", "Ġand"} <= tokkit.load("new.tokkit").vocab.keys()


def test_prune(capsys):
    assert run([*PRUNE, "--id-map", "map.json", "--json"]) == 0
    result = prune(english("bbpe"), KOREAN, vocab_size=300)
    report = json.loads(capsys.readouterr().out)
    assert report["after"] == {"vocab_size": 300, "tokens": result.after.tokens, "unknown": 0}
    assert report["fingerprint"] == tokkit.load("new.tokkit").fingerprint
    written = json.loads(Path("map.json").read_text())
    assert written["new_ids"] == {str(old): new for old, new in result.new_ids.items()}
    sample = json.loads((support.FIXTURES / "formats" / "id-map-1.json").read_text())
    assert (written.keys(), written["version"]) == (sample.keys(), sample["version"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([*EXTEND, "--script", "Klingon"], "Klingon"),
        ([*EXTEND, "--add", "90000"], "or fewer"),
        ([*EXTEND, "--id-map", "new.tokkit"], "the same file"),
        ([*PRUNE, "--id-map", "old.tokkit"], "the same file"),
        ([*PRUNE, "--id-map", "ko.txt"], "part of the input"),
        ([*PRUNE, "--vocab-size", "100"], "Use --vocab-size 257 or more"),
    ],
)
def test_a_mistake_gives_one_message_and_no_file(arguments, message, capsys):
    assert run(arguments) == 2
    assert message in capsys.readouterr().err
    assert sorted(path.name for path in Path().iterdir()) == ["ko.txt", "old.tokkit"]
