"""hf:// addresses, with a folder standing in for the Hub."""

import json
import shutil
from types import SimpleNamespace

import huggingface_hub
import pytest
from huggingface_hub import errors
from huggingface_hub.utils import filter_repo_objects

import tokkit
from huggingface.documents import bpe
from tokkit import ConfigError, FormatError


@pytest.fixture
def hub(tmp_path, monkeypatch):
    remote, cache = tmp_path / "remote", tmp_path / "0123abcd"
    remote.mkdir()
    revisions = []

    def download(repository, *, revision, allow_patterns, ignore_patterns, tqdm_class):
        revisions.append(revision)
        cache.mkdir(exist_ok=True)
        names = [str(path.relative_to(remote)) for path in remote.rglob("*.*")]
        for name in filter_repo_objects(
            names, allow_patterns=allow_patterns, ignore_patterns=ignore_patterns
        ):
            shutil.copy(remote / name, cache / name)
        return cache

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    return SimpleNamespace(remote=remote, cache=cache, revisions=revisions)


def test_only_the_files_of_the_first_format_are_fetched(hub):
    (hub.remote / "old").mkdir()
    for name in ("model.safetensors", "config.json", "vocab.txt", "big.model", "old/a.tokkit"):
        (hub.remote / name).write_text("?")
    (hub.remote / "tokenizer.json").write_text(json.dumps(bpe()))
    (hub.remote / "tokenizer_config.json").write_text("{}")
    assert tokkit.load("hf://org/name@refs/pr/1").encode("ab") == [2]
    assert {path.name for path in hub.cache.iterdir()} == {
        "tokenizer.json",
        "tokenizer_config.json",
    }
    assert hub.revisions == ["refs/pr/1"]


def test_a_later_format_comes_from_the_same_commit(hub):
    (hub.remote / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\na\n")
    assert tokkit.load("hf://org/name", lowercase=True).encode("A") == [5]
    assert hub.revisions[0] is None
    assert set(hub.revisions[1:]) == {hub.cache.name}


def test_a_damaged_file_does_not_fall_through_to_the_next(hub):
    (hub.remote / "tokenizer.json").write_text("{")
    (hub.remote / "vocab.txt").write_text("[UNK]\n")
    with pytest.raises(FormatError, match=r"tokenizer\.json is cut short"):
        tokkit.load("hf://org/name")


def test_a_repository_with_no_tokenizer(hub):
    with pytest.raises(FormatError, match="hf://org/name holds no tokenizer file"):
        tokkit.load("hf://org/name")


@pytest.mark.parametrize("address", ["hf://", "hf://a/b/c", "hf://a/b@"])
def test_a_malformed_address(address, hub):
    with pytest.raises(ConfigError, match="Expected hf://org/name"):
        tokkit.load(address)


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (errors.GatedRepoError, "is gated.*hf auth login"),
        (errors.RepositoryNotFoundError, "was not found"),
        (errors.RevisionNotFoundError, "has no revision 'v2'"),
        (errors.LocalEntryNotFoundError, "is not in the cache"),
        (TimeoutError, "could not be downloaded"),
    ],
)
def test_a_failed_download_says_why(error, message, monkeypatch):
    def download(*args, **options):
        raise error.__new__(error)

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    with pytest.raises(FormatError, match=f"hf://org/name@v2 {message}"):
        tokkit.load("hf://org/name@v2")
