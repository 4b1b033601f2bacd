"""Rank files whose split and special tokens are in their model's code."""

import json

import pytest
import tiktoken

import tokkit
from support import published
from tokkit import ConfigError, FormatError
from tokkit.plugin import Pattern, spell_bytes
from tokkit_plugins.tiktoken.published import BY_DIGEST, LLAMA3, LLAMA4, digest

pytestmark = pytest.mark.filterwarnings("error::tokkit.DifferenceWarning")


def peer(split, special):
    regex, ranks = Pattern.named(split).source, published.ranks(600)
    return tiktoken.Encoding("t", pat_str=regex, mergeable_ranks=ranks, special_tokens=special)


@pytest.fixture
def pose_as(tmp_path, monkeypatch):
    def pose(model):
        monkeypatch.setitem(BY_DIGEST, digest([*map(spell_bytes, published.ranks(600))]), model)
        return published.put(tmp_path, {"tokenizer.model": published.rank_file(600)})

    return pose


@pytest.mark.parametrize("name", ["", "tiktoken.model"])
def test_kimi_matches_all_its_special_tokens_or_none(tmp_path, texts, name):
    tok = tokkit.load(published.put(tmp_path, published.kimi(600)) / name)
    names = {600: "[BOS]", 611: "<|tool_call_begin|>", 855: "[PAD]"}
    special = {names.get(id, f"<|reserved_token_{id}|>"): id for id in range(600, 856)}
    library, texts = peer("kimi", special), [*texts, "a".join(special), "<|reserved_token_600|>"]
    assert tok.vocab_size == 856
    assert tok.encode_batch(texts, add_special_tokens=True) == library.encode_ordinary_batch(texts)
    expected = library.encode_batch(texts, allowed_special="all")
    assert tok.encode_batch(texts, allowed_special="all") == expected


def test_kimis_ranks_cut_between_lines_are_refused(tmp_path):
    published.put(tmp_path, published.kimi(600) | {"tiktoken.model": published.rank_file(262)})
    with pytest.raises(FormatError, match="cut short"):
        tokkit.load(tmp_path)


@pytest.mark.parametrize(
    ("model", "split", "count", "places"),
    [
        (LLAMA3, "llama3", 256, {"eot_id": 9, "python_tag": 10, "reserved_special_token_245": 255}),
        (LLAMA4, "o200k", 2048, {"eot": 8, "image_start": 80, "reasoning_thinking_end": 1143}),
    ],
)
def test_llama_is_known_by_its_tokens(pose_as, texts, model, split, count, places):
    tok = tokkit.load(pose_as(model))
    assert tok.vocab_size == 600 + count
    for name, place in places.items():
        assert tok.encode(f"<|{name}|>", allowed_special="all") == [600 + place]
    expected = [[600, *ids] for ids in peer(split, {}).encode_ordinary_batch(texts)]
    assert tok.encode_batch(texts, add_special_tokens=True) == expected


def test_an_editors_line_ends_do_not_hide_llama(pose_as, resave):
    path = pose_as(LLAMA3) / "tokenizer.model"
    clean = tokkit.load(path).spec
    resave(path)
    assert tokkit.load(path).spec == clean


def test_options_and_settings_win_over_llamas_names(pose_as):
    folder = pose_as(LLAMA3)
    assert not tokkit.load(folder, format="tiktoken", split="llama3").spec.special_tokens
    assert tokkit.load(folder, special_tokens={"<a>": 600}).spec.special_tokens == {"<a>": 600}
    config = {"added_tokens_decoder": {604: {"content": "<mine>", "special": True}}}
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    tok = tokkit.load(folder)
    assert tok.encode("<mine><|eot_id|>", allowed_special="all") == [604, 609]
    assert "pad_token" not in tok.spec.roles


def test_other_ranks_under_that_name_need_a_split(tmp_path):
    published.put(tmp_path, {"tokenizer.model": published.rank_file(600)})
    with pytest.raises(ConfigError, match=r"split=.*cut short or changed"):
        tokkit.load(tmp_path)
    assert tokkit.load(tmp_path, split="gpt2").vocab_size == 600
