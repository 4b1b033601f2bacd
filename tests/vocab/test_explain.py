import json
import math

import pytest

import tokkit
from support import hard_texts, trained
from tokkit import plugin
from tokkit.cli.app import run
from tokkit.vocab import explain


def test_bpe_shows_the_five_merges_of_the_worked_example():
    counts = {"low": 5, "lower": 2, "newest": 6, "widest": 3}
    tok = tokkit.train("bpe", counts, merges=10, end_of_word="</w>", tie_break="first_seen")
    words = explain(tok, "latest news").words
    assert [step.note for word in words for step in word.steps] == [
        "merge e + s (rank 0)",
        "merge es + t (rank 1)",
        "merge est + </w> (rank 2)",
        "merge n + e (rank 5)",
        "merge ne + w (rank 6)",
    ]
    assert words[1].steps[0].pieces == ("ne", "w", "s", "</w>")


def test_wordpiece_shows_each_longest_match_and_the_dead_end():
    model = plugin.WordPiece(["play", "##er", "##ers", "##s", "##ing", "[UNK]"])
    tok = tokkit.Tokenizer(tokkit.Spec(model, splitters=[plugin.Whitespace()]))
    good, bad = explain(tok, "players played").words
    assert [(step.pieces, step.note) for step in good.steps] == [
        (("play",), "longest match, after trying players, player, playe"),
        (("##ers",), "longest match"),
    ]
    assert "nothing matches ##ed" in bad.steps[-1].note
    assert bad.pieces == ("[UNK]",)


def test_unigram_shows_the_best_paths_with_their_probabilities():
    chances = {"low": 0.2, "er": 0.1, "lo": 0.05, "wer": 0.08, "lower": 0.01, "<unk>": 1e-9}
    model = plugin.Unigram(list(chances), list(map(math.log, chances.values())), unknown="<unk>")
    (word,) = explain(tokkit.Tokenizer(tokkit.Spec(model)), "lower").words
    assert [step.pieces for step in word.steps] == [("low", "er"), ("lower",), ("lo", "wer")]
    probabilities = [math.exp(step.log_probability) for step in word.steps]
    assert probabilities == pytest.approx([0.02, 0.01, 0.004])
    assert word.steps[0].note == "probability 0.02, 58.8% of 0.034 over all paths"


def test_the_text_is_shown_after_each_stage():
    tok = trained("bpe", lowercase=True, special_tokens=("<end>",))
    stages = explain(tok, "A B<end>", allowed_special="all").stages
    assert [(stage.stage, *stage.parts) for stage in stages] == [
        ("input", "A B<end>"),
        ("added_tokens", "A B", "<end>"),
        ("replace", "A B", "<end>"),
        ("lowercase", "a b", "<end>"),
        ("prepend", "▁a b", "<end>"),
        ("metaspace", "▁a▁b", "<end>"),
        ("split", "▁a", "▁b", "<end>"),
    ]


@pytest.mark.parametrize("name", ["bpe.tokkit", "bpe.model", "bbpe.json", "unigram.model"])
def test_the_steps_end_in_the_tokens_and_no_text_steers_a_terminal(name, tmp_path):
    trained(name.split(".")[0]).save(tmp_path / name)
    tok = tokkit.load(tmp_path / name)
    for text in hard_texts()[::3]:
        explanation = explain(tok, text)
        assert [token.id for token in explanation.tokens] == tok.encode(text)
        assert not set(str(explanation)) & set("\x00\x1b\r\u202b\u2067")
        for word in explanation.words:
            if name.startswith("unigram"):
                assert word.steps[0].pieces == word.pieces


def test_markup_stays_text(tmp_path, capsys):
    text = "<script>[bold red]x[/] :smile:"
    trained("wordpiece").save(tmp_path / "t.tokkit")
    arguments = ["explain", str(tmp_path / "t.tokkit"), text]
    assert run([*arguments, "--html", str(tmp_path / "page.html")]) == 0
    assert text in capsys.readouterr().out
    for page in (tmp_path / "page.html").read_text(), explain(trained("bpe"), text)._repr_html_():
        assert "&lt;script&gt;" in page and "<script" not in page
    assert run([*arguments, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["stages"][0]["parts"] == [text]


def test_a_long_text_is_refused():
    with pytest.raises(tokkit.InputError, match="10,000"):
        explain(trained("bpe"), "a" * 10_001)


def test_of_tied_paths_the_one_that_encode_takes_is_shown():
    pieces = ("a", "bcd", "e", "ab", "c", "de", "<unk>")
    tok = tokkit.Tokenizer(tokkit.Spec(plugin.Unigram(pieces, (-1.0,) * 7, unknown="<unk>")))
    (word,) = explain(tok, "abcde", paths=1).words
    assert [(step.pieces, step.log_probability) for step in word.steps] == [(("ab", "c", "de"), -3)]
