"""Options, the layout of ids, mistakes, and input that is long or looks like markup."""

import _thread
import random
import threading
import time
from functools import partial

import pytest

import support
import tokkit
from tokkit.plugin import BYTE_PIECES, Word

ALGORITHMS = ["bpe", "bbpe", "wordpiece", "word", "char"]
needs_kernel = pytest.mark.skipif(not tokkit.has_kernel(), reason="needs the kernel")


@pytest.fixture(params=["native", "reference"])
def train(request):
    return partial(tokkit.train, backend=request.param)


def learned(tok):
    return list(map("".join, tok.spec.model.merges))


def train_fully(train, algorithm, texts, **options):
    """As large as the text allows, which the error for a larger size tells."""
    with pytest.raises(tokkit.ConfigError, match="cannot fill") as error:
        train(algorithm, texts, vocab_size=100_000, **options)
    return train(algorithm, texts, vocab_size=bound(error), **options)


def bound(error):
    return int(str(error.value).partition("Use vocab_size=")[2].split()[0])


@pytest.mark.parametrize(
    ("algorithm", "start"),
    [
        ("bpe", ["<unk>", "<s>", "</s>", *BYTE_PIECES]),
        ("bbpe", ["<s>", "</s>", "!"]),
        ("wordpiece", ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "<s>", "</s>"]),
        ("word", ["<unk>", "<s>", "</s>"]),
        ("char", ["<unk>", "<s>", "</s>", " "]),
    ],
)
def test_layout_of_ids(algorithm, start):
    size = 100 if algorithm == "char" else 1000
    tok = tokkit.train(algorithm, support.corpus(), vocab_size=size, special_tokens=["<s>", "</s>"])
    assert list(tok.spec.pieces[: len(start)]) == start
    assert tok.vocab_size == len(tok.vocab) == size


def test_wordpiece_has_berts_template():
    tok = support.trained("wordpiece")
    assert tok.encode("the", add_special_tokens=True) == [2, tok.vocab["the"], 3]
    assert tok.spec.metadata["roles"]["mask_token"] == "[MASK]"


@pytest.mark.parametrize("algorithm", ["bpe", "bbpe"])
def test_text_comes_back_and_each_piece_encodes_to_itself(algorithm):
    tok = support.trained(algorithm)
    texts = [t for t in support.hard_texts() if algorithm == "bbpe" or "\ufdd0" not in t]
    assert tok.decode_batch(tok.encode_batch(texts)) == texts
    for piece in learned(tok):
        assert tok.spec.model.tokenize(Word(piece)) == [(tok.vocab[piece], 0, len(piece))]


@pytest.mark.parametrize(
    ("algorithm", "options"),
    [("bpe", {"split": "whitespace"}), ("bbpe", {"split_pattern": r"\S+"}), ("word", {})],
)
def test_text_that_spells_a_reserved_piece_stays_text(train, algorithm, options):
    specials = ["<s>", "가", "<끝>"]
    texts = [f"{a}{m}{b}" for m in [*specials, "<0x41>", "<unk>"] for a, b in ("pq", "rt", "  ")]
    tok = train_fully(train, algorithm, texts, special_tokens=specials, **options)
    for text, ids in zip(texts, tok.encode_batch(texts), strict=True):
        assert not {tok.vocab[special] for special in specials}.intersection(ids)
        assert algorithm == "word" or tok.decode(ids) == text
    assert (
        (tok.vocab.get("<0x41>") == 4 + 0x41) if algorithm == "bpe" else "<0x41>" not in tok.vocab
    )


@pytest.mark.parametrize("fuse", [False, True])
def test_a_typed_end_of_word_mark_stays_text(train, fuse):
    texts = ["a</w>b a </w> </w>c"]
    tok = train_fully(train, "bpe", texts, end_of_word="</w>", fuse_end_of_word=fuse)
    assert tok.decode(tok.encode(texts[0])) == texts[0]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["▁ab", "12", "가", "."]),
        ({"split_digits": True}, ["▁ab", "1", "2", "가", "."]),
        ({"split": "whitespace"}, ["▁ab12가."]),
        ({"max_piece_length": 2}, ["▁", "ab", "12", "가", "."]),
    ],
)
def test_which_characters_share_a_piece(train, options, expected):
    tok = train_fully(train, "bpe", ["ab12가."], **options)
    assert [token.piece for token in tok.segment("ab12가.")] == expected


