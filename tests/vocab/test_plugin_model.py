"""A model that tokkit has never seen, with field names of its own."""

from dataclasses import dataclass

import pytest

import tokkit
from tokkit import plugin
from tokkit.vocab import compare, explain, extend, prune


@dataclass(frozen=True)
class Pairs(plugin.Model):
    """Cuts a word every two characters."""

    kind = "pairs"
    stand_in: str = "?"

    @property
    def unknown_piece(self):
        return self.stand_in

    def tokenize(self, word):
        pairs = {at: word.text[at : at + 2] for at in range(0, len(word.text), 2)}
        return [(self.ids.get(p, self.unknown_id), at, at + len(p)) for at, p in pairs.items()]


@pytest.fixture(params=["native", "reference"])
def tok(request):
    spec = tokkit.Spec(Pairs(("?", "ab", "cd", "e")), splitters=(plugin.Whitespace(),))
    return tokkit.Tokenizer(spec, backend=request.param)


def test_compare_counts_its_unknown_token(tok):
    (row,) = compare({"pairs": tok}, {"text": ["abcd abxy"]}).rows
    assert (row.tokens, row.unknown_rate, row.vocab_used) == (4, 1 / 4, 3 / 4)


def test_explain_shows_its_words_and_pieces(tok):
    explanation = explain(tok, "abcde xy")
    assert explanation.model == "pairs"
    words = [(word.word, word.pieces) for word in explanation.words]
    assert words == [("abcde", ("ab", "cd", "e")), ("xy", ("?",))]
    assert "[ab] [cd] [e] result" in str(explanation)


def test_resizing_is_refused_with_the_reason(tok):
    with pytest.raises(tokkit.UnsupportedError, match=r"Only BPE.* this model is 'pairs'"):
        extend(tok, ["xyxy"], add=1)
    with pytest.raises(tokkit.UnsupportedError, match="'pairs' cannot be pruned: which pieces"):
        prune(tok, ["abcd"], vocab_size=3)
