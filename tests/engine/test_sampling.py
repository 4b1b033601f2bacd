"""`sample` and `nbest`, against exact probabilities and the peers."""

import math
import random
from collections import Counter
from functools import cache
from itertools import pairwise

import pytest

import support
import tokkit
from support.sentencepiece_models import open_model, random_model, random_text, save_model
from tokkit import ConfigError, InputError, Spec, Tokenizer, UnsupportedError
from tokkit.plugin import MergeBpe, Prepend, RankBpe, ScoredBpe, Unigram, Whitespace

DRAWS = 8000
LOWER = {"low": 0.20, "er": 0.10, "lo": 0.05, "wer": 0.08, "lower": 0.01}
MERGES = (("a", "b"), ("b", "c"), ("ab", "c"), ("a", "a"), ("aa", "bc"), ("a", "bc"))
PIECES = ("<unk>", "a", "b", "c", "ab", "bc", "abc", "aa", "aabc", "▁")


def unigram(probabilities, **stages):
    scores = map(math.log, probabilities.values())
    return Tokenizer(Spec(Unigram(("<unk>", *probabilities), (-99.0, *scores), "<unk>"), **stages))


def spelled(tok, ids):
    return tuple(tok.spec.pieces[id] for id in ids)


def drawn(tok, text, **options):
    return Counter(spelled(tok, tok.sample(text, seed=seed, **options)) for seed in range(DRAWS))


def assert_follows(counts, probabilities):
    """Each outcome is within five standard deviations of its expected count."""
    assert counts.keys() <= probabilities.keys()
    for outcome, p in probabilities.items():
        assert abs(counts[outcome] - DRAWS * p) <= 5 * math.sqrt(DRAWS * p * (1 - p)) + 1, outcome


@pytest.mark.parametrize("alpha", [0, 0.5, 1])
def test_alpha_follows_the_worked_example(alpha):
    weights = {("low", "er"): 0.020, ("lower",): 0.010, ("lo", "wer"): 0.004}
    tok = unigram(LOWER | dict.fromkeys("lower", 1e-30))
    exact = dict(segmentations(tok, "lower"))
    assert {key: math.exp(exact[key]) for key in weights} == pytest.approx(weights)
    whole = sum(math.exp(alpha * score) for score in exact.values())
    probabilities = {key: math.exp(alpha * score) / whole for key, score in exact.items()}
    assert_follows(drawn(tok, "lower", alpha=alpha), probabilities)


def segmentations(tok, text):
    if not text:
        yield (), 0.0
    for end in range(1, len(text) + 1):
        if (id := tok.vocab.get(text[:end])) is not None:
            for rest, score in segmentations(tok, text[end:]):
                yield (text[:end], *rest), score + tok.spec.model.scores[id]


@cache
def dropout_outcomes(symbols, p):
    """The paper's process: drop each possible merge, apply the best one left, and repeat."""
    found = sorted(
        (MERGES.index(pair), at) for at, pair in enumerate(pairwise(symbols)) if pair in MERGES
    )
    outcomes = Counter({symbols: p ** len(found)})
    for dropped, (_, at) in enumerate(found):
        merged = (*symbols[:at], symbols[at] + symbols[at + 1], *symbols[at + 2 :])
        for outcome, share in dropout_outcomes(merged, p).items():
            outcomes[outcome] += p**dropped * (1 - p) * share
    return outcomes


@pytest.mark.parametrize("dropout", [0.1, 0.5, 1])
def test_dropout_follows_the_paper(dropout):
    tok = Tokenizer(Spec(MergeBpe(PIECES, MERGES)))
    assert_follows(
        drawn(tok, "aabcab", dropout=dropout), dropout_outcomes(tuple("aabcab"), dropout)
    )


def test_dropout_works_word_by_word_where_the_model_sees_whole_texts():
    tok = Tokenizer(Spec(MergeBpe(PIECES, MERGES), normalizers=(Prepend("▁"),)))
    word = dropout_outcomes(("a", "b"), 0.5)
    both = {("▁", *a, "▁", *b): p * q for a, p in word.items() for b, q in word.items()}
    assert_follows(drawn(tok, "ab▁ab", dropout=0.5), both)


def assert_alike(ours, theirs):
    for outcome in ours + theirs:
        assert abs(ours[outcome] - theirs[outcome]) <= 6 * math.sqrt((ours + theirs)[outcome])


def test_dropout_matches_tokenizers():
    import tokenizers

    if not hasattr(tokenizers, "trainers"):
        pytest.skip("needs tokenizers 0.23")
    tok = Tokenizer(Spec(MergeBpe(PIECES, MERGES[:1] + MERGES[2:3])))
    peer = tokenizers.models.BPE(dict(tok.vocab), list(tok.spec.model.merges), dropout=0.4)
    theirs = Counter(tuple(token.value for token in peer.tokenize("abcab")) for _ in range(DRAWS))
    assert_alike(drawn(tok, "abcab", dropout=0.4), theirs)


@pytest.mark.parametrize(("model_type", "option"), [("bpe", "dropout"), ("unigram", "alpha")])
def test_a_model_file_samples_as_sentencepiece(model_type, option, tmp_path):
    model = random_model(1, model_type, plain=True)
    peer, tok = open_model(model), tokkit.load(save_model(model, tmp_path))
    text = "aab aa𓀀"
    rows = peer.encode([text] * DRAWS, enable_sampling=True, alpha=0.3, nbest_size=-1)
    theirs = Counter(spelled(tok, row) for row in rows)
    assert len(theirs) > 3
    assert_alike(drawn(tok, text, **{option: 0.3}), theirs)


