"""A `.model` file gives sentencepiece's ids, offsets and text on every backend."""

import os
import random

import pytest
import sentencepiece

import support
import tokkit
from support.sentencepiece_models import open_model, random_model, random_text, save_model

SEEDS = range(int(os.environ.get("TOKKIT_TEST_SEEDS", 12)))
BACKENDS = ["reference", "native", "sentencepiece"]


def assert_encodes_alike(tok, peer, texts):
    assert tok.encode_batch(texts) == peer.encode(texts)
    for text in texts:
        expected = peer.encode(text, return_type="offset_mapping")
        found = [(token.id, (token.start, token.end)) for token in tok.segment(text)]
        assert found == list(zip(expected["ids"], expected["offsets"], strict=True)), text


@pytest.mark.parametrize("model_type", ["unigram", "bpe", "word", "char"])
@pytest.mark.parametrize("seed", SEEDS)
def test_random_models(model_type, seed, tmp_path):
    rng, model = random.Random(seed), random_model(f"{model_type}{seed}", model_type)
    peer, path = open_model(model), save_model(model, tmp_path)
    texts = [random_text(rng) for _ in range(40)] + [random_text(rng, 400)]
    ordinary = [id for id in range(len(peer)) if not peer.is_control(id)]
    weights = [0.1 if peer.is_byte(id) else 1 for id in ordinary]
    rows = peer.encode(texts) + [rng.choices(ordinary, weights, k=k % 7) for k in range(40)]
    for backend in BACKENDS:
        tok = tokkit.load(path, backend=backend)
        assert_encodes_alike(tok, peer, texts)
        for row in rows:
            stream = tok.decoder()
            streamed = "".join(map(stream.push, row)) + stream.finish()
            assert tok.decode(row) == streamed == (peer.decode(row) if row else ""), row

    tok.save(tmp_path / "again.model")
    assert tokkit.load(tmp_path / "again.model").fingerprint == tok.fingerprint
    tok.save(tmp_path / "again.tokkit")
    assert tokkit.load(tmp_path / "again.tokkit").spec == tok.spec


@pytest.mark.parametrize("backend", BACKENDS)
def test_control_pieces_are_special_tokens(backend, tmp_path):
    model = random_model(3, "unigram", plain=True)
    peer = open_model(model)
    tok = tokkit.load(save_model(model, tmp_path), backend=backend, add_bos=True, add_eos=True)
    ids = tok.encode("ab", add_special_tokens=True)
    assert ids == peer.encode("ab", add_bos=True, add_eos=True)
    assert tok.decode(ids).replace(" ", "") == "<s>ab</s>"
    assert tok.decode(ids, skip_special_tokens=True) == peer.decode(ids)
    assert tok.encode("a</s>b") == peer.encode("a</s>b")
    parted = [*peer.encode("a"), peer.eos_id(), *peer.encode("b")]
    assert tok.encode("a</s>b", allowed_special={"</s>"}) == parted


@pytest.mark.hub
@pytest.mark.parametrize(
    ("repository", "name"),
    [
        ("google-t5/t5-small", "spiece.model"),
        ("FacebookAI/xlm-roberta-base", "sentencepiece.bpe.model"),
    ],
)
def test_published_models(repository, name):
    from huggingface_hub import hf_hub_download

    path = hf_hub_download(repository, name)
    peer = sentencepiece.SentencePieceProcessor(path)
    texts = [*support.hard_texts(), *support.corpus(), "599999", "a 599999", "-------"]
    tok = tokkit.load(path)
    for each in (tok, tok.with_backend("reference")):
        assert_encodes_alike(each, peer, texts)
        rows = [row for row in peer.encode(texts) if row]
        assert each.decode_batch(rows) == peer.decode(rows)
