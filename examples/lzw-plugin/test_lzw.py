"""Run after `pip install examples/lzw-plugin`. Nothing here imports or registers the plugin."""

import pytest

import tokkit

TEXTS = ["parseHeader reads the header", "parseBody reads the body", "the reader parses"] * 3


def test_it_is_selected_by_name_trained_saved_and_reloaded(tmp_path):
    tok = tokkit.train("lzw", TEXTS, vocab_size=50)
    assert tok.vocab_size == 50
    tok.save(tmp_path / "lzw.tokkit")
    again = tokkit.load(tmp_path / "lzw.tokkit")
    assert again.spec == tok.spec
    assert again.decode(again.encode("readHeader")) == "read Header"
    assert again.segment(TEXTS[0]) == again.with_backend("reference").segment(TEXTS[0])


def test_only_the_custom_stage_keeps_it_from_other_libraries(tmp_path):
    with pytest.raises(tokkit.UnsupportedError, match="camel_case"):
        tokkit.train("lzw", TEXTS).save(tmp_path / "tokenizer.json")
    plain = tokkit.train("lzw", TEXTS, camel_case=False)
    assert plain.with_backend("huggingface").encode_batch(TEXTS) == plain.encode_batch(TEXTS)
    assert tokkit.check(plain).ok
