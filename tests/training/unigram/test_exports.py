"""A trained Unigram gives the same ids in the libraries that own the formats."""

import warnings

import pytest
import sentencepiece
import tokenizers

import support
import tokkit

TYPED_BYTES = ["<0x41>", "a<0x41>b <0xEA><0xB0><0x80>", "<0x41 <<0x41>>"]
TEXTS = [text for text in support.hard_texts() + support.corpus() if "<unk>" not in text]


@pytest.fixture(scope="module", params=["script", "whitespace"])
def tok(request):
    texts = support.corpus()[::2] + TYPED_BYTES * 20
    return tokkit.train("unigram", texts, vocab_size=1200, split=request.param)


def saved(tok, path):
    with warnings.catch_warnings(action="error"):
        tok.save(path)
    return str(path)


def test_sentencepiece(tok, tmp_path):
    peer = sentencepiece.SentencePieceProcessor(saved(tok, tmp_path / "m.model"))
    assert peer.encode(TEXTS + TYPED_BYTES) == tok.encode_batch(TEXTS + TYPED_BYTES)


def test_tokenizers(tok, tmp_path):
    peer = tokenizers.Tokenizer.from_file(saved(tok, tmp_path / "tokenizer.json"))
    peer = peer.compile() if hasattr(peer, "compile") else peer
    texts = TEXTS + TYPED_BYTES
    assert [peer.encode(text).ids for text in texts] == tok.encode_batch(texts)