def test_the_summary_tells_what_was_read_and_left_out(train):
    events = []
    texts = {"aaaa aaaa": 10, "é\0": 1}
    tok = train("bpe", texts, merges=2, character_coverage=0.95, progress=events.append)
    summary = events[-1].summary
    assert (summary.texts, summary.bytes, summary.left_out) == (11, 93, {"\0": 1, "é": 1})
    assert summary.tokens == sum(len(tok.encode(text)) * n for text, n in texts.items())
    assert str(summary).endswith(f"Bytes per token: {93 / summary.tokens:.2f}.")


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_summary_counts_the_tokens_that_encoding_gives(algorithm):
    events = []
    size = 100 if algorithm == "char" else 1000
    tok = tokkit.train(algorithm, support.corpus(), vocab_size=size, progress=events.append)
    assert events[-1].summary.tokens == sum(map(len, tok.encode_batch(support.corpus())))


def test_normalizing_and_min_frequency(train):
    tok = train("word", ["ＡB ab Ab c"], normalize="nfkc", lowercase=True, min_frequency=2)
    assert list(tok.vocab) == ["<unk>", "ab"]
    assert learned(train_fully(train, "bbpe", ["ab", "ab", "cd"], min_frequency=2)) == ["ab"]


def test_counts_have_64_bits(train):
    tok = train("bbpe", {"ab": 2**53, "cd": 2**53 + 1, "ef": 2**32 - 1}, merges=3)
    assert learned(tok) == ["cd", "ab", "ef"]


def test_wordpiece_drops_the_pieces_that_only_led_to_longer_ones(train):
    tok = train("wordpiece", {"abc": 9, "de": 8, "fg": 7}, vocab_size=5 + 7 + 3)
    assert list(tok.spec.pieces[12:]) == ["abc", "de", "fg"]


def test_merges_go_on_below_the_counts_of_whole_words(train):
    """The kernel first guesses that no pair rarer than these words matters, and must recover."""
    texts = {f"a{mark}": 100 for mark in "!$%&()*+"} | {"xyz": 2}
    assert learned(train("bpe", texts, merges=3, character_coverage=1.0)) == ["▁a", "xy", "▁xy"]


@pytest.mark.parametrize(("algorithm", "piece"), [("bpe", "\n\n"), ("bbpe", "ĊĊ")])
def test_line_breaks_can_be_learned(train, algorithm, piece):
    assert piece in train_fully(train, algorithm, ["a\n\nb\n\nc\n\nd"]).vocab


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_bom_and_the_cr_of_crlf_are_never_learned(algorithm, tmp_path):
    path = tmp_path / "windows.txt"
    path.write_bytes("\r\n".join(support.corpus()).encode("utf-8-sig") + b"\r\n")
    size = None if algorithm in ("word", "char") else 1500
    tok = tokkit.train(algorithm, tokkit.read_texts([path]), vocab_size=size)
    assert tok.fingerprint == support.trained(algorithm).fingerprint


@needs_kernel
def test_very_long_words():
    """Quadratic time would not end."""
    tok = tokkit.train("bbpe", ["a" * 2_000_000], merges=18)
    assert learned(tok) == ["a" * 2**power for power in range(1, 19)]
    chinese = "".join(random.Random(0).choices([chr(0x4E00 + i) for i in range(300)], k=500_000))
    assert tokkit.train("bpe", [chinese], vocab_size=8000).vocab_size == 8000


def test_pieces_that_grow_without_end_are_refused(train, monkeypatch):
    monkeypatch.setattr("tokkit.training.merges.rounds._MOST_CHARACTERS", 100)
    with pytest.raises(tokkit.ConfigError, match="Set max_piece_length"):
        train("bbpe", ["abcdefghijklmnopqrstuvwxyz"], merges=20, tie_break="first_seen")


