"""How the commands that read two kinds of file, or two fields, take their input."""

import io
import json
import unicodedata

import pytest

import tokkit
from tokkit.cli.app import run

FILMS = {"Café Love": "two cooks in paris", "Spy": "a spy in paris", "Moon": "a far base"}


@pytest.fixture
def ask(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    tokkit.train("word", FILMS.values()).save("t.tokkit")
    rows = [json.dumps({"title": title, "text": plot}) + "\n" for title, plot in FILMS.items()]
    for name, text in {
        "a.jsonl": rows[0],
        "b.txt": "".join(rows[1:]),
        "plain.txt": "a spy",
    }.items():
        (tmp_path / name).write_text(text)

    def ask(command, *arguments):
        status = run([command, "t.tokkit", *arguments, "--json"])
        out, err = capsys.readouterr()
        return json.loads(out) if status == 0 else err

    return ask


def test_labelled_rows_are_read_from_a_file_of_any_name(ask):
    found = ask("similar", "a.jsonl", "b.txt", "--label", "title", "--to", "Café Love")
    assert [row["label"] for row in found] == ["Spy"]
    error = ask("similar", "a.jsonl", "plain.txt", "--label", "title", "--query", "spy")
    assert "plain.txt has no field 'text'" in error


def test_labelled_rows_are_read_from_standard_input(ask, monkeypatch):
    table = b"title,text\nSpy,a spy\nMoon,base\n"
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(table))))
    assert ask("similar", "-", "--label", "title", "--query", "base")[0]["label"] == "Moon"


def test_a_missing_label_names_its_own_option(ask):
    assert "Name one with --label" in ask("similar", "a.jsonl", "--label", "name", "--number", "1")


@pytest.mark.parametrize("title", [unicodedata.normalize("NFD", "Café Love"), "Café\xa0Love"])
def test_a_title_that_looks_the_same_is_found(ask, title):
    assert ask("similar", "a.jsonl", "b.txt", "--label", "title", "--to", title)[0]["number"] == 2


def test_a_plain_file_is_welcome_beside_one_with_fields(ask):
    rows = ask("compare", "--text", "plain.txt", "a.jsonl", "--field", "title")["rows"]
    assert [row["bytes"] for row in rows] == [len("a spy"), len("Café Love".encode())]
    result = ask("lm", "a.jsonl", "--field", "text", "--test", "plain.txt", "--order", "2")
    assert (result["ngrams"][1], result["test"]["tokens"]) == (5, 3)
