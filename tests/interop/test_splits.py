"""Every name of a split works in training and in loading."""

import pytest

import support
import tokkit
from support import published
from tokkit.plugin import (
    WordCounts,
    named_splits,
)
from tokkit.text.patterns import KNOWN


@pytest.mark.parametrize("name", [*KNOWN, "deepseek"])
def test_every_name(tmp_path, name):
    trained = tokkit.train("bbpe", support.corpus()[::20], vocab_size=300, split=name)
    published.put(tmp_path, {"a.tiktoken": published.rank_file(262)})
    tokkit.train("bbpe", ["low lower"], vocab_size=258, split="gpt2").save(tmp_path / "vocab.json")
    loaded = [tokkit.load(tmp_path / file, split=name) for file in ("a.tiktoken", "vocab.json")]
    for tok in trained, *loaded:
        assert tok.spec.splitters[:-1] == named_splits(name)
        assert tok.decode(tok.encode("It's 1234 漢字")) == "It's 1234 漢字"


def test_deepseek_cuts_numbers_and_ideographs_first():
    tok = tokkit.train("bbpe", ["a 12345漢字b.py"] * 2, vocab_size=266, split="deepseek")
    words = [tok.decode([id]) for id in tok.encode("a 12345漢字b.py")]
    assert words == ["a", " ", "123", "45", "漢字", "b", ".py"]


def test_an_unknown_name_is_refused():
    with pytest.raises(tokkit.ConfigError, match="deepseek"):
        tokkit.train("bbpe", ["a"], vocab_size=256, split="deepsek")


@pytest.mark.parametrize("name", [*KNOWN, "deepseek"])
def test_recorded_counts_need_no_option(tmp_path, name):
    WordCounts.from_texts("bbpe", ["It's 1234 漢字"] * 2, split=name).save(tmp_path / "a.counts")
    tok = tokkit.train("bbpe", WordCounts.load(tmp_path / "a.counts"), vocab_size=258)
    assert tok.spec.splitters[:-1] == named_splits(name)
