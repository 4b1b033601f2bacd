import random
from itertools import accumulate

import pytest

import support
from support import serving
from tokkit import ConfigError, InputError

ALGORITHMS = ["bpe", "bbpe", "wordpiece", "unigram", "word", "char"]
TEXT = "\n".join([*support.corpus()[::8], *(text[:150] for text in support.hard_texts())])


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("limit", [7, 64])
def test_chunks_fit_and_add_up_to_the_text(algorithm, limit):
    tok = support.trained(algorithm)
    chunks = tok.chunks(TEXT, limit, boundary="token", add_special_tokens=True)
    counts = [tok.count(chunk, add_special_tokens=True) for chunk in chunks]
    assert "".join(chunks) == TEXT
    assert max(counts) == limit
    assert sum(counts) > 0.75 * limit * len(chunks)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_overlapping_chunks_leave_nothing_out(algorithm):
    tok, text = support.trained(algorithm), " ".join(f"the {number}" for number in range(100, 400))
    done, overlaps = 0, []
    for chunk in tok.chunks(text, 24, boundary="token", overlap=6):
        start = text.index(chunk)
        assert start <= done < start + len(chunk)
        assert tok.count(chunk) <= 24
        overlaps.append(tok.count(text[start:done]))
        done = start + len(chunk)
    assert done == len(text)
    assert 4 <= min(overlaps[1:]) <= max(overlaps) <= 6


def test_a_cluster_is_cut_only_when_it_cannot_fit():
    tok, flag, family = support.trained("bbpe"), "🇰🇷", "👩\u200d👩\u200d👧"
    assert tok.chunks(flag * 40, 12) == [flag] * 40
    assert tok.chunks("a\r\nb", 2) == ["a", "\r\n", "b"]
    assert tok.chunks(family, 4) == list(family)


def test_short_texts():
    tok = support.trained("wordpiece")
    assert tok.chunks("", 5) == []
    assert tok.chunks(" " * 100, 1) == [" " * 100]
    assert tok.count("a a", add_special_tokens=True) == 4


def test_mistakes():
    tok = support.trained("bbpe")
    with pytest.raises(InputError, match="'𓀀' at position 1 takes 4 tokens"):
        tok.chunks("a𓀀", 3)
    with pytest.raises(ConfigError, match="overlap must be from 0 to 2"):
        tok.chunks("a", 3, overlap=3)
    with pytest.raises(ConfigError, match="max_tokens"):
        tok.chunks("a", 0)
    with pytest.raises(ConfigError, match="no room"):
        support.trained("wordpiece").chunks("a", 2, add_special_tokens=True)
    with pytest.raises(ConfigError, match="boundary must be one of"):
        tok.chunks("a", 3, boundary="line")


@pytest.mark.parametrize("shape", serving.SHAPES)
def test_no_word_that_fits_is_cut(shape):
    rng = random.Random(shape)
    words = [word for word in " ".join(support.corpus()).split() if word.isascii()]
    for tok in serving.on_every_backend(shape):
        for _ in range(30 if tok.backend == "native" else 2):
            limit, boundary = rng.choice([3, 6, 20]), rng.choice(["word", "sentence", "paragraph"])
            text = "".join(w + rng.choice([" ", " ", "\n\n"]) for w in rng.choices(words, k=30))
            chunks = tok.chunks(text, limit, boundary=boundary)
            assert "".join(chunks) == text
            assert max(map(tok.count, chunks)) <= limit
            for at in accumulate(map(len, chunks[:-1])):
                if not text[at - 1].isspace() and not text[at].isspace():
                    assert tok.count(text[:at].split()[-1] + text[at:].split()[0]) > limit


@pytest.mark.parametrize("boundary", ["word", "sentence", "paragraph"])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_awkward_text_fits_at_every_boundary(algorithm, boundary):
    tok = support.trained(algorithm)
    chunks = tok.chunks(TEXT, 40, boundary=boundary)
    assert "".join(chunks) == TEXT
    assert max(map(tok.count, chunks + tok.chunks(TEXT, 40, boundary=boundary, overlap=9))) <= 40


def test_worked_boundaries():
    tok = support.trained("char")  # one token for each character
    text = 'Go on. He ate, e.g. figs.\r\n\r\n"Why?" We left.'
    assert tok.chunks(text, 38, boundary="paragraph") == [text[:29], '"Why?" We left.']
    assert tok.chunks(text, 38, boundary="sentence") == [text[:36], "We left."]
    assert tok.chunks(text, 23, boundary="paragraph") == ["Go on. ", text[7:29], text[29:]]
    assert tok.chunks("one three eleven", 8) == ["one ", "three ", "eleven"]
    assert tok.chunks("one three eleven", 8, boundary="token") == ["one thre", "e eleven"]
    assert tok.chunks("one 10\xa0km", 7) == ["one ", "10\xa0km"]
    assert tok.chunks("a 你好世界", 4) == ["a 你好", "世界"]
    assert tok.chunks("你好。世界很大。", 6, boundary="sentence") == ["你好。", "世界很大。"]


def test_an_overlap_is_whole_words_and_gives_way_to_one_that_fits():
    tok = support.trained("char")
    assert tok.chunks("one two six ten", 8, overlap=5) == ["one two ", " two six", " six ten"]
    assert tok.chunks("one two thirteen", 8, overlap=5) == ["one two ", "thirteen"]
    sentences = tok.chunks("We go. Hi. So it is.", 14, boundary="sentence", overlap=8)
    assert sentences == ["We go. Hi. ", "Hi. So it is."]
