"""tiktoken://NAME, with a small vocabulary put in tiktoken's cache by hand."""

import hashlib

import pytest
import tiktoken
import tiktoken.load

import tokkit
from support import published
from tokkit import ConfigError, DifferenceWarning, FormatError


@pytest.fixture(autouse=True)
def _cache(tmp_path, monkeypatch):
    def offline(address):
        raise OSError("no network")

    key = b"https://openaipublic.blob.core.windows.net/encodings/o200k_base.tiktoken"
    (tmp_path / hashlib.sha1(key).hexdigest()).write_bytes(published.rank_file(600))
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(tiktoken.load, "check_hash", lambda data, expected: True)
    monkeypatch.setattr(tiktoken.load, "read_file", offline)
    monkeypatch.setattr(tiktoken.registry, "ENCODINGS", {})


@pytest.mark.parametrize("name", ["o200k_base", "gpt-4o", "gpt-4o-2024-05-13"])
def test_encodings_and_models(name, texts):
    tok, peer = tokkit.load(f"tiktoken://{name}"), tiktoken.get_encoding("o200k_base")
    texts = [*texts, "a<|endofprompt|><|endoftext|>"]
    expected = peer.encode_batch(texts, allowed_special="all")
    assert tok.encode_batch(texts, allowed_special="all") == expected
    assert tok.vocab_size == peer.n_vocab


def test_harmony_keeps_the_first_name_of_an_id():
    with pytest.warns(DifferenceWarning, match="reserved_200018") as caught:
        tok = tokkit.load("tiktoken://gpt-oss-20b")
    assert caught[0].filename == __file__
    peer = tiktoken.get_encoding("o200k_harmony")
    text = "a".join(sorted(peer.special_tokens_set - {"<|reserved_200018|>"}))
    assert tok.encode(text, allowed_special="all") == peer.encode(text, allowed_special="all")


def test_special_tokens_are_added_to_its_own():
    tok = tokkit.load("tiktoken://gpt-4o", special_tokens={"<|im_start|>": 200264})
    assert tok.encode("<|im_start|><|endoftext|>", allowed_special="all") == [200264, 199999]


@pytest.mark.parametrize(
    ("address", "options", "error", "cause"),
    [
        ("tiktoken://nope", {}, FormatError, "tiktoken://nope: .*cl100k_base"),
        ("tiktoken://", {}, FormatError, "knows no encoding"),
        ("tiktoken://gpt-4", {}, FormatError, "cl100k_base .no network.*TIKTOKEN_CACHE_DIR"),
        ("tiktoken://gpt-4o", {"split": "gpt2"}, ConfigError, "Leave out split"),
        ("tiktoken://gpt-4o", {"format": "bert"}, ConfigError, "Leave the format out"),
        ("tiktoken://gpt-4o", {"special_tokens": {"<a>": 199999}}, ConfigError, "199999"),
        ("bert://a", {}, FormatError, "hf://, tiktoken://"),
    ],
)
def test_refusals(address, options, error, cause):
    with pytest.raises(error, match=cause):
        tokkit.load(address, **options)


def test_an_audit_runs_the_name_in_tiktoken():
    report = tokkit.audit("tiktoken://gpt-4o")
    assert [result.status for result in report.results] == ["pass"]
    assert "folder" not in str(report)
