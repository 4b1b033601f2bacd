import random

import pytest

import support
import tokkit
from support import serving
from tokkit import ConfigError, InputError
from tokkit.model_inputs import clipping


@pytest.fixture
def on_whole_texts(monkeypatch):
    def call(function, *arguments, **options):
        with monkeypatch.context() as patch:
            patch.setattr(clipping, "_clip", lambda cuts, text, size, side: text)
            return function(*arguments, **options)

    return call


@pytest.mark.parametrize("shape", serving.SHAPES)
def test_truncate_fits_and_equals_that_of_the_whole_text(shape, on_whole_texts):
    rng = random.Random(shape)
    for tok in serving.on_every_backend(shape):
        for _ in range(30 if tok.backend == "native" else 3):
            text, limit = serving.mixed_text(rng, 8), rng.choice([3, 9, 40])
            side, options = (
                rng.choice(["left", "right"]),
                {"add_special_tokens": rng.random() < 0.5},
            )
            kept = tok.truncate(text, limit, side=side, **options)
            assert kept == on_whole_texts(tok.truncate, text, limit, side=side, **options)
            assert text.startswith(kept) if side == "right" else text.endswith(kept)
            assert limit - 12 < tok.count(kept, **options) <= limit


def test_worked_examples():
    tok = support.trained("bbpe")
    assert tok.truncate("at the end of the", 2) == "at the"
    assert tok.truncate("at the end of the", 2, side="left") == " of the"
    assert tok.truncate("at the ", 3) == "at the "
    assert tok.truncate("", 1) == tok.truncate("𓀀", 3) == tok.truncate("𓀀", 3, side="left") == ""
    assert tok.truncate("a" + "🇰🇷" * 99, 12, side="left") == "🇰🇷"
    assert support.trained("wordpiece").truncate("a a a", 4, add_special_tokens=True) == "a a"


def test_a_run_of_unknown_characters_is_cut_inside():
    tok = support.trained("unigram")  # a dummy prefix, then four byte tokens for each
    assert tok.truncate("𓀀" * 50, 14) == tok.truncate("𓀀" * 50, 14, side="left") == "𓀀" * 3


def outcome(tok, texts, **options):
    try:
        return {key: value.tolist() for key, value in tok.encode_padded(texts, **options).items()}
    except InputError as error:
        return str(error)


@pytest.mark.parametrize("shape", serving.SHAPES)
def test_padded_batches_equal_those_of_whole_texts(shape, on_whole_texts):
    rng = random.Random(shape)
    for tok in serving.on_every_backend(shape):
        for _ in range(40 if tok.backend == "native" else 2):
            texts, pairs = (
                [serving.mixed_text(rng, rng.choice([0, 4, 9])) for _ in range(3)] for _ in "ab"
            )
            options = {
                "max_length": rng.randint(4, 24),
                "truncation_side": rng.choice(["left", "right"]),
                "pad_token": "a",
                "allowed_special": rng.choice(["all", ()]),
            }
            if rng.random() < 0.6:
                strategy = rng.choice([*["longest_first"] * 4, "only_first", "only_second"])
                options |= {"pairs": rng.choice([pairs, texts]), "truncation": strategy}
            assert outcome(tok, texts, **options) == on_whole_texts(outcome, tok, texts, **options)


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("shape", serving.SHAPES[:-1])
def test_little_of_a_long_text_is_encoded(shape, side, monkeypatch):
    tok, seen = tokkit.Tokenizer(serving.shaped(shape).spec, backend="reference"), []
    encoder = tok.runner.encoder_for(frozenset())
    segment = encoder.segment
    monkeypatch.setattr(
        encoder, "segment", lambda text, add: seen.append(text) or segment(text, add)
    )
    text = "The ferry left the harbour at six. " * 3000
    tok.truncate(text, 16, side=side)
    tok.encode_padded([text], max_length=16, truncation_side=side, pad_token="a")
    for length in 16, 17:
        tok.encode_padded(["Why?"], pairs=[text], max_length=length, pad_token="a")
    assert 0 < sum(map(len, seen)) < 2000


def test_mistakes():
    tok, long = support.trained("wordpiece"), "a b " * 500
    with pytest.raises(ConfigError, match="side must be one of"):
        tok.truncate("a", 3, side="end")
    with pytest.raises(ConfigError, match="max_tokens"):
        tok.truncate("a", 0)
    with pytest.raises(InputError, match="must be a str, not bytes"):
        tok.truncate(b"a", 3)
    with pytest.raises(InputError, match="position 2000"):
        tok.truncate(long + "\ud800", 3, side="left")
    with pytest.raises(InputError, match=r"Text 1 .* position 2000"):
        tok.encode_padded(["a", long + "\ud800"], max_length=5, truncation_side="left")
    with pytest.raises(InputError, match="2 texts but 1 pairs"):
        tok.encode_padded([long, long], pairs=[long], max_length=8)
