import json
import math
import re
import shutil
from dataclasses import replace
from itertools import repeat

import pytest

import tokkit
from support import FIXTURES, corpus, trained
from tokkit.cli.app import run
from tokkit.corpus import Mix
from tokkit.stats import NgramModel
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


def test_renyi_efficiency_by_hand():
    chars = tokkit.train("char", ["abc"])  # four ids, with <unk>
    even, skewed, one = compare({"c": chars}, {"x": ["abc?"], "y": ["aaab"], "z": ["aa"]}).rows
    assert (even.renyi_efficiency, one.renyi_efficiency) == (pytest.approx(1), 0)
    entropy = math.log2(0.75**2.5 + 0.25**2.5) / (1 - 2.5)
    assert skewed.renyi_efficiency == pytest.approx(entropy / 2)


def test_the_spread_is_by_bytes_per_token_or_by_tokens_on_parallel_text():
    chars = {"c": tokkit.train("char", ["a한"])}
    groups = {"en": ["a"], "ko": ["한한한한"]}  # 1 and 4 tokens, of 1 and 3 bytes each
    (spread,) = compare(chars, Mix(groups)).spreads
    assert (spread.worst, spread.worst_over_best, spread.gini) == ("en", 3, 0.25)
    (spread,) = compare(chars, Mix(groups), parallel=True).spreads
    assert (spread.worst, spread.worst_over_best, spread.gini) == ("ko", 4, 0.3)
    assert compare(chars, {"en": ["a"]}).spreads == ()
    with pytest.raises(tokkit.InputError, match="numbers of texts differ"):
        compare(chars, groups | {"en": ["a", "a"]}, parallel=True)
    with pytest.raises(tokkit.ConfigError, match="read whole"):
        compare(chars, Mix(groups, max_bytes=9), parallel=True)


def test_a_mix_is_measured_within_its_budget():
    mix = Mix({"a": repeat("ab"), "b": repeat("c")}, weights={"a": 4, "b": 1}, max_bytes=100)
    rows = compare({"c": trained("char")}, mix).rows
    assert [(row.text, row.tokens) for row in rows] == [("a", 80), ("b", 20)]


def test_the_language_model_takes_the_best_order():
    tokenizers = {"bbpe": trained("bbpe"), "char": trained("char")}
    texts = list(filter(None, corpus()))
    rest = [text for number, text in enumerate(texts, 1) if number % 10]
    rows = compare(tokenizers, {"text": texts}, lm=True).rows
    for tok, row in zip(tokenizers.values(), rows, strict=True):
        models = (NgramModel(tok, order=order).fit(rest) for order in range(1, row.lm_order + 2))
        bits = [model.bits_per_byte(texts[9::10]) for model in models]
        assert row.bits_per_byte == bits[row.lm_order - 1] == min(bits)
    assert rows[0].lm_order < rows[1].lm_order


def test_the_best_is_marked_unless_all_are_alike_or_it_is_unfair():
    small = trained("bbpe", vocab_size=300)
    result = compare({"a": trained("bbpe"), "b": small, "c": small}, {"t": corpus()}, lm=True)
    best = {column.title: column.best(result.rows) for column in result.columns}
    assert best["bytes/token"] == best["tokens/word"] == ["a"]
    assert best["unknown"] == best["round trip"] == best["order"] == []
    assert f'<mark class="good">{result.rows[0].bytes_per_token:.3f}<' in result.to_html()
    lossy = replace(result.rows[0], bits_per_byte=0.1, unknown_rate=0.5)
    assert result.columns[-2].best([lossy, *result.rows[1:]]) == ["b", "c"]


@pytest.mark.browser
def test_the_page_fits_the_screen():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not on the PATH.")
    names = {"hf://" + "organisation/long_model_name" * 3: trained("bbpe"), "b": trained("bpe")}
    texts = {"data/" * 30: corpus()[:20], "b": corpus()[20:40]}
    html = compare(names, texts, lm=True, parallel=True).to_html()
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium, args=flags).new_page()
        page.set_content(html)
        # On a phone the tables scroll, and the page does not.
        for width, parts in ((1280, "html, .scroll"), (800, "html, .scroll"), (375, "html")):
            page.set_viewport_size({"width": width, "height": 800})
            too_wide = "parts => parts.filter(part => part.scrollWidth > part.clientWidth).length"
            assert page.locator(parts).evaluate_all(too_wide) == 0, width
