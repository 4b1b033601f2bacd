import json

import pytest
import tiktoken

import tokkit
from support import published
from tokkit import FormatError, UnsupportedError


def saved(document, path):
    path.write_text(json.dumps(document))
    return path


@pytest.mark.parametrize("pattern", [None, r"\p{L}+| "])
def test_ids_are_the_counted_ranks_after_the_special_ids(tmp_path, texts, pattern):
    document = published.tekken(600)
    pattern = document["config"]["pattern"] = pattern or document["config"]["pattern"]
    tok = tokkit.load(saved(document, tmp_path / "tekken.json"))
    counted = dict(list(published.ranks(600).items())[:-3])
    peer = tiktoken.Encoding("t", pat_str=pattern, mergeable_ranks=counted, special_tokens={})
    assert tok.vocab_size == 627
    assert tok.encode_batch(texts) == [[rank + 30 for rank in peer.encode(t)] for t in texts]


def test_early_files_have_a_fixed_list_of_special_tokens(tmp_path):
    tok = tokkit.load(saved(published.tekken(262), tmp_path / "tekken.json"))
    text = "[INST]<pad>[TOOL_CONTENT]<SPECIAL_20><SPECIAL_29>"
    assert tok.encode(text, allowed_special="all", add_special_tokens=True) == [
        1,
        3,
        11,
        19,
        20,
        29,
    ]
    assert min(tok.encode(text)) >= 30


def test_later_files_list_their_own(tmp_path):
    document = published.tekken(262, "v13", ["<unk>", "<s>", "[THINK]"])
    tok = tokkit.load(saved(document, tmp_path / "tekken.json"))
    assert tok.encode("[THINK]<SPECIAL_3>", allowed_special="all") == [2, 3]


def test_a_models_folder_opens_and_converts(tmp_path, texts):
    saved(published.tekken(600), tmp_path / "tekken.json")
    saved({"model_type": "mistral"}, tmp_path / "config.json")
    tok = tokkit.load(tmp_path)
    assert tok.encode("", add_special_tokens=True) == [1]
    tok.save(tmp_path / "other.json")
    for other in tokkit.load(tmp_path / "other.json"), tok.with_backend("tiktoken"):
        assert other.encode_batch(texts) == tok.encode_batch(texts)
    with pytest.raises(UnsupportedError, match="does not write"):
        tok.save(tmp_path / "tekken.json")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda d: d["config"].update(default_vocab_size=10**12), "cut short"),
        (
            lambda d: d["config"].update(
                default_vocab_size=16_000_259, default_num_special_tokens=16_000_000
            ),
            "limit",
        ),
        (lambda d: d["config"].update(default_num_special_tokens=-1), "from 0"),
        (lambda d: d["config"].update(version="v13"), "special_tokens"),
        (lambda d: d.update(special_tokens=[{"rank": 1, "token_str": "<s>"}]), "count up"),
        (lambda d: d["vocab"].pop(257), "Entry 257"),
        (lambda d: d["vocab"][257].update(token_bytes="a"), "Entry 257"),
        (lambda d: d["vocab"][257].update(token_bytes="YQ=="), "twice"),
        (lambda d: d["vocab"][7].update(token_bytes="YWJj"), "first 256"),
    ],
)
def test_faults_are_named(tmp_path, damage, cause):
    damage(document := published.tekken(262))
    with pytest.raises(FormatError, match=f"tekken.json: .*{cause}"):
        tokkit.load(saved(document, tmp_path / "tekken.json"))
