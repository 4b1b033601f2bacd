import pickle

import pytest

import support
import tokkit
from tokkit.cli.app import run
from tokkit.contracts.registry import registry
from tokkit.plugin import Layout, Options, TrainRequest, WordCounts, count_words, learn_wordpieces

SAMPLE = support.FIXTURES / "formats" / "words-1.counts"
SAMPLE_TEXTS = ["the cat\u2028 the 고양이", 'the "cat"\n']


def test_the_sample_of_version_1(tmp_path):
    words = WordCounts.load(SAMPLE)
    assert list(words.items()) == [
        *[("▁the", 3), ("▁cat\u2028", 1), ("▁고양이", 1), ('▁"cat"\n', 1)]
    ]
    assert (words.texts, words.bytes) == (2, 34)
    options = {"escape_marker": False, "sentencepiece_rules": True}
    assert words == WordCounts.from_texts("bpe", SAMPLE_TEXTS, **options)
    words.save(tmp_path / "again.counts")
    assert (tmp_path / "again.counts").read_bytes() == SAMPLE.read_bytes()


def test_a_bom_and_crlf_change_nothing(tmp_path):
    path = tmp_path / "windows.counts"
    path.write_bytes(b"\xef\xbb\xbf" + SAMPLE.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    assert WordCounts.load(path) == WordCounts.load(SAMPLE)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data.replace(b'counts": 1', b'counts": 3'), "newer tokkit"),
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
        tokkit.train("bbpe", words, merges=1, split="o200k")
    with pytest.raises(tokkit.ConfigError, match="lowercase"):
        words + WordCounts.from_texts("bbpe", ["a"], split="gpt2", lowercase=True)


@pytest.mark.parametrize(
    ("algorithm", "options"),
    [
        ("bpe", {"escape_marker": False, "normalize": "nfkc", "lowercase": True}),
        ("bbpe", {"split": "gpt2", "lowercase": True}),
        ("bbpe", {"split_pattern": r" ?\w+"}),
        ("wordpiece", {"normalize": "nfd"}),
    ],
)
def test_training_takes_the_recorded_pipeline(algorithm, options):
    words = WordCounts.from_texts(algorithm, support.corpus(), **options)
    expected = tokkit.train(algorithm, support.corpus(), vocab_size=1500, **options)
    assert tokkit.train(algorithm, words, vocab_size=1500).spec == expected.spec


def test_counts_of_another_algorithm_or_against_an_option_are_refused():
    with pytest.raises(tokkit.ConfigError, match="another pipeline"):
        tokkit.train("bbpe", WordCounts.load(SAMPLE), merges=1)
    with pytest.raises(tokkit.ConfigError, match="option that differs is escape_marker"):
        tokkit.train("bpe", WordCounts.load(SAMPLE), merges=1, escape_marker=True)


@pytest.mark.parametrize(
    ("command", "fingerprint"),  # as the release that wrote the counts trained them
    [
        ("bpe --set lowercase=true --vocab-size 282", "v1-ab999715fd550bf6ec21cf4c9f4e5abd"),
        ("bpe --vocab-size 282", "v1-ab999715fd550bf6ec21cf4c9f4e5abd"),
        ("unigram --set lowercase=true --vocab-size 282", "v1-e087dbe181615ad585e214a6827ae738"),
        ("bpe more.txt --set lowercase=true --vocab-size 290", "v1-3f16664de1d413fb3c0f08939976d"),
    ],
)
def test_stored_counts_train_the_same_tokenizer(command, fingerprint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = "The lower cats ▁▂▃ sat\nthe newest cat▁s sat lowest\n고양이 and The widest cat\n"
    (tmp_path / "more.txt").write_text(text, encoding="utf-8")
    counts = SAMPLE.with_name("lowercased-1.counts")
    assert run(["train", *command.split(), str(counts), "-o", "t.tokkit"]) == 0
    assert tokkit.load("t.tokkit").fingerprint.startswith(fingerprint)


def test_learn_wordpieces_takes_the_plain_options():
    request = TrainRequest(
        algorithm=registry.get("algorithm", "wordpiece"),
        texts=["hug hugs bug bugs"],
        vocab_size=13,
        options=Options(),
    )
    expected = tokkit.train("wordpiece", request.texts, vocab_size=13).spec.pieces
    assert (
        learn_wordpieces(request, count_words(request), Layout(request, expected[:5])) == expected
    )


def test_byte_level_words_must_spell_bytes():
    pipeline = WordCounts.from_texts("bbpe", []).pipeline
    with pytest.raises(tokkit.InputError, match="lacks '가'"):
        WordCounts({"가": 1}, pipeline)
