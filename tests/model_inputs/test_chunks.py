import pytest

import support
from tokkit import ConfigError, InputError

ALGORITHMS = ["bpe", "bbpe", "wordpiece", "unigram", "word", "char"]
TEXT = "\n".join([*support.corpus()[::8], *(text[:150] for text in support.hard_texts())])


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("limit", [7, 64])
def test_chunks_fit_and_add_up_to_the_text(algorithm, limit):
    tok = support.trained(algorithm)
    chunks = tok.chunks(TEXT, limit, add_special_tokens=True)
    counts = [tok.count(chunk, add_special_tokens=True) for chunk in chunks]
    assert "".join(chunks) == TEXT
    assert max(counts) == limit
    assert sum(counts) > 0.75 * limit * len(chunks)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_overlapping_chunks_leave_nothing_out(algorithm):
    tok, text = support.trained(algorithm), " ".join(f"the {number}" for number in range(100, 400))
    done, overlaps = 0, []
    for chunk in tok.chunks(text, 24, overlap=6):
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
