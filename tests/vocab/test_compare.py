import json
import re

import pytest

import tokkit
from support import FIXTURES, corpus, trained
from tokkit.cli.app import run
from tokkit.vocab import compare, sweep

CORPUS = str(FIXTURES / "corpus.txt")


def test_each_measure_on_a_text_counted_by_hand():
    words = tokkit.train("word", ["I love AI"])
    texts = ["I love 나", "", "I  love", "love"]
    (row,) = compare({"words": words}, {"sample": iter(texts)}).rows
    assert (row.texts, row.bytes, row.tokens) == (3, 21, 6)
    assert row.bytes_per_token == 3.5
    assert row.tokens_per_word == 1
    assert row.unknown_rate == 1 / 6
    assert row.round_trip_rate == 1 / 3
    assert row.vocab_used == 3 / 4


def test_a_text_with_nothing_in_it_is_refused():
    with pytest.raises(tokkit.InputError, match="blank holds no text"):
        compare({"a": trained("bbpe")}, {"blank": ["", " "]})


def test_a_path_for_a_tokenizer_and_counts_for_texts_are_refused():
    with pytest.raises(tokkit.ConfigError, match=r"tokenizers\['a'\] must be a tokkit"):
        compare({"a": "a.tokkit"}, {"text": ["a"]})
    with pytest.raises(tokkit.InputError, match="not a mapping"):
        compare({"a": trained("bbpe")}, {"text": {"a": 3}})


def test_the_command_takes_several_tokenizers_and_files(tmp_path, capsys):
    names = [str(tmp_path / name) for name in ("<b>.tokkit", "w.tokkit", "other.txt", "page.html")]
    trained("bbpe").save(names[0])
    trained("word").save(names[1])
    (tmp_path / "other.txt").write_text("unseen words")
    arguments = ["compare", *names[:2], "--text", CORPUS, names[2]]
    assert run([*arguments, "--json", "--html", names[3]]) == 0
    rows = json.loads(capsys.readouterr().out)["rows"]
    assert [(row["text"], row["tokenizer"]) for row in rows] == [
        (text, name) for text in (CORPUS, names[2]) for name in names[:2]
    ]
    assert rows[0]["tokens"] == len(trained("bbpe").encode_flat(corpus())[0])
    assert (rows[2]["round_trip_rate"], rows[3]["unknown_rate"]) == (1, 0.5)
    page = (tmp_path / "page.html").read_text()
    assert "&lt;b&gt;.tokkit" in page and "<b>" not in page and "<svg" in page
    assert run(arguments) == 0
    assert "50.00%" in capsys.readouterr().out


def test_a_sweep_measures_on_texts_that_it_did_not_train_on():
    result = sweep("bbpe", iter(corpus()), [900, 300])
    rest = [text for number, text in enumerate(corpus(), 1) if number % 20]
    held_out = corpus()[19::20]
    for size, tok, row in zip((300, 900), result.tokenizers, result.rows, strict=True):
        assert tok.spec == tokkit.train("bbpe", rest, vocab_size=size).spec
        assert row.tokens == len(tok.encode_flat(held_out)[0])


def test_close_sizes_do_not_print_over_each_other():
    page = sweep("bbpe", corpus(), [300, 1000, 1010]).to_html()
    assert page.count("<circle") == 3
    assert re.findall(r'y="320">([\d,]+)<', page) == ["1,010", "300"]


def test_the_sweep_command_writes_each_size(tmp_path, capsys):
    arguments = ["train", "bbpe", CORPUS, "-o", str(tmp_path / "t.tokkit"), "--sweep"]
    assert run([*arguments, "300,600", "--html", str(tmp_path / "sweep.html")]) == 0
    assert "█" * 40 in capsys.readouterr().out
    assert [tokkit.load(tmp_path / f"t-{n}.tokkit").vocab_size for n in (300, 600)] == [300, 600]
    assert (tmp_path / "sweep.html").read_text().count("<circle") == 2
    assert run([*arguments, "2,000"]) == 2
    assert "thousands" in capsys.readouterr().err
