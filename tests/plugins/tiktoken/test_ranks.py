"""Ranks and merges, turned into each other, must agree on every word."""

import random
from itertools import product

import pytest

from tokkit import UnsupportedError
from tokkit.plugin import MergeBpe, RankBpe, Word, merges_from_ranks, ranks_from_merges

WORDS = [Word("".join(word)) for size in range(1, 8) for word in product("ab", repeat=size)]


def agree(first, second):
    return all(first.tokenize(word) == second.tokenize(word) for word in WORDS)


def random_merges(chooser):
    pieces, merges = ["a", "b"], []
    for _ in range(chooser.randint(1, 7)):
        merge = chooser.choice(pieces), chooser.choice(pieces)
        if len("".join(merge)) <= 4:
            merges.append(merge)
            pieces = [*dict.fromkeys([*pieces, "".join(merge)])]
    if chooser.random() < 0.3:
        chooser.shuffle(pieces)
    return MergeBpe(tuple(pieces), tuple(merges), ignore_merges=chooser.random() < 0.5)


def test_any_ranks_become_merges():
    chooser = random.Random(0)
    for _ in range(60):
        ranks = RankBpe(("a", "b", *(word.text for word in chooser.sample(WORDS[2:30], 10))))
        assert agree(ranks, merges_from_ranks(ranks)), ranks


def test_merges_become_ranks_only_if_they_agree():
    chooser = random.Random(1)
    accepted = 0
    for _ in range(150):
        merges = random_merges(chooser)
        try:
            ranks = ranks_from_merges(merges)
        except UnsupportedError:
            continue
        accepted += 1
        assert agree(merges, ranks), merges
    assert 50 < accepted < 140


def test_merges_that_ranks_would_outdo_are_refused():
    vocab = ("a", "b", "c", "d", "bc", "ab", "abc")
    merges = MergeBpe(vocab, (("b", "c"), ("a", "b"), ("ab", "c")))
    assert merges.tokenize(Word("abcd")) != RankBpe(vocab).tokenize(Word("abcd"))
    with pytest.raises(UnsupportedError, match="would join 'a' and 'bc'"):
        ranks_from_merges(merges)


def test_every_split_listed_as_in_llama_3_is_accepted():
    vocab = ("a", "b", "ab", "ba", "aba", "abab")
    splits = [(p[:at], p[at:]) for p in vocab for at in range(1, len(p))]
    merges = MergeBpe(vocab, tuple(s for s in splits if set(s) <= set(vocab)), ignore_merges=True)
    assert agree(merges, ranks_from_merges(merges))


def test_long_tokens():
    merges = merges_from_ranks(RankBpe(tuple("a" * 2**power for power in range(9))))
    assert merges.merges == tuple(("a" * 2**power,) * 2 for power in range(8))
