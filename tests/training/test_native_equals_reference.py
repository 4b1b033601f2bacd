"""The kernel's trainers give the reference's result, ties included."""

import random

import pytest

import support
import tokkit

pytestmark = pytest.mark.skipif(not tokkit.has_kernel(), reason="needs the kernel")

TIE_BREAKS = ["lowest_id", "first_seen", "sentencepiece", "subword_nmt"]
# Few letters, so that ties, runs and overlaps are common.
ALPHABETS = [
    "ab ",
    "aaab  ",
    "abc1. \n",
    "aб\u0301가あ漢1２ ",
    ["a", "b", " ", "</w>", "<", "/w", ">", "<s>", "<unk>", "<0x41>", "#", "##", "▁"],
    "aAéÉ\U0001f600\0\t\r ǆ",
]


def random_texts(rng):
    letters = rng.choice(ALPHABETS)
    texts = ["".join(rng.choices(letters, k=rng.randrange(40))) for _ in range(rng.randint(1, 12))]
    if rng.random() < 0.3:
        return {text: rng.choice([0, 1, 2, 3, 1 << 40]) for text in texts}
    return texts


def random_options(rng, algorithm):
    choices = {
        "normalize": ["nfc", "nfkd"],
        "lowercase": [True],
        "min_frequency": [0, 2, 3],
        "max_piece_length": [1, 2, 3, 5],
        "special_tokens": [["<s>"], ["ab", "aa"], ["б", "##b"]],
        "whole_tokens": [["ba"], ["a", "  "], ["<s>", "Aa"]],
        "allowed_special": ["all"],
    }
    options = {}
    if algorithm in ("bpe", "bbpe", "superbpe"):
        options |= {"tie_break": rng.choice(TIE_BREAKS), "merges": rng.choice([1, 5, 20, 500])}
    if algorithm in ("bbpe", "superbpe"):
        choices |= {"split": ["gpt2", "cl100k"], "split_digits": [True]}
    if algorithm == "superbpe":
        options |= {"transition": rng.choice([0, 0.3, 0.6]), "max_words": rng.choice([1, 2, None])}
        choices["sample_bytes"] = [1, 200]
    if algorithm == "bpe":
        choices |= {"character_coverage": [0.8, 1.0], "split_digits": [True]}
        if rng.random() < 0.4:
            options |= {"end_of_word": "</w>", "fuse_end_of_word": rng.random() < 0.5}
        else:
            choices |= {"split": ["whitespace"], "byte_fallback": [False]}
    if algorithm == "wordpiece":
        options |= {"score": rng.choice(["frequency", "likelihood"])}
        options |= {"vocab_size": rng.choice([15, 25, 40, 500])}
    return options | {name: rng.choice(v) for name, v in choices.items() if rng.random() < 0.25}


def outcome(algorithm, texts, **options):
    """The spec or the error, with each step and the summary."""
    events = []
    try:
        result = tokkit.train(algorithm, texts, progress=events.append, **options).spec
    except tokkit.TokkitError as error:
        result = repr(error)
    return result, [event.step or event.summary for event in events if event.step or event.summary]


@pytest.mark.parametrize(
    ("algorithm", "cases"),
    [
        ("bpe", 400),
        ("bbpe", 120),
        ("superbpe", 200),
        ("wordpiece", 250),
        ("word", 40),
        ("char", 40),
    ],
)
def test_random_corpora(algorithm, cases):
    trained = 0
    for seed in range(cases):
        rng = random.Random(seed)
        texts, options = random_texts(rng), random_options(rng, algorithm)
        native = outcome(algorithm, texts, threads=rng.randint(1, 4), **options)
        assert native == outcome(algorithm, texts, backend="reference", **options), (seed, options)
        trained += isinstance(native[0], tokkit.Spec)
    assert trained > cases / 4


@pytest.mark.parametrize(
    ("algorithm", "options"),
    [
        *(("bpe", {"tie_break": tie_break}) for tie_break in TIE_BREAKS),
        ("bbpe", {}),
        ("superbpe", {"transition": 0.8, "sample_bytes": 4000}),
        ("bbpe", {"split_pattern": r"\w+ ?\w+|\s"}),
        ("wordpiece", {}),
        ("wordpiece", {"score": "likelihood"}),
    ],
)
def test_bundled_text(algorithm, options):
    texts = [*support.corpus()[::2], "a" * 300, "ab" * 70]
    native = outcome(algorithm, texts, vocab_size=1000, **options)
    assert isinstance(native[0], tokkit.Spec)
    assert native == outcome(algorithm, texts, vocab_size=1000, backend="reference", **options)


@pytest.mark.parametrize(
    ("algorithm", "options"),
    [("bbpe", {"split_pattern": ".+"}), ("superbpe", {"transition": 0.5, "max_words": None})],
)
def test_phrases_whose_size_promises_commoner_pairs_than_they_have(algorithm, options):
    # The runs are spent in 14 merges, and the kernel has forgotten the pairs of the rest.
    texts = ["a" * 16384, "b c d e f g h i j k l m n o p q r s t u v w x y z", "xy xy"]
    native = outcome(algorithm, texts, merges=40, **options)
    assert len(native[0].model.merges) == 40
    assert native == outcome(algorithm, texts, merges=40, backend="reference", **options)
