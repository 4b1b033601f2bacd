import re
import threading

import pytest

import support
import tokkit
from support.documents import needs_old
from tokkit import ConfigError, InputError, UnsupportedError

pytestmark = [needs_old, pytest.mark.filterwarnings("error::tokkit.DifferenceWarning")]

ALGORITHMS = ["bpe", "bbpe", "wordpiece", "unigram", "word"]
WHOLE_ALPHABET = {"split": "whitespace", "character_coverage": 1.0}


def train(algorithm, texts=None, **options):
    texts = iter(support.corpus()) if texts is None else texts
    return tokkit.train(algorithm, texts, backend="huggingface", **options)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_it_trains_into_the_pipeline_and_layout_of_the_native_algorithm(algorithm):
    options = {"vocab_size": 1100, "special_tokens": ("<x>",), "lowercase": True}
    tok, native = train(algorithm, **options), support.trained(algorithm, **options)
    assert (tok.backend, tok.vocab_size, len(tok.vocab)) == ("huggingface", 1100, 1100)
    for part in ("added_tokens", "normalizers", "splitters", "template", "decoders", "roles"):
        assert getattr(tok.spec, part) == getattr(native.spec, part)
    texts = support.corpus()
    assert tok.with_backend("native").encode_batch(texts) == tok.encode_batch(texts)


@pytest.mark.parametrize(
    ("algorithm", "options"),
    [
        ("bbpe", {"merges": 300, "split": "gpt2"}),
        ("bbpe", {"merges": 100, "max_piece_length": 3, "min_frequency": 2}),
        ("bpe", {"merges": 300, "split_digits": True, **WHOLE_ALPHABET}),
        ("bpe", {"vocab_size": 900, "byte_fallback": False, "normalize": "nfkd", **WHOLE_ALPHABET}),
        ("bbpe", {"merges": 50, "special_tokens": ("\t",), "max_piece_length": 2**70}),
        ("word", {"min_frequency": 2}),
    ],
)
def test_given_options_lead_to_the_native_result(algorithm, options):
    assert (
        train(algorithm, **options).fingerprint == support.trained(algorithm, **options).fingerprint
    )


@pytest.mark.parametrize(
    ("algorithm", "options"),
    [
        ("bpe", {"split": "script"}),
        ("bpe", {"character_coverage": 0.99}),
        ("bpe", {"end_of_word": "</w>"}),
        ("bbpe", {"tie_break": "first_seen"}),
        ("wordpiece", {"score": "likelihood"}),
        ("unigram", {"min_frequency": 3}),
        ("char", {}),
    ],
)
def test_what_the_library_cannot_honour_is_refused(algorithm, options):
    with pytest.raises(UnsupportedError, match=next(iter(options), algorithm)):
        train(algorithm, **options)


def test_the_classic_form_with_a_fused_mark():
    tok = train("bpe", {"low lower": 5}, merges=4, end_of_word="</w>", fuse_end_of_word=True)
    assert len(tok.spec.model.merges) == 4
    assert tok.decode(tok.encode("lower low")) == "lower low"


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_reserved_spellings_in_the_corpus_stay_text(algorithm):
    texts = [*support.corpus(), *["<unk> <0x41> <x> § <UNK>"] * 200]
    specials = ["<x>"] if algorithm == "bbpe" else ["<x>", "§"]
    tok = train(algorithm, texts, vocab_size=1100, special_tokens=specials)
    assert len(tok.vocab) == 1100
    if algorithm not in ("wordpiece", "word"):
        assert tok.decode(tok.encode(texts[-1]), skip_special_tokens=True) == texts[-1]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_mistakes_give_the_native_errors(algorithm):
    for texts in ([], ["", ""]):
        with pytest.raises(InputError, match="corpus is empty"):
            train(algorithm, texts)
    with pytest.raises(InputError, match="Text 1 has a lone surrogate"):
        train(algorithm, ["a", "\ud800"])
    texts = support.corpus()[:20]
    for size, problem in ((1, "too small"), (50_000, "cannot fill")):
        with pytest.raises(ConfigError, match=problem) as caught:
            train(algorithm, texts, vocab_size=size)
        bound = int(re.search(r"Use vocab_size=(\d+)", str(caught.value))[1])
        if (algorithm, problem) == ("wordpiece", "cannot fill"):
            bound -= 20  # this trainer breaks ties at random, so its runs differ by a few pieces
        assert train(algorithm, texts, vocab_size=bound).vocab_size == bound


def test_a_vocabulary_of_nothing_but_unknown_is_refused():
    with pytest.raises(ConfigError, match="Lower min_frequency"):
        tokkit.train("word", ["a b"], min_frequency=5, backend="huggingface")


def test_failing_texts_leave_no_thread_to_panic_at_exit():
    def texts():
        yield from support.corpus() * 4
        raise OSError("the disk is gone")

    before = set(threading.enumerate())
    with pytest.raises(OSError, match="the disk is gone"):
        tokkit.train("bpe", texts(), vocab_size=3000, backend="huggingface")
    assert set(threading.enumerate()) <= before
