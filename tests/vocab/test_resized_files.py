"""Extended and pruned tokenizers give tokkit's ids in the other libraries."""

import warnings

import pytest

import support
import tokkit
from support.vocab_cases import ENGLISH, KOREAN, english
from tokkit.vocab import extend, prune

PEERS = {
    "huggingface": ["bpe", "every split", "fused suffix", "bbpe", "ranks", "wordpiece", "unigram"],
    "sentencepiece": ["bpe", "scored merges", "unigram", "sentencepiece unigram"],
    "tiktoken": ["bbpe", "ranks"],
}
TEXTS = support.corpus()[::2]


def assert_same_ids(tok, backend):
    with warnings.catch_warnings(action="error"):
        assert tok.with_backend(backend).encode_batch(TEXTS) == tok.encode_batch(TEXTS)


@pytest.mark.parametrize(("backend", "kind"), [(b, kind) for b in PEERS for kind in PEERS[b]])
def test_peers_agree(backend, kind):
    assert_same_ids(extend(english(kind), KOREAN, add=500).tokenizer, backend)
    assert_same_ids(prune(english(kind), ENGLISH[:9], vocab_size=400).tokenizer, backend)


@pytest.mark.parametrize("kind", ["bpe", "bbpe", "wordpiece", "unigram"])
def test_extending_past_added_tokens(kind):
    old = english(kind).with_tokens(["zqz"]).with_tokens(["<tool>"], special=True)
    new = extend(old, KOREAN, add=500).tokenizer
    assert new.encode("zqz<tool>", allowed_special="all") == [700, 701]
    assert_same_ids(new, "huggingface")


@pytest.mark.hub
@pytest.mark.parametrize("name", ["openai-community/gpt2", "google-bert/bert-base-cased"])
def test_published(name):
    old = tokkit.load(f"hf://{name}")
    new = extend(old, support.corpus(), add=600, script="Hangul").tokenizer
    assert new.encode_batch(ENGLISH) == old.encode_batch(ENGLISH)
    assert_same_ids(new, "huggingface")
    assert_same_ids(prune(new, TEXTS, vocab_size=1200).tokenizer, "huggingface")
