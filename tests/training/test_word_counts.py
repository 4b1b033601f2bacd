import pickle

import pytest

import support
import tokkit
from tokkit.plugin import WordCounts

SAMPLE = support.FIXTURES / "formats" / "words-1.counts"
SAMPLE_TEXTS = ["the cat\u2028 the 고양이", 'the "cat"\n']


def test_the_sample_of_version_1(tmp_path):
    words = WordCounts.load(SAMPLE)
    assert list(words.items()) == [
        *[("▁the", 3), ("▁cat\u2028", 1), ("▁고양이", 1), ('▁"cat"\n', 1)]
    ]
    assert (words.texts, words.bytes) == (2, 34)
    assert words == WordCounts.from_texts("bpe", SAMPLE_TEXTS)
    words.save(tmp_path / "again.counts")
    assert (tmp_path / "again.counts").read_bytes() == SAMPLE.read_bytes()


def test_a_bom_and_crlf_change_nothing(tmp_path):
    path = tmp_path / "windows.counts"
    path.write_bytes(b"\xef\xbb\xbf" + SAMPLE.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    assert WordCounts.load(path) == WordCounts.load(SAMPLE)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data.replace(b'counts": 1', b'counts": 2'), "newer tokkit"),
        (lambda data: data[:-4], "cut short"),
        (lambda data: data[: data.rindex(b"[")], "3 of its 4 words"),
        (lambda data: data[:40], "cut short"),
        (lambda data: data.replace(b", 3]", b", -3]"), "whole number"),
        (lambda data: data.replace(b", 3]", b"]"), "damaged"),
        (lambda data: data.replace(b"metaspace", b"mystery"), "Unknown stage"),
        (lambda data: data.decode().encode("utf-16"), "not UTF-8"),
        (lambda data: b"the 3\n", "not a file of word counts"),
        (lambda data: b"", "not a file of word counts"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, damage, message):
    path = tmp_path / "words.counts"
    path.write_bytes(damage(SAMPLE.read_bytes()))
    with pytest.raises(tokkit.FormatError, match=message):
        WordCounts.load(path)


def test_counts_add_up_in_order_and_pickle():
    first, second = (WordCounts.from_texts("bbpe", [text]) for text in ("b a é", "c a"))
    total = pickle.loads(pickle.dumps(first)) + second
    assert list(total.items()) == [("b", 1), ("Ġa", 2), ("ĠÃ©", 1), ("c", 1)]
    assert (total.texts, total.bytes) == (2, 9)
    assert first["Ġa"] == 1


def test_another_pipeline_is_refused():
    words = WordCounts.from_texts("bbpe", ["a b"], split="gpt2")
    with pytest.raises(tokkit.ConfigError, match=r"gpt2.*o200k"):
        tokkit.train("bbpe", words, merges=1)
    with pytest.raises(tokkit.ConfigError, match="lowercase"):
        words + WordCounts.from_texts("bbpe", ["a"], split="gpt2", lowercase=True)


def test_byte_level_words_must_spell_bytes():
    pipeline = WordCounts.from_texts("bbpe", []).pipeline
    with pytest.raises(tokkit.InputError, match="lacks '가'"):
        WordCounts({"가": 1}, pipeline)
