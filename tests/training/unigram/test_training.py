"""What `tokkit.train("unigram", ...)` promises of its result."""

import re
from collections import Counter
from math import exp

import pytest

import support
import tokkit
from tokkit.plugin import BYTE_PIECES

BACKENDS = ["native", "reference"]
HUGS = {"hug": 10, "pug": 5, "pun": 12, "bun": 4, "hugs": 5}


def learned(tok):
    return [piece for piece in tok.vocab if piece not in {*tok.special_tokens, *BYTE_PIECES}]


def largest(texts, **options):
    """The tokenizer with every piece that the texts allow, as the error names its size."""
    with pytest.raises(tokkit.ConfigError, match="cannot fill") as caught:
        tokkit.train("unigram", texts, vocab_size=100_000, **options)
    size = int(re.search(r"Use vocab_size=(\d+)", str(caught.value))[1])
    return tokkit.train("unigram", texts, vocab_size=size, **options)


def test_the_order_of_ids():
    tok = support.trained("unigram", special_tokens=("<s>", "</s>"))
    assert tok.spec.pieces[:259] == ("<unk>", "<s>", "</s>", *BYTE_PIECES)
    scores = tok.spec.model.scores[259:]
    assert list(scores) == sorted(scores, reverse=True)


@pytest.mark.parametrize("loss", ["tokens", "likelihood"])
def test_scores_are_log_probabilities_in_128ths(loss):
    scores = support.trained("unigram", loss=loss).spec.model.scores[257:]
    assert all((score * 128).is_integer() for score in scores)
    assert 0.99 < sum(map(exp, scores)) <= 1


def test_the_same_scores_on_every_machine():
    model = tokkit.train("unigram", HUGS, vocab_size=269).spec.model
    assert model.vocab[257:] == (
        "▁hug",
        "▁pun",
        "s",
        "▁pug",
        "▁bun",
        "b",
        "g",
        "h",
        "n",
        "p",
        "u",
        "▁",
    )
    assert [-128 * score for score in model.scores[257:]] == [
        149,
        170,
        255,
        255,
        276,
        697,
        697,
        697,
        697,
        697,
        697,
        697,
    ]


@pytest.mark.parametrize("size", [900, 1001, 1777, 3000])
def test_sizes_are_exact(size):
    assert support.trained("unigram", vocab_size=size).vocab_size == size


@pytest.mark.parametrize("backend", BACKENDS)
def test_both_bounds_on_the_size_can_be_used(backend):
    with pytest.raises(tokkit.ConfigError, match="Use vocab_size=261 or more"):
        tokkit.train("unigram", ["abc"], vocab_size=260, backend=backend)
    assert len(learned(tokkit.train("unigram", ["abc"], vocab_size=261, backend=backend))) == 4
    every = {"▁abc"[i:j] for j in range(5) for i in range(j)}
    assert set(learned(largest(["abc"], backend=backend))) == every


def test_text_comes_back():
    tok = support.trained("unigram")
    texts = [text for text in support.hard_texts() + support.corpus() if "\ufdd0" not in text]
    assert tok.decode_batch(tok.encode_batch(texts)) == texts


@pytest.mark.parametrize("backend", BACKENDS)
def test_no_piece_is_reserved_or_crosses_into_a_byte_piece(backend):
    texts = ["<unk> <s> <0x41> a<0x41>b <0 n\0l"] * 3
    tok = largest(texts, split="whitespace", special_tokens=["<s>", "b"], backend=backend)
    assert len(tok.vocab) == tok.vocab_size
    assert {"0x41>", "▁a<", "<unk", "▁<s>"} <= set(learned(tok))
    assert not [piece for piece in learned(tok) if re.search("<0|\0|b|.▁", piece)]


@pytest.mark.parametrize(
    ("options", "has", "lacks"),
    [
        ({}, ["▁ab", "12.", "가"], ["b1", ".가"]),
        ({"split": "whitespace"}, ["▁ab12.가"], []),
        ({"split_digits": True}, ["▁ab"], ["12", "2."]),
        ({"max_piece_length": 2}, ["ab"], ["▁ab"]),
        ({"min_frequency": 3}, ["▁a"], ["ab"]),
        ({"character_coverage": 0.3}, ["▁a"], ["b"]),
    ],
)
def test_options_decide_what_may_be_a_piece(options, has, lacks):
    pieces = learned(largest({"ab12.가": 2, "a": 1}, **options))
    assert set(has) <= set(pieces)
    assert not set(lacks) & set(pieces)


def test_line_breaks_can_be_learned():
    texts = [f"{word}\n\n{word}" for word in ("one", "two", "three", "four", "five")]
    assert "\n\n" in tokkit.train("unigram", texts, vocab_size=280).vocab


def test_a_long_run_of_one_letter():
    tok = tokkit.train("unigram", ["a" * 160_000], vocab_size=262)
    assert len(tok.encode("a" * 1600)) <= 101


def test_counts_of_any_size_give_the_same_pieces():
    huge = {word: count << 48 for word, count in HUGS.items()}
    tokenizers = [
        tokkit.train("unigram", c, vocab_size=268, loss="likelihood") for c in (HUGS, huge)
    ]
    assert set(tokenizers[0].vocab) == set(tokenizers[1].vocab)


def test_a_mapping_equals_its_texts_in_any_order():
    texts = support.corpus()[:40] * 2
    one = tokkit.train("unigram", texts, vocab_size=600)
    assert tokkit.train("unigram", Counter(sorted(texts)), vocab_size=600).spec == one.spec


def test_the_default_loss_needs_fewer_tokens_than_likelihood():
    def tokens(loss):
        tok = support.trained("unigram", vocab_size=1000, loss=loss)
        return sum(map(len, tok.encode_batch(support.corpus())))

    assert tokens("tokens") < tokens("likelihood")


def test_the_summary_counts_the_tokens():
    events = []
    texts = support.corpus()[:30]
    tok = tokkit.train("unigram", texts, vocab_size=600, progress=events.append)
    assert events[-1].summary.tokens == sum(map(len, tok.encode_batch(texts)))
    last_round = [event for event in events if event.step][-1]
    assert last_round.done == last_round.total