def tokenizers_to_sample(tmp_path):
    yield support.trained("bpe", special_tokens=("<s>",)), "dropout"
    yield support.trained("bpe", end_of_word="</w>"), "dropout"
    yield support.trained("unigram", special_tokens=("<s>",)), "alpha"
    yield (bbpe := support.trained("bbpe")), "dropout"
    ranks = Spec(RankBpe(bbpe.spec.model.vocab), splitters=bbpe.spec.splitters)
    yield Tokenizer(ranks), "dropout"
    for seed in range(4):
        yield tokkit.load(save_model(random_model(seed, "bpe", plain=True), tmp_path)), "dropout"
        yield tokkit.load(save_model(random_model(seed, "unigram"), tmp_path)), "alpha"


def test_a_seed_gives_the_same_ids_in_python_and_in_the_kernel(tmp_path):
    texts = [*support.corpus()[::20], *(random_text(random.Random(seed)) for seed in range(40))]
    changed = 0
    for tok, option in tokenizers_to_sample(tmp_path):
        reference = tok.with_backend("reference")
        for seed, text in enumerate(texts):
            options = {"seed": seed, option: 0.2, "allowed_special": "all" if seed % 2 else ()}
            ids = tok.sample(text, **options)
            assert ids == reference.sample(text, **options), text
            changed += ids != tok.encode(text, allowed_special=options["allowed_special"])
            if option == "dropout":
                assert tok.sample(text, dropout=1e-300) == tok.encode(text)
    assert changed > 50  # so the two have not merely agreed on the best segmentation


@pytest.mark.parametrize(("algorithm", "option"), [("bbpe", "dropout"), ("unigram", "alpha")])
def test_samples_decode_to_the_text(algorithm, option):
    tok = support.trained(algorithm)
    for text in support.hard_texts():
        assert tok.decode(tok.sample(text, seed=1, **{option: 0.3})) == tok.decode(tok.encode(text))
    text = " ".join(support.corpus()[:9])
    assert tok.sample(text, **{option: 0.3}) != tok.sample(text, **{option: 0.3})


def test_a_seed_keeps_its_meaning():
    tok = Tokenizer(Spec(ScoredBpe(PIECES, [-float(i) for i in range(10)], "<unk>")))
    for each in (tok, tok.with_backend("reference"), tok.with_backend("sentencepiece")):
        rows = [each.sample("abcabcabc", seed=seed, dropout=0.5) for seed in (0, 1)]
        assert rows == [[6, 1, 2, 3, 1, 5], [4, 3, 1, 2, 3, 6]]


def test_nbest_gives_the_worked_example():
    tok = unigram(LOWER)
    best = [spelled(tok, ids) for ids in tok.nbest("lower", 3)]
    assert best == [("low", "er"), ("lower",), ("lo", "wer")]
    assert tok.nbest("", 5) == [[]]


def test_nbest_lists_every_segmentation_of_all_words_in_order():
    rng = random.Random(0)
    tok = unigram({piece: rng.random() for piece in PIECES[1:]}, splitters=(Whitespace(),))
    both = [
        (p + q, a + b) for a, p in segmentations(tok, "aabca") for b, q in segmentations(tok, "abc")
    ]
    expected = [pieces for _, pieces in sorted(both, reverse=True)]
    scores = {pieces: score for score, pieces in both}
    for n in (1, 2, 7, 1000):
        found = [spelled(tok, ids) for ids in tok.nbest("aabca abc", n)]
        assert len(set(found)) == len(found)
        assert [scores[row] for row in found] == pytest.approx(
            [scores[row] for row in expected[:n]]
        )


def test_nbest_matches_sentencepiece(tmp_path):
    tok = support.trained("unigram")
    tok.save(tmp_path / "t.model")
    import sentencepiece

    peer = sentencepiece.SentencePieceProcessor(str(tmp_path / "t.model"))

    def totals(rows):
        return [sum(tok.spec.model.scores[id] for id in row) for row in rows]

    for text in filter(None, support.corpus()[::15]):
        rows = tok.nbest(text, 20)
        assert rows[0] == tok.encode(text)
        assert totals(rows) == totals(peer.nbest_encode(text, nbest_size=20))


@pytest.mark.parametrize(
    ("algorithm", "call", "error", "message"),
    [
        ("bpe", lambda tok: tok.sample("a"), ConfigError, "dropout=0.1"),
        ("bpe", lambda tok: tok.sample("a", alpha=0.1), ConfigError, "dropout alone"),
        ("bpe", lambda tok: tok.sample("a", dropout=1.5), ConfigError, "from 0 to 1"),
        ("bpe", lambda tok: tok.sample("a", dropout=0.1, seed="x"), ConfigError, "seed"),
        ("bpe", lambda tok: tok.sample("\ud800", dropout=0.1), InputError, "surrogate"),
        ("bpe", lambda tok: tok.nbest("a", 2), UnsupportedError, "Only Unigram"),
        ("unigram", lambda tok: tok.sample("a", alpha=math.nan), ConfigError, "alpha must"),
        ("unigram", lambda tok: tok.nbest("a", 0), ConfigError, "n must"),
        ("word", lambda tok: tok.sample("a", alpha=1), UnsupportedError, "one segmentation"),
    ],
)
def test_mistakes(algorithm, call, error, message):
    with pytest.raises(error, match=message):
        call(support.trained(algorithm))
