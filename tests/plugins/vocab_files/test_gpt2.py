import json
from dataclasses import replace

import pytest

import support
import tokkit
from tokkit import ConfigError, FormatError, UnsupportedError
from tokkit.plugin import PrefixSpace


@pytest.fixture
def folder(tmp_path):
    trained().save(tmp_path / "vocab.json")
    return tmp_path


def trained():
    return support.trained("bbpe", split="gpt2", special_tokens=("<|endoftext|>",))


def write_config(folder, **settings):
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))


@pytest.mark.parametrize("prefix_space", [False, True])
def test_files_written_by_tokenizers_give_its_ids(library, prefix_space, texts, tmp_path):
    peer = library.ByteLevelBPETokenizer(add_prefix_space=prefix_space)
    corpus = [*support.corpus(), *["## ### #### #version"] * 20]
    peer.train_from_iterator(corpus, 900, special_tokens=["<|endoftext|>"], show_progress=False)
    peer.save_model(str(tmp_path))
    assert "\n# #\n" in (tmp_path / "merges.txt").read_text(encoding="utf-8")
    write_config(tmp_path, add_prefix_space=prefix_space)
    tok = tokkit.load(tmp_path)
    texts = [*texts, "#### a<|endoftext|>b"]
    assert tok.encode_batch(texts, allowed_special="all") == [peer.encode(t).ids for t in texts]
    assert 0 not in tok.encode("<|endoftext|>")


def test_a_round_trip_keeps_the_ids_from_either_file_or_the_folder(folder):
    for source in (folder, folder / "vocab.json", folder / "merges.txt"):
        assert tokkit.load(source).fingerprint == trained().fingerprint


def test_a_folder_keeps_the_settings(tmp_path):
    spec = support.trained("bbpe", split="gpt2", special_tokens=("<a>", "<b>")).spec
    tok = tokkit.Tokenizer(replace(spec, splitters=(PrefixSpace(), *spec.splitters)))
    tok.save(tmp_path, format="gpt2")
    assert tokkit.load(tmp_path).fingerprint == tok.fingerprint
    with pytest.raises(UnsupportedError, match="name a folder"):
        tok.save(tmp_path / "vocab.json")


def test_resaved_files_read_alike(resave, folder):
    resave(folder / "vocab.json")
    resave(folder / "merges.txt")
    assert tokkit.load(folder).fingerprint == trained().fingerprint


def test_another_kind_of_tokenizer_is_not_taken_for_gpt2(folder):
    write_config(folder, tokenizer_class="SomeNewTokenizer")
    with pytest.raises(ConfigError, match="SomeNewTokenizer, which may not split"):
        tokkit.load(folder)
    assert tokkit.load(folder, split="o200k").spec.splitters[0].pattern.name == "o200k"


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("merges.txt", lambda text: text[: text.rindex("\n", 0, -1)], "cut short"),
        ("merges.txt", lambda text: text[:20], "cut short"),
        ("merges.txt", lambda text: text + "zq zq\n", "needs 'zq'"),
        ("merges.txt", lambda text: text + "a b c\n", "two pieces"),
        ("merges.txt", lambda text: "<!DOCTYPE html>", "HTML page"),
        ("vocab.json", lambda text: text[:-9], "cut short"),
        ("vocab.json", lambda text: text.replace(": 7,", ": 8,"), "id 8 is given to both"),
        ("vocab.json", lambda text: text.replace("{", '{"a": 9000,', 1), "twice"),
        ("vocab.json", lambda text: text.replace(": 7,", ": 7.5,"), "whole number"),
        ("vocab.json", lambda text: '{"a": 0, "|": 1}', "not a byte-level"),
        ("vocab.json", lambda text: "[]", "not a vocabulary"),
    ],
)
def test_damaged_files(name, damage, message, folder):
    path = folder / name
    path.write_text(damage(path.read_text(encoding="utf-8")), encoding="utf-8")
    with pytest.raises(FormatError, match=f"{name}.*{message}"):
        tokkit.load(folder)


def test_half_a_pair(folder):
    (folder / "merges.txt").unlink()
    with pytest.raises(FormatError, match=r"needs merges\.txt"):
        tokkit.load(folder)


def test_another_split_is_refused(tmp_path):
    with pytest.raises(UnsupportedError, match="o200k"):
        support.trained("bbpe").save(tmp_path / "vocab.json")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("settings", [{"add_prefix_space": True}, {"add_bos_token": True}])
def test_saving_beside_settings_that_change_ids_is_refused(settings, tmp_path):
    write_config(tmp_path, **settings)
    with pytest.raises(ConfigError, match="would change its ids"):
        trained().save(tmp_path / "vocab.json")
    trained().save(tmp_path, format="gpt2")  # replaces the settings
    trained().save(tmp_path / "vocab.json")
    assert tokkit.load(tmp_path).encode("a", add_special_tokens=True) == trained().encode("a")


def test_a_list_of_characters_is_not_taken_for_half_a_pair(tmp_path):
    (tmp_path / "vocab.json").write_text('{"<pad>": 0, "|": 1, "E": 2}')
    with pytest.raises(FormatError, match="not in GPT-2's form"):
        tokkit.load(tmp_path)
