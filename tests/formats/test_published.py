"""The vocabulary files of published models, against their tokenizer.json in tokenizers."""

import shutil

import pytest
from huggingface_hub import hf_hub_download

import tokkit
from tokkit import UnsupportedError
from tokkit.convert import convert

pytestmark = pytest.mark.hub

GPT2_FILES = ["vocab.json", "merges.txt"]


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("openai-community/gpt2", GPT2_FILES),
        ("FacebookAI/roberta-base", GPT2_FILES),
        ("google-bert/bert-base-uncased", ["vocab.txt"]),
        ("google-bert/bert-base-multilingual-cased", ["vocab.txt"]),
    ],
)
def test_vocabulary_files_give_the_ids_of_tokenizer_json(library, name, files, texts, tmp_path):
    for file in [*files, "tokenizer_config.json", "config.json"]:
        shutil.copy(hf_hub_download(name, file), tmp_path / file)
    tok = tokkit.load(tmp_path / files[0])
    peer = library.Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
    for text in [*texts, *(f"a {token} b" for token in tok.special_tokens)]:
        expected = peer.encode(text)
        tokens = tok.segment(text, add_special_tokens=True, allowed_special="all")
        assert [token.id for token in tokens] == expected.ids, text
        assert [(token.start, token.end) for token in tokens] == expected.offsets, text


def test_gpt2_goes_to_ranks_and_back_to_its_own_merges(tmp_path):
    tok = tokkit.load(hf_hub_download("openai-community/gpt2", "tokenizer.json"))
    result = convert(tok, tmp_path / "gpt2.tiktoken")
    assert result.ok and not result.differences
    ranks = tokkit.load(tmp_path / "gpt2.tiktoken", **result.load_options)
    ranks.save(tmp_path / "vocab.json")
    assert tokkit.load(tmp_path / "vocab.json").spec.model == tok.spec.model


def test_robertas_ids_are_not_ranks(tmp_path):
    tok = tokkit.load(hf_hub_download("FacebookAI/roberta-base", "tokenizer.json"))
    with pytest.raises(UnsupportedError):
        tok.save(tmp_path / "roberta.tiktoken")
