import pytest

import tokkit
from vocab_cases import ENGLISH, KINDS, english


@pytest.mark.parametrize("kind", KINDS)
def test_new_tokens_take_the_next_ids(kind):
    old = english(kind)
    new = old.with_tokens(["zqz"]).with_tokens(["<tool>"], special=True)
    assert new.spec.pieces == (*old.spec.pieces, "zqz", "<tool>")
    assert new.encode_batch(ENGLISH) == old.encode_batch(ENGLISH)
    assert new.encode("zqz") == [700]
    assert new.encode("<tool>") == old.encode("<tool>")
    assert new.encode("<tool>", allowed_special=["<tool>"]) == [701]
    assert old.vocab_size == 700


def test_a_token_comes_back_as_typed():
    new = english("bbpe").with_tokens(["café", "두 낱말"])
    assert new.decode(new.encode("a café, 두 낱말")) == "a café, 두 낱말"


def test_a_piece_keeps_its_id_and_adding_twice_changes_nothing():
    old = english("wordpiece")
    new = old.with_tokens(["the", "zqz"])
    assert (new.vocab_size, new.vocab["the"]) == (701, old.vocab["the"])
    assert new.with_tokens(["zqz"]).fingerprint == new.fingerprint
    assert new.with_tokens(["zqz"], special=True).special_tokens["zqz"] == 700


@pytest.mark.parametrize(
    ("kind", "tokens", "message"),
    [
        ("bpe", "abc", "list of strings"),
        ("bpe", [""], "not empty"),
        ("bpe", ["x", "x"], "twice"),
        ("bpe", ["<s>"], "is a special token"),
        ("bpe", ["<0x41>"], "spells other bytes"),
        ("bbpe", ["é"], "spells other bytes"),
    ],
)
def test_mistakes(kind, tokens, message):
    with pytest.raises(tokkit.ConfigError, match=message):
        english(kind).with_tokens(tokens)
