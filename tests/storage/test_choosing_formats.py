"""Where a name is ambiguous or tells nothing, the content decides."""

import json

import pytest

import tokkit
from support import published
from support.documents import bpe
from support.model_folders import spm_bytes
from tokkit.storage.reading import locate

CONTENTS = {
    "huggingface": lambda: json.dumps({"version": "1.0"} | bpe()).encode(),
    "sentencepiece": lambda: spm_bytes("LlamaTokenizer"),
    "subword-nmt": published.FASTBPE_CODES.encode,
    "tekken": lambda: json.dumps(published.tekken(262), indent=2).encode(),
    "tiktoken": lambda: published.rank_file(262),
}


@pytest.mark.parametrize("name", ["tokenizer.model", "tekken.json", "tekken_2409.json", "0a1b2c"])
@pytest.mark.parametrize("format", CONTENTS)
def test_content_decides(tmp_path, format, name):
    (tmp_path / name).write_bytes(CONTENTS[format]())
    assert locate(tmp_path / name, None).format.name == format
    assert locate(tmp_path / name, "bert").format.name == "bert"


def test_an_unknown_file_asks_for_its_format(tmp_path):
    (tmp_path / "notes").write_text("chapter 1\nchapter 2\n")
    with pytest.raises(tokkit.ConfigError, match="does not tell its format"):
        tokkit.load(tmp_path / "notes")


@pytest.mark.parametrize("name", ["tokenizer.model.v3", "mistral_241114.model.v7m1", "a.model.v99"])
def test_mistrals_versioned_models(tmp_path, name):
    import sentencepiece

    data = CONTENTS["sentencepiece"]()
    published.put(tmp_path, {name: data, "config.json": b'{"model_type": "mistral"}'})
    expected = sentencepiece.SentencePieceProcessor(model_proto=data).encode("  Hello,   world")
    for source in tmp_path, tmp_path / name:
        assert tokkit.load(source).encode("  Hello,   world") == expected
    (tmp_path / "tokenizer.model").write_bytes(data)
    assert locate(tmp_path, None).path.name == "tokenizer.model"
