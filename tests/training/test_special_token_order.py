import pytest

import support
import tokkit

TRAINERS = [
    *((name, "native") for name in ("bpe", "bbpe", "unigram", "wordpiece", "word", "char")),
    *((name, "huggingface") for name in ("bpe", "bbpe", "unigram", "wordpiece", "word")),
    *((name, "sentencepiece") for name in ("bpe", "unigram", "word", "char")),
]
ENGLISH = [line for line in support.corpus() if line.isascii()]


def train(algorithm, tokens, backend="native"):
    size = None if algorithm in ("word", "char") else 600
    return tokkit.train(algorithm, ENGLISH, vocab_size=size, special_tokens=tokens, backend=backend)


@pytest.mark.parametrize(("algorithm", "backend"), TRAINERS)
def test_ids_are_as_given(algorithm, backend):
    unknown = "[UNK]" if algorithm == "wordpiece" else "<unk>"
    tok = train(algorithm, ["<pad>", "</s>", unknown, "<s>"], backend)
    assert tok.spec.pieces[:4] == ("<pad>", "</s>", unknown, "<s>")
    assert tok.encode("</s>", allowed_special="all") == [1]
    if algorithm in ("wordpiece", "word", "char"):
        assert tok.encode("𓀀") == [2]


def test_the_algorithms_other_tokens_follow():
    tok = train("wordpiece", ["[CLS]", "<x>"])
    assert tok.spec.pieces[:6] == ("[CLS]", "<x>", "[PAD]", "[UNK]", "[SEP]", "[MASK]")
    assert tok.encode("", add_special_tokens=True) == [0, 4]


def test_its_own_go_first_if_none_is_named():
    assert train("bpe", ["<s>", "</s>"]).spec.pieces[:3] == ("<unk>", "<s>", "</s>")
