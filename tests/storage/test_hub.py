"""hf:// addresses, with a folder standing in for the Hub."""

import json
import shutil
from types import SimpleNamespace

import huggingface_hub
import pytest
from huggingface_hub import errors
from huggingface_hub.utils import filter_repo_objects

import tokkit
from support import published
from support.documents import bpe
from support.model_folders import bare_folder, spm_bytes, write
from tokkit import ConfigError, FormatError
from tokkit.conformance.auditing.copies import open_copies

VOCAB = "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\na\n"


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """With `offline`, it serves the cache, and knows only that the `lacking` files are absent."""
    hub = SimpleNamespace(remote=tmp_path / "remote", cache=tmp_path / "0123abcd", asked=[])
    hub.offline, hub.lacking = False, []
    hub.remote.mkdir()
    hub.cache.mkdir()

    def names(folder):
        return [str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()]

    def download(repository, *, repo_type, revision, allow_patterns, tqdm_class):
        hub.asked.append((repository, revision))
        offered = [] if hub.offline else names(hub.remote)
        for name in filter_repo_objects(offered, allow_patterns=allow_patterns):
            (hub.cache / name).parent.mkdir(exist_ok=True)
            shutil.copy(hub.remote / name, hub.cache / name)
        return hub.cache

    def tree(repository, **options):
        if hub.offline:
            raise errors.CachedRepoTreeNotFoundError("no listing")
        files = names(hub.remote)
        return [SimpleNamespace(path=n, size=(hub.remote / n).stat().st_size) for n in files]

    def is_known(repository, name, **options):
        return name in hub.lacking or (hub.cache / name).exists() or None

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    monkeypatch.setattr(huggingface_hub, "get_cached_repo_tree", tree)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", is_known)
    hub.fetched = lambda: set(names(hub.cache))
    return hub


def test_only_the_files_of_the_first_format_are_fetched(hub):
    (hub.remote / "old").mkdir()
    for name in ("model.safetensors", "vocab.txt", "big.model", "old/a.tokkit", "old/config.json"):
        (hub.remote / name).write_text("?")
    (hub.remote / "tokenizer.json").write_text(json.dumps(bpe()))
    write(hub.remote, tokenizer_config={}, config={})
    assert tokkit.load("hf://org/name@refs/pr/1").encode("ab") == [2]
    assert hub.fetched() == {"tokenizer.json", "tokenizer_config.json", "config.json"}
    assert hub.asked[0] == ("org/name", "refs/pr/1")


def test_a_later_format_comes_from_the_same_commit(hub):
    (hub.remote / "vocab.txt").write_text(VOCAB)
    (hub.remote / "word2vec.model").write_text("?")
    assert tokkit.load("hf://org/name", lowercase=True).encode("A") == [5]
    assert [revision for _, revision in hub.asked] == [None, hub.cache.name]
    assert hub.fetched() == {"vocab.txt"}


def test_a_model_file_with_an_unusual_name_is_fetched_only_if_it_is_small(hub):
    with (hub.remote / "word2vec.model").open("wb") as file:
        file.truncate(1 << 25)
    (hub.remote / "m.model").write_bytes(spm_bytes("T5"))
    assert tokkit.load("hf://org/name").vocab_size == 600
    assert hub.fetched() == {"m.model"}


@pytest.mark.parametrize(
    ("address", "asked"),
    [
        ("hf://org/name/sub [1]", ("org/name", None)),
        ("hf://models/org/name@feat%2Fx/sub [1]/", ("org/name", "feat/x")),
        ("hf://org/name/sub [1]/vocab.txt", ("org/name", None)),
        ("hf://name@v1/sub [1]", ("name", "v1")),
    ],
)
def test_a_folder_or_a_file_inside_a_repository(address, asked, hub):
    (folder := hub.remote / "sub [1]").mkdir()
    (folder / "vocab.txt").write_text(VOCAB)
    write(folder, tokenizer_config={"do_lower_case": True})
    (hub.remote / "tokenizer.json").write_text("?")
    assert tokkit.load(address).encode("A") == [5]
    assert hub.asked[0] == asked
    assert hub.fetched() == {"sub [1]/vocab.txt", "sub [1]/tokenizer_config.json"}


def test_a_format_brings_its_own_other_files(hub):
    bare_folder(hub.remote, "Marian")
    assert tokkit.load("hf://org/name").fingerprint == tokkit.load(hub.remote).fingerprint
    assert hub.fetched() == {"source.spm", "vocab.json"}


def test_offline_a_later_format_needs_the_earlier_to_be_known_absent(hub):
    hub.offline = True
    (hub.cache / "spiece.model").write_bytes(spm_bytes("T5"))
    for name in "tokenizer.json", "tokenizer_config.json":
        with pytest.raises(FormatError, match=f"does not say whether it has {name}"):
            tokkit.load("hf://org/name")
        assert tokkit.load("hf://org/name/spiece.model").vocab_size == 600
        hub.lacking.append(name)
    assert tokkit.load("hf://org/name").vocab_size == 600


def test_a_damaged_file_does_not_fall_through_to_the_next(hub):
    (hub.remote / "tokenizer.json").write_text("{")
    (hub.remote / "vocab.txt").write_text("[UNK]\n")
    with pytest.raises(FormatError, match=r"tokenizer\.json is cut short"):
        tokkit.load("hf://org/name")


def test_a_repository_with_no_tokenizer(hub):
    with pytest.raises(FormatError, match="hf://org/name holds no tokenizer file"):
        tokkit.load("hf://org/name")


@pytest.mark.parametrize("address", ["hf://", "hf://a/b/../c", "hf://buckets/a/b", "hf://a/b@"])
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


@pytest.mark.parametrize(
    "files",
    [
        lambda: published.kimi(262),
        lambda: published.clip(9),
        lambda: {"tekken.json": json.dumps(published.tekken(262)).encode()},
        lambda: {"tokenizer.model.v3": spm_bytes("LlamaTokenizer")},
    ],
)
def test_todays_layouts_are_fetched_whole(hub, files):
    published.put(hub.remote, {**files(), "params.json": b"{}", "consolidated.safetensors": b"?"})
    assert tokkit.load("hf://org/name").spec == tokkit.load(hub.remote).spec
    assert hub.fetched() == files().keys()


def test_only_an_audit_fetches_the_versioned_model_too(hub):
    for name in "tokenizer.model", "tokenizer.model.v3":
        (hub.remote / name).write_bytes(spm_bytes("Llama"))
    tokkit.load("hf://org/name")
    assert hub.fetched() == {"tokenizer.model"}
    assert "tokenizer.model.v3" in [copy.name for copy in open_copies("hf://org/name").copies]
