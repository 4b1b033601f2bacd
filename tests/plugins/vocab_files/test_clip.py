import json

import pytest

import tokkit
from support import published
from support.model_folders import auto
from tokkit import ConfigError, FormatError


@pytest.mark.usefixtures("library")
@pytest.mark.parametrize("pad", ["<|endoftext|>", "!"])  # Stable Diffusion 1's, and 2's
def test_ids_and_text_are_those_of_transformers(tmp_path, texts, pad):
    pytest.importorskip("transformers")
    files = published.clip(300, pad_token=pad, do_lower_case=True, add_prefix_space=False)
    size = len(json.loads(files["vocab.json"]))
    published.put(tmp_path, files | {"added_tokens.json": json.dumps({"<cat>": size}).encode()})
    tok, peer = tokkit.load(tmp_path), auto(tmp_path)
    for text in [*texts, "A <CAT> here!! <|endoftext|> a</w>b"]:
        ids = tok.encode(text, add_special_tokens=True, allowed_special="all")
        assert ids == peer.encode(text), text
        assert tok.decode(ids) == peer.decode(ids), text


def test_tokenizers_decodes_it_alike(tmp_path, texts):
    tok = tokkit.load(published.put(tmp_path, published.clip(9)))
    rows = tok.encode_batch(texts)
    assert tok.with_backend("huggingface").decode_batch(rows) == tok.decode_batch(rows)


def test_an_added_token_decodes_as_it_is(tmp_path):
    tok = tokkit.load(published.put(tmp_path, published.clip(9))).with_tokens(["<é 猫>"])
    assert tok.decode(tok.encode("a <é 猫>")) == "a <é 猫>"


def test_the_pair_alone_is_known_by_its_content(tmp_path):
    with_class = tokkit.load(published.put(tmp_path, published.clip(9)))
    (tmp_path / "tokenizer_config.json").unlink()
    assert tokkit.load(tmp_path / "merges.txt").spec.fingerprint == with_class.spec.fingerprint


def test_refusals(tmp_path):
    files = published.clip(9)
    with pytest.raises(ConfigError, match="Leave out split"):
        tokkit.load(published.put(tmp_path, files), split="gpt2")
    cut = b"".join(files["merges.txt"].splitlines(keepends=True)[:-1])
    with pytest.raises(FormatError, match="cut short"):
        tokkit.load(published.put(tmp_path, {"merges.txt": cut}))
    with pytest.raises(FormatError, match="belongs to GPT2Tokenizer"):
        tokkit.load(published.put(tmp_path, published.clip(9, tokenizer_class="GPT2Tokenizer")))
