"""Published models' folders, with one setting changed or one file taken away."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from huggingface_hub import hf_hub_download, snapshot_download

import tokkit
from support import hard_texts
from support.model_folders import auto, model_ids, write
from tokkit import DifferenceWarning

pytest.importorskip("transformers")
pytestmark = [pytest.mark.hub, pytest.mark.filterwarnings("error::tokkit.DifferenceWarning")]

GPT2, ROBERTA = "openai-community/gpt2", "FacebookAI/roberta-base"
XLM_R, T5 = "FacebookAI/xlm-roberta-base", "google-t5/t5-small"
FILES = ["tokenizer*.json", "config.json", "*token*.json", "*.model", "vocab.*", "merges.txt"]


@pytest.fixture
def copy_of(tmp_path):
    def copy(repository, *, without=(), **settings):
        source = snapshot_download(repository, allow_patterns=FILES, ignore_patterns="*/*")
        folder = tmp_path / "model"
        ignore = shutil.ignore_patterns("*.safetensors", "*.bin", *without)
        shutil.copytree(source, folder, ignore=ignore, copy_function=shutil.copyfile)
        config = json.loads((folder / "tokenizer_config.json").read_text())
        return write(folder, tokenizer_config=config | settings)

    return copy


@pytest.mark.parametrize(
    ("file", "settings"),
    [
        (None, {"added_tokens_decoder": {"50257": {"content": "<q>", "special": True}}}),
        ({"<q>": 50257}, {}),
        (None, {"additional_special_tokens": ["<q>"]}),
        (None, {"pad_token": "<q>"}),
    ],
)
def test_a_token_that_only_the_settings_list(copy_of, file, settings):
    folder = copy_of(GPT2, **settings)
    if file:
        write(folder, added_tokens=file)
    tok = tokkit.load(folder)
    assert model_ids(tok, "a<q>") == auto(folder).encode("a<q>") == [64, 50257]
    assert tok.with_tokens(["<r>"]).encode("<r>") == [50258]
    for named in {"source": folder / "tokenizer.json"}, {"source": folder, "format": "huggingface"}:
        with pytest.warns(DifferenceWarning, match="added tokens such as '<q>'"):
            assert len(model_ids(tokkit.load(**named), "a<q>")) == 4


def test_a_prefix_space(copy_of):
    folder = copy_of(ROBERTA, add_prefix_space=True)
    assert model_ids(tokkit.load(folder), "hi") == auto(folder).encode("hi") == [0, 20280, 2]
    assert model_ids(tokkit.load(folder, add_prefix_space=False), "hi") == [0, 3592, 2]
    for option in "add_prefix_space", "prefix_space":
        assert model_ids(tokkit.load(f"hf://{ROBERTA}", **{option: True}), "hi") == [0, 20280, 2]


def test_lowercasing(copy_of):
    folder = copy_of("google-bert/bert-base-cased", do_lower_case=True)
    tok = tokkit.load(folder)
    assert model_ids(tok, "Hello Café") == auto(folder).encode("Hello Café")
    assert tok.encode("Hello") == tok.encode("hello")


@pytest.mark.parametrize(
    ("repository", "text", "ids"),
    [
        (XLM_R, "Hello world", [0, 35378, 8999, 2]),
        (T5, "Hello world <extra_id_0>", [8774, 296, 32099, 1]),
        ("albert/albert-base-v2", "Hello world", [2, 10975, 126, 3]),
    ],
)
def test_a_lone_model_file(copy_of, repository, text, ids):
    folder = copy_of(repository, without=["tokenizer.json"])
    tok, peer = tokkit.load(folder), auto(folder)
    assert model_ids(tok, text) == ids
    assert [model_ids(tok, text) for text in hard_texts()] == peer(list(hard_texts())).input_ids
    with pytest.warns(DifferenceWarning, match="other ids than the model"):
        assert model_ids(tokkit.load(folder, format="sentencepiece"), text) != ids


@pytest.mark.parametrize(
    "settings",
    [
        {"language": "French", "task": "translate"},
        {"language": "de", "predict_timestamps": True},
        {"language": None},
    ],
)
def test_whispers_language_and_task(copy_of, settings):
    folder = copy_of("openai/whisper-tiny", **settings)
    assert model_ids(tokkit.load(folder), "hi") == auto(folder).encode("hi")


def test_the_old_key_for_the_length():
    assert tokkit.load("hf://dslim/bert-base-NER").spec.metadata["model_max_length"] == 512


@pytest.mark.parametrize(
    "repository", [T5, "openai/whisper-tiny", "sentence-transformers/all-mpnet-base-v2", ROBERTA]
)
def test_a_saved_folder_opens_as_the_original(repository, tmp_path):
    tokkit.load(f"hf://{repository}").save(tmp_path, format="huggingface")
    original, saved = auto(repository), auto(tmp_path)
    assert sorted(saved.all_special_ids) == sorted(original.all_special_ids)
    assert saved("Hello", "world") == original("Hello", "world")
    assert saved.model_max_length == original.model_max_length


@pytest.mark.parametrize(
    "address", [f"models/{GPT2}", f"{GPT2}@main/tokenizer.json", f"{GPT2}/merges.txt"]
)
def test_the_forms_of_an_address(address):
    assert tokkit.load(f"hf://{address}").encode("Hello world") == [15496, 995]


def test_offline_with_part_of_a_repository(tmp_path):
    def load(address, offline):
        code = f"import tokkit; print(tokkit.load('hf://{address}').encode('Hello world'))"
        env = os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": str(offline)}
        done = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
        return done.stdout + done.stderr

    hf_hub_download(XLM_R, "sentencepiece.bpe.model", cache_dir=tmp_path)
    assert f"FormatError: hf://{XLM_R} is" in load(XLM_R, offline=1)
    assert load(XLM_R, offline=0) == load(XLM_R, offline=1) == "[35378, 8999]\n"
