import random
from collections import Counter
from zlib import crc32

import pytest

import support
import tokkit
from support.peer_normalizers import IS_1
from tokkit.plugin import WordCounts
from tokkit_plugins.superbpe.sample import LEAST_BYTES, PASSAGE_BYTES, Sample


def learned(texts, **options):
    tok = tokkit.train("superbpe", texts, **options)
    return [tok.decode([token]) for token in range(256, tok.vocab_size)]


def test_worked_example():
    # "by the" 5 times, "by far" twice. Within words: by (7), then he, the and Ġthe (5 each).
    counts = {"by the": 5, "by far": 2}
    assert learned(counts, merges=5, transition=0.8) == ["by", "he", "the", " the", "by the"]
    # From the start, the space joins what stands before it.
    assert learned(counts, merges=2, transition=0) == ["by", "by "]


def test_the_first_merges_are_those_of_bbpe():
    texts = [text for text in support.corpus() if text.replace(" ", "").rstrip(".").isalpha()]
    first = tokkit.train("bbpe", texts, merges=75).spec.model.merges
    both = tokkit.train("superbpe", texts, merges=150, transition=0.5).spec.model.merges
    assert both[:75] == first
    assert both != tokkit.train("bbpe", texts, merges=150).spec.model.merges


@pytest.mark.parametrize(("max_words", "longest"), [(1, 1), (2, 2), (4, 4), (None, 8)])
def test_max_words(max_words, longest):
    texts = {"a b": 9, "c\nd e f": 6, "A B C D E F G H": 3, "ghijklmnopqrstuvwxyzJKLMNOPQRST": 1}
    pieces = learned(texts, merges=30, transition=0.4, max_words=max_words)
    assert max(len(piece.split()) for piece in pieces) == longest


def test_digits_and_marks():
    texts = ["in 1984 हैं"] * 5
    assert "198" in learned(texts, merges=12)
    pieces = learned(texts, merges=10, split_digits=True)
    assert " हैं" in pieces
    assert not any(char.isdigit() for piece in pieces for char in piece)


def test_the_summary_counts_what_the_tokenizer_gives():
    events, texts = [], support.corpus()
    tok = tokkit.train("superbpe", texts, vocab_size=1500, progress=events.append)
    assert events[-1].summary.tokens == sum(map(len, tok.encode_batch(texts)))
    numbers = [event.done for event in events if event.step]
    assert numbers == list(range(1, 1500 - 256 + 1))


def test_one_file_from_any_form_order_or_thread_count(tmp_path):
    def saved(texts, *, sample_bytes=3000, **options):
        tok = tokkit.train("superbpe", texts, vocab_size=700, sample_bytes=sample_bytes, **options)
        tok.save(tmp_path / "t.tokkit")
        return (tmp_path / "t.tokkit").read_bytes(), tok.fingerprint

    texts = [*support.corpus(), *support.corpus()[:40], " ".join(support.corpus())]
    expected = saved(texts, threads=1)
    assert saved(iter(texts), threads=5) == expected
    assert saved(random.Random(0).sample(texts, len(texts))) == expected
    assert saved(Counter(texts)) == expected
    assert saved(texts, sample_bytes=10**6)[1] != expected[1]


def test_the_sample_is_the_lowest_checksums_and_stays_small():
    rng = random.Random(0)
    texts = [f"text {rng.randrange(5000)}" for _ in range(20_000)]
    sample = Sample(100 * LEAST_BYTES)
    most_held = max(len(sample._counts) for _ in sample.watch(texts))
    lowest = sorted(Counter(texts).items(), key=lambda item: crc32(item[0].encode()))[:100]
    assert list(sample.take().items()) == lowest
    assert most_held < 800


@pytest.mark.parametrize("word", ["가{}", " word{}"])
def test_a_long_text_is_sampled_in_passages(word):
    text = "".join(map(word.format, range(20_000)))
    sample = Sample(10**9)
    sample.add(text)
    passages = sorted(sample.take(), key=text.index)
    assert "".join(passages) == text
    assert max(len(passage.encode()) for passage in passages) <= PASSAGE_BYTES
    assert all(passage.startswith(" ") == word.startswith(" ") for passage in passages)


@pytest.mark.parametrize(
    "options", [{}, {"split_digits": True, "whole_tokens": ["<tab>"], "normalize": "nfc"}]
)
def test_other_libraries_give_the_same_ids(options, texts, tmp_path):
    import tokenizers

    tok = tokkit.train("superbpe", support.corpus(), vocab_size=1500, transition=0.5, **options)
    assert any(len(tok.decode([token]).split()) > 1 for token in range(1500))
    texts = [*texts, "a<tab>b 12345"]
    expected = tok.encode_batch(texts)
    tok.save(tmp_path, format="huggingface")
    stock = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    assert [list(stock.encode(text).ids) for text in texts] == expected
    if not IS_1:
        from transformers import AutoTokenizer

        assert AutoTokenizer.from_pretrained(tmp_path)(texts)["input_ids"] == expected


def test_it_passes_the_checks():
    report = tokkit.check(support.trained("superbpe"))
    assert report.ok, report


@pytest.mark.parametrize(
    "options", [{"transition": 1.5}, {"transition": -1}, {"max_words": 0}, {"sample_bytes": 0}]
)
def test_bad_options(options):
    with pytest.raises(tokkit.ConfigError, match=next(iter(options))):
        tokkit.train("superbpe", ["a b"], **options)


@pytest.mark.parametrize("texts", [[], [""], {"a": 0}, ["a", b"b"], ["a", "\ud800"], {"a": -1}])
def test_bad_texts(texts):
    with pytest.raises(tokkit.InputError):
        tokkit.train("superbpe", texts, merges=0)


def test_word_counts_are_refused():
    with pytest.raises(tokkit.UnsupportedError, match="Give it the texts"):
        tokkit.train("superbpe", WordCounts.from_texts("bbpe", ["a b"]))