@needs_kernel
def test_ctrl_c_stops_an_endless_corpus():
    timer = threading.Timer(0.05, _thread.interrupt_main)
    deadline = time.monotonic() + 60

    def texts():
        timer.start()
        while time.monotonic() < deadline:
            yield "some words " * 1000

    with pytest.raises(KeyboardInterrupt):
        tokkit.train("bbpe", texts())


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_sizes_just_outside_the_bounds(train, algorithm):
    texts = ["low lower newest widest"]
    with pytest.raises(tokkit.ConfigError, match="too small") as error:
        train(algorithm, texts, vocab_size=1)
    least, most = bound(error), train_fully(train, algorithm, texts).vocab_size
    assert train(algorithm, texts, vocab_size=least).vocab_size == least
    for size in (least - 1, most + 1):
        with pytest.raises(tokkit.ConfigError, match=f"vocab_size={size}"):
            train(algorithm, texts, vocab_size=size)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("texts", [[], ["", ""], {"a": 0}])
def test_an_empty_corpus(train, algorithm, texts):
    with pytest.raises(tokkit.InputError, match="corpus is empty"):
        train(algorithm, texts)


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["a", b"b"], "Text 1 must be a str"),
        (["a", "b", "c\ud800"], "Text 2 has a lone surrogate"),
        ({"a": -1}, "whole number"),
        ({"a": 1.5}, "whole number"),
        ({"a": 2**60}, "over the limit"),
    ],
)
def test_bad_texts(train, texts, message):
    with pytest.raises(tokkit.InputError, match=message):
        train("bpe", texts)


@needs_kernel
@pytest.mark.parametrize("threads", [1, 2])
def test_texts_are_read_on_the_callers_thread_and_its_errors_pass(threads):
    readers = set()

    def texts():
        for _ in range(300):
            readers.add(threading.get_ident())
            yield "some words " * 500
        raise TypeError("the caller's own")

    with pytest.raises(TypeError, match="the caller's own"):
        tokkit.train("bbpe", texts(), threads=threads)
    assert readers == {threading.get_ident()}
    with pytest.raises(tokkit.InputError, match="Text 300 has a lone surrogate"):
        tokkit.train("bbpe", ["some words " * 500] * 300 + ["\ud800"], threads=threads)


@pytest.mark.parametrize(
    ("algorithm", "options", "message"),
    [
        ("bpe", {"merges": 2, "vocab_size": 300}, "not both"),
        ("bpe", {"merges": 99}, "Use merges=4 or less"),
        ("bpe", {"merges": -1}, "merges must be"),
        ("bpe", {"character_coverage": 0}, "above 0"),
        ("bpe", {"fuse_end_of_word": True}, "needs end_of_word"),
        ("bpe", {"end_of_word": ""}, "such as"),
        ("bpe", {"end_of_word": "</w>", "byte_fallback": True}, "always False"),
        ("bpe", {"end_of_word": "a"}, "another end_of_word"),
        ("bpe", {"special_tokens": ["▁"]}, "cannot be a special token"),
        ("bpe", {"special_tokens": ["<0x41>"]}, "cannot be a special token"),
        ("bbpe", {"special_tokens": ["§"]}, "cannot be a special token"),
        ("bbpe", {"split": "gpt2", "split_pattern": "a"}, "not both"),
        ("bbpe", {"split_pattern": "("}, r"\("),
        ("wordpiece", {"merges": 5}, "Unknown wordpiece option 'merges'"),
    ],
)
def test_bad_options(train, algorithm, options, message):
    with pytest.raises(tokkit.TokkitError, match=message):
        train(algorithm, ["ab cd"], **options)


@pytest.mark.parametrize("algorithm", ["word", "char"])
def test_a_vocabulary_of_nothing_but_unknown_is_refused(train, algorithm):
    with pytest.raises(tokkit.ConfigError, match="Lower min_frequency"):
        train(algorithm, ["a b"], min_frequency=5)


def test_any_number_of_threads_will_do():
    assert tokkit.train("word", ["a b"], threads=2**70).vocab_size == 3
