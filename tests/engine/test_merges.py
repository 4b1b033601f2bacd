"""The kernel takes and refuses the same merges as Python."""

import pytest

import tokkit
from tokkit.stages import bpe

VOCAB = ["a", "é", None, "aé", "", "#é", "aa", "a a", " a"]


def outcome(*arguments, **settings):
    try:
        return bpe.MergeBpe(*arguments, **settings).merges
    except tokkit.ConfigError as error:
        return str(error)


@pytest.mark.parametrize(
    "vocab", [VOCAB, VOCAB[:4], [*VOCAB, 7], [*VOCAB, "a"], [*VOCAB, "\ud800"]]
)
@pytest.mark.parametrize("prefix", ["", "#", 7])
def test_merges_are_checked_alike(vocab, prefix, monkeypatch):
    good = [[], ["a é", "a a"], [["a", "é"], ("a", " a")], ["a "], [("a", "#é")], ["é "]]
    bad = [["aé"], ["a  a"], ["é a"], ["a é", ("a", "a")], [("a", "a"), "a é"], "a é", [None]]
    bad += [[("a", None)], [("a", "a", "a")], [("a", "\ud800")], [("a", "b")], [{"a": 0, "é": 1}]]
    found = [outcome(vocab, merges, prefix=prefix) for merges in good + bad]
    monkeypatch.setattr(bpe, "has_kernel", lambda: False)
    assert found == [outcome(vocab, merges, prefix=prefix) for merges in good + bad]


def test_a_repeated_merge_takes_its_last_rank():
    model = bpe.MergeBpe(["a", "b", "c", "ab", "bc"], ["a b", "b c", "a b"])
    assert model.merges == (("a", "b"), ("b", "c"), ("a", "b"))
    assert tokkit.Tokenizer(tokkit.Spec(model)).encode("abc") == [0, 4]
