from dataclasses import replace

import pytest

import support
import tokkit
from support import serving
from tokkit import plugin as p


@pytest.mark.parametrize("added", [[], ["zorb", " é▁ x"]])
@pytest.mark.parametrize("shape", serving.SHAPES)
def test_each_id_adds_its_bytes_after_another(shape, added):
    tok = serving.shaped(shape).with_tokens(added)
    around = tok.encode("at")[-1]
    start = tok.decode_bytes([around])
    assert len(tok.token_bytes) == tok.vocab_size
    for id, data in enumerate(tok.token_bytes):
        if id in tok.special_tokens.values():
            assert data is None
        else:
            assert tok.decode_bytes([around, id]) == start + data


def test_worked_examples():
    spec = tokkit.Spec(
        p.Lookup(("a</w>", None, "b", "<e>")),
        added_tokens=(p.AddedToken(3, "<e>", special=True),),
        decoders=(p.SuffixDecoder(),),
    )
    assert tokkit.Tokenizer(spec).token_bytes == (b"a ", None, b"b", None)
    speech = replace(spec, model=p.Lookup(("<pad>", "|", "b", "<e>")), decoders=(p.CtcDecoder(),))
    assert tokkit.Tokenizer(speech).token_bytes == (b"", b" ", b"b", None)


def test_against_tiktoken(tmp_path, monkeypatch):
    from tiktoken.load import load_tiktoken_bpe

    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")
    tok = support.trained("bbpe")
    tok.save(path := tmp_path / "t.tiktoken")
    ranks = load_tiktoken_bpe(str(path))
    assert {data: id for id, data in enumerate(tok.token_bytes) if data is not None} == ranks


@pytest.mark.parametrize("shape", ["bbpe", "llama"])
def test_against_llguidance(shape, tmp_path, library):
    llguidance = pytest.importorskip("llguidance")
    tok = serving.shaped(shape).with_tokens(["<|end|>"], special=True)
    tok.save(path := tmp_path / "tokenizer.json")
    peer = llguidance.LLTokenizer(path.read_text("utf-8"), eos_token=tok.vocab["<|end|>"])
    for id, data in enumerate(tok.token_bytes):
        if data != b"\xff":  # llguidance's own mark for a special token
            assert data == (None if peer.is_special_token(id) else peer.decode_bytes([id]))
