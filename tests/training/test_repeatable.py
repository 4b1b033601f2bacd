"""One corpus gives one file, however it arrives and on however many threads."""

import os
import random
import subprocess
import sys
from collections import Counter

import pytest

import support
import tokkit
from tokkit.plugin import WordCounts

SIZES = {"bpe": 1200, "bbpe": 1200, "wordpiece": 1000, "word": 500, "char": 200}


@pytest.fixture
def saved(tmp_path):
    def save(algorithm, texts, **options):
        tok = tokkit.train(algorithm, texts, vocab_size=SIZES[algorithm], **options)
        tok.save(tmp_path / "t.tokkit")
        return (tmp_path / "t.tokkit").read_bytes()

    return save


@pytest.mark.parametrize("algorithm", SIZES)
def test_any_form_order_or_thread_count(algorithm, saved, tmp_path):
    texts = support.corpus() + support.corpus()[:40]
    expected = saved(algorithm, texts, threads=1)
    assert saved(algorithm, iter(texts), threads=7) == expected
    assert saved(algorithm, random.Random(0).sample(texts, len(texts))) == expected
    assert saved(algorithm, Counter(texts)) == expected
    assert saved(algorithm, texts, backend="reference", progress=lambda event: None) == expected
    parts = [WordCounts.from_texts(algorithm, part) for part in (texts[:50], texts[50:])]
    sum(parts).save(tmp_path / "words.counts")
    assert saved(algorithm, WordCounts.load(tmp_path / "words.counts")) == expected


def test_first_seen_keeps_its_order_through_threads_and_counts(saved, tmp_path):
    texts = support.corpus()
    expected = saved("bpe", texts, tie_break="first_seen", threads=1)
    assert saved("bpe", texts, tie_break="first_seen", threads=5) == expected
    WordCounts.from_texts("bpe", texts, threads=3).save(tmp_path / "words.counts")
    assert (
        saved("bpe", WordCounts.load(tmp_path / "words.counts"), tie_break="first_seen") == expected
    )
    assert saved("bpe", texts[::-1], tie_break="first_seen") != expected


@pytest.mark.skipif(not tokkit.has_kernel(), reason="needs the kernel")
def test_words_keep_their_order_over_many_batches():
    rng = random.Random(0)
    words = [f"{'w' * rng.randrange(24)}{rng.randrange(9999)}" for _ in range(200_000)]
    texts = [" ".join(words[at : at + 20]) for at in range(0, len(words), 20)]
    for threads in (1, 3):
        counted = WordCounts.from_texts("word", texts, threads=threads)
        assert list(counted.items()) == list(Counter(words).items())
        assert (counted.texts, counted.bytes) == (len(texts), sum(map(len, texts)))


def test_any_hash_seed():
    script = f"""
import tokkit
for algorithm, size in {SIZES}.items():
    texts = tokkit.read_texts([{str(support.FIXTURES / "corpus.txt")!r}])
    print(tokkit.train(algorithm, texts, vocab_size=size).spec.to_json())
"""
    outputs = {
        subprocess.check_output(
            [sys.executable, "-X", "utf8", "-c", script], env={**os.environ, "PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(outputs) == 1
