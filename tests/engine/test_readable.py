"""Byte-level pieces as text, wherever a person reads them."""

import json
from itertools import product

import pytest

import tokkit
from tokkit import plugin
from tokkit.cli.app import run
from tokkit.engine.readable import Readable
from tokkit.vocab import explain


def spelled(text):
    return plugin.spell_bytes(text if isinstance(text, bytes) else text.encode())


def films(merges):
    return tokkit.train("bbpe", ["영화 영화 영화"], merges=merges)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (" 영화", "▁영화"),
        ("영화".encode()[:-1], r"영\xed\x99"),
        (r"\xed", r"\\xed"),
        ("▁", r"\u2581"),
        ("\n\x1b\x85\xa0\u202e", r"\n\u001b\u0085\u00a0\u202e"),
        ("कि", "कि"),
    ],
)
def test_a_piece_reads_as_its_text(text, shown):
    assert Readable(films(1).spec)(spelled(text)) == shown


def test_added_tokens_and_other_models_are_not_spelled():
    assert Readable(films(1).with_tokens(["cafés"]).spec)("cafés") == "cafés"
    assert Readable(tokkit.train("word", ["Ġé"]).spec)("Ġé") == "Ġé"


def test_no_two_pieces_of_a_report_look_alike():
    units = ["\\", "x20", "xed", "n", "\n", " ", "▁", "u2581", "é", "e\u0301", "영", "[", "]"]
    texts = {a + b for a, b in product(["", *units], units)}
    pieces = sorted({*map(spelled, texts), spelled(b"\xed")})
    a = tokkit.Spec(plugin.Lookup(pieces), splitters=[plugin.ByteLevel()])
    b = tokkit.Spec(plugin.Lookup(sorted(texts)))
    looks = {}
    for spec in a, b:
        readable = Readable(spec, beside=[a, b])
        for piece in spec.pieces:
            assert looks.setdefault(readable(piece), piece) == piece
    assert looks[f"영 [{spelled('영')}]"] == spelled("영")


def test_explain_shows_text_and_its_json_is_exact():
    explanation = explain(films(5), "영화 é")
    for shown in str(explanation), explanation.to_html():
        assert r"merge \xec + \x98" in shown
        assert "▁é" in shown and spelled("영") not in shown and "Ġ" not in shown
    exact = explanation.to_json()
    assert exact["tokens"][0]["piece"] == spelled("영화") and "readable" not in exact
    assert "영" not in json.dumps(exact["words"], ensure_ascii=False)


def test_a_report_shows_text_and_its_json_is_exact():
    report = tokkit.diff(films(5), films(4), texts=["영화"])
    assert "영화(260)" in report.to_text() and '"영화" (260)' in report.to_text()
    assert "<bdi>영화</bdi><small>260" in report.to_html()
    for shown in report.to_text(), report.to_html(), report.to_junit():
        assert spelled("영화") not in shown
    exact = report.to_json()
    assert exact["differences"][0]["answers"][0]["pieces"] == [spelled("영화")]
    assert exact["vocabulary"][1]["examples"] == [f'"{spelled("영화")}" (260)']
    assert "readable" not in json.dumps(exact)


def test_the_commands(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    films(5).save("t.tokkit")
    (tmp_path / "a.txt").write_text("영화 é\n", encoding="utf-8")

    def printed(*arguments):
        assert run(list(arguments)) == 0
        return capsys.readouterr().out

    encode = "encode", "t.tokkit", "a.txt"
    assert printed(*encode, "--readable") == "영화 ▁ \\xc3 \\xa9\n"
    assert printed(*encode, "--pieces", "--readable") == printed(*encode, "--readable")
    assert printed(*encode, "--pieces") == f"{spelled('영화')} Ġ Ã ©\n"
    assert json.loads(printed(*encode, "--pieces", "--json"))[0] == spelled("영화")
    assert "영화" in printed("lm", "t.tokkit", "a.txt", "--order", "2", "--next", "")
    trace = printed("train", "bbpe", "a.txt", "--set", "merges=1", "--trace", "-o", "new.tokkit")
    assert trace.startswith("merge 1: ") and "\\x" in trace.splitlines()[0]
