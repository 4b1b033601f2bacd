"""The textbook examples of Unigram."""

from math import exp, log

import pytest

import tokkit
from tokkit.plugin import Unigram
from tokkit.training.unigram import lattice

BACKENDS = ["native", "reference"]
LOWER = {"low": 0.20, "er": 0.10, "lo": 0.05, "wer": 0.08, "lower": 0.01}
WORDS = {"hug": 10, "pug": 5, "pun": 12, "bun": 4, "hugs": 5}
COUNTS = {"h": 15, "u": 36, "g": 20, "hu": 15, "ug": 20, "p": 17, "pu": 17, "n": 16, "un": 16}
COUNTS |= {"b": 4, "bu": 4, "s": 5, "hug": 15, "gs": 5, "ugs": 5}
HUGS = {piece: count / 210 for piece, count in COUNTS.items()}


def best(probabilities, word, backend, without=None):
    """The pieces of `word` and their probability."""
    kept = {piece: log(p) for piece, p in probabilities.items() if piece != without}
    model = Unigram(tuple(kept), tuple(kept.values()))
    tokens = tokkit.Tokenizer(tokkit.Spec(model), backend=backend).segment(word)
    return [token.piece for token in tokens], exp(sum(model.scores[token.id] for token in tokens))


def loss(backend, without=None):
    return -sum(n * log(best(HUGS, word, backend, without)[1]) for word, n in WORDS.items())


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_segmentations_of_lower_in_order(backend):
    assert best(LOWER, "lower", backend) == (["low", "er"], pytest.approx(0.020))
    assert best(LOWER, "lower", backend, "low") == (["lower"], pytest.approx(0.010))
    rest = {piece: p for piece, p in LOWER.items() if piece != "lower"}
    assert best(rest, "lower", backend, "low") == (["lo", "wer"], pytest.approx(0.004))


def test_em_shares_lower_out_over_a_total_of_0_034():
    costs = dict.fromkeys("lower", 8000) | {p: round(-128 * log(x)) for p, x in LOWER.items()}
    uses = dict(lattice.expected_uses(lattice.build("lower", costs, 5), costs, 34_000))
    expected = {"low": 20_000, "er": 20_000, "lower": 10_000, "lo": 4_000, "wer": 4_000}
    assert {piece: n for piece, n in uses.items() if n} == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_best_probabilities_of_the_hug_words(backend):
    assert sum(COUNTS.values()) == 210
    found = {word: round(best(HUGS, word, backend)[1], 6) for word in WORDS}
    assert found == {
        "hug": 0.071429,
        "pug": 0.00771,
        "pun": 0.006168,
        "bun": 0.001451,
        "hugs": 0.001701,
    }
    assert best(HUGS, "pug", backend)[0] == ["p", "ug"]  # a tie keeps the longer last piece


@pytest.mark.parametrize("backend", BACKENDS)
def test_dropping_pu_leaves_the_loss_unchanged(backend):
    assert round(loss(backend), 2) == 169.80
    assert loss(backend, "pu") == pytest.approx(loss(backend))
    assert loss(backend, "hug") > 190


@pytest.mark.parametrize("backend", BACKENDS)
def test_training_drops_a_share_of_the_pieces_each_round(backend):
    events = []
    tok = tokkit.train(
        "unigram",
        WORDS,
        vocab_size=12,
        backend=backend,
        byte_fallback=False,
        loss="likelihood",
        progress=events.append,
    )
    rounds = [event.step.split() for event in events if event.step]
    sizes = [int(words[2]) for words in rounds]
    assert sizes == sorted(set(sizes), reverse=True)
    assert len(sizes) > 2
    assert sizes[-1] == 11  # all but <unk>
    assert [token.piece for token in tok.segment("hug")] == ["▁hug"]

    scores = tok.spec.model.scores
    final = -sum(n * scores[i] for word, n in WORDS.items() for i in tok.encode(word))
    tokens = sum(n * len(tok.encode(word)) for word, n in WORDS.items())
    assert rounds[-1][4:] == ["loss", f"{final:.2f}", "tokens", str(tokens)]
