import json
import multiprocessing
import warnings

import pytest

import tokkit
from support import hard_texts
from tokkit.plugin import WordCounts

SENTENCE = "나는 인공지능이 좋다"


@pytest.fixture(scope="module")
def tok():
    return tokkit.train("morpheme", [SENTENCE, "공부를 했다"])


def test_the_particles_come_off(tok):
    pieces = [token.piece for token in tok.segment(SENTENCE)]
    assert pieces[:2] == ["나", "는"] and "이" in pieces
    assert "".join(pieces) == SENTENCE.replace(" ", "")


def test_offsets_count_code_points_of_the_input(tok):
    text = "👍🏽 " + SENTENCE
    known = [token for token in tok.segment(text) if token.piece != "<unk>"]
    assert len(known) >= 5 and all(text[t.start : t.end] == t.piece for t in known)
    spans = [(token.piece, token.start, token.end) for token in tok.segment("공부를 했다")]
    assert spans[2:4] == [("하", 4, 5), ("었", 4, 5)]


def test_native_equals_reference_on_hard_texts(tok):
    reference = tok.with_backend("reference")
    for text in hard_texts():
        tokens = tok.segment(text)
        assert tokens == reference.segment(text)
        assert all(0 <= token.start <= token.end <= len(text) for token in tokens)


def test_a_forked_worker_gives_the_same_ids(tok):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(tok.encode, [SENTENCE]).get(60) == tok.encode(SENTENCE)


def test_loading_under_another_analyser_warns(tok, tmp_path):
    path = tmp_path / "m.tokkit"
    tok.save(path)
    with warnings.catch_warnings(action="error"):
        assert tokkit.load(path).encode(SENTENCE) == tok.encode(SENTENCE)
    data = json.loads(path.read_bytes())
    data["splitters"][0]["analyser"] = "kiwipiepy 0.1.0, model 0.1.0"
    path.write_text(json.dumps(data))
    with pytest.warns(tokkit.DifferenceWarning, match=r"made with kiwipiepy 0\.1\.0"):
        tokkit.load(path)


def test_it_passes_check(tok):
    assert tokkit.check(tok, formats=[]).ok


def test_the_braille_blank_is_kept():
    text = "\u2800나는\u2800\u2800 좋다\u2800"
    tok = tokkit.train("morpheme", [text])
    tokens = tok.segment(text)
    assert [token.piece for token in tokens] == list(text.replace(" ", ""))
    assert all(text[token.start : token.end] == token.piece for token in tokens)


def test_a_file_or_counts_without_the_setting_still_drop_the_blank(tok, tmp_path):
    path = tmp_path / "m.tokkit"
    tok.save(path)
    data = json.loads(path.read_bytes())
    del data["splitters"][0]["keep_braille_blank"]
    path.write_text(json.dumps(data))
    counts = WordCounts.from_texts("morpheme", [SENTENCE], keep_braille_blank=False)
    for earlier in tokkit.load(path), tokkit.train("morpheme", counts):
        assert earlier.encode("나는\u2800좋다") == earlier.encode("나는 좋다")
    report = str(tokkit.check(tokkit.load(path), formats=[]))
    assert "(dropped, 1 text)" in report and "U+2800" in report
