"""A saved folder opens in AutoTokenizer as the same tokenizer, or the save is refused or warns."""

import json
from dataclasses import replace

import pytest

import tokkit
from support import trained
from support.model_folders import auto, bare_folder, model_ids, whole_folder, write
from tokkit import ConfigError, DifferenceWarning
from tokkit.convert import convert
from tokkit.plugin import FOLDER_SETTINGS

pytest.importorskip("transformers")
pytestmark = pytest.mark.filterwarnings("error::tokkit.DifferenceWarning")


def with_metadata(tok, **metadata):
    return tokkit.Tokenizer(replace(tok.spec, metadata={**tok.spec.metadata, **metadata}))


def config_in(folder):
    return json.loads((folder / "tokenizer_config.json").read_text())


@pytest.mark.parametrize("format", ["huggingface", "gpt2"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("added_tokens.json", '{"<old>": 1500}'),
        ("special_tokens_map.json", '{"pad_token": "<old>"}'),
        ("special_tokens_map.json", '{"additional_special_tokens": ["<old>"]}'),
        ("chat_template.jinja", "{{ old }}"),
        ("additional_chat_templates/tools.jinja", "{{ old }}"),
    ],
)
def test_another_tokenizers_files_refuse_the_save(name, content, format, tmp_path):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text(content)
    with pytest.raises(ConfigError, match="beside it, which would change"):
        trained("bbpe", split="gpt2").save(tmp_path, format=format)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [tmp_path / name]


def test_files_that_agree_may_stay(tmp_path):
    write(whole_folder(tmp_path, "GPT2"), config={"model_type": "gpt2"})
    size = len(auto(tmp_path))
    write(tmp_path, added_tokens={"<q>": size}, special_tokens_map={"pad_token": "<q>"})
    (tmp_path / "chat_template.jinja").write_bytes(b"{{ a }}\r\n")
    tok = tokkit.load(tmp_path).with_tokens(["<r>"])
    tok.save(tmp_path, format="huggingface")
    assert auto(tmp_path).encode("<q><r>") == model_ids(tok, "<q><r>") == [size, size + 1]


def test_a_model_type_that_rebuilds_the_pipeline_warns(tmp_path):
    tok, text = trained("bbpe", special_tokens=("<|endoftext|>",)), FOLDER_SETTINGS.example
    write(tmp_path, config={"model_type": "qwen2"})
    with pytest.warns(DifferenceWarning, match="folder-settings"):
        tok.save(tmp_path, format="huggingface")
    assert auto(tmp_path).encode(text) != tok.encode(text) == tokkit.load(tmp_path).encode(text)
    reported = convert(tok, tmp_path, format="huggingface").differences
    assert "folder-settings" in [difference.name for difference in reported]


def test_a_model_type_that_rebuilds_the_same_pipeline_does_not(tmp_path):
    write(whole_folder(tmp_path, "Qwen2"), config={"model_type": "qwen2"})
    tok = tokkit.load(tmp_path).with_tokens(["<q>"], special=True)
    tok.save(tmp_path, format="huggingface")
    assert auto(tmp_path).encode("12 <q>") == model_ids(tok, "12 <q>")


@pytest.mark.parametrize(
    ("target", "format"), [("tokenizer.json", None), ("tokenizer.model", None), ("", "tokkit")]
)
def test_a_file_saved_under_settings_that_stay_warns(target, format, tmp_path):
    write(tmp_path, tokenizer_config={"tokenizer_class": "LlamaTokenizer"})
    with pytest.warns(DifferenceWarning, match="folder-settings"):
        trained("bpe").save(tmp_path / target, format=format)


@pytest.mark.parametrize("format", ["huggingface", "gpt2"])
def test_keys_that_tokkit_does_not_use_are_kept(format, tmp_path):
    unused = {
        "sanitize_control_tokens": True,
        "split_special_tokens": True,
        "auto_map": {"AutoTokenizer": ["code.Slow", None]},
        "processor_class": "Some",
    }
    config = {"tokenizer_class": "GPT2Tokenizer", "name_or_path": "/home/me", **unused}
    write(whole_folder(tmp_path, "GPT2"), tokenizer_config=config)
    tokkit.load(tmp_path).save(tmp_path / "between.tokkit")
    tokkit.load(tmp_path / "between.tokkit").save(tmp_path / "saved", format=format)
    saved = config_in(tmp_path / "saved")
    assert unused.items() <= saved.items() and "name_or_path" not in saved


@pytest.mark.parametrize("name", ["Llama", "Bert", "Albert", "T5"])
def test_the_inputs_and_special_tokens_are_those_of_the_original(name, tmp_path):
    flags = {"add_bos_token": True, "add_eos_token": True} if name == "Llama" else {}
    config = {"tokenizer_class": f"{name}Tokenizer", **flags}
    write(bare_folder(tmp_path, name), tokenizer_config=config)
    auto(tmp_path).backend_tokenizer.save(str(tmp_path / "tokenizer.json"))
    tokkit.load(tmp_path).save(tmp_path / "saved", format="huggingface")
    original, saved = auto(tmp_path), auto(tmp_path / "saved")
    assert saved("one", "two") == original("one", "two")
    assert sorted(saved.all_special_ids) == sorted(original.all_special_ids)
    assert saved.padding_side == original.padding_side


def test_a_model_file_in_a_folder_warns_that_it_loses_the_template(tmp_path):
    tok = tokkit.load(bare_folder(tmp_path, "Llama") / "tokenizer.model", add_bos=True)
    with pytest.warns(DifferenceWarning, match="template-not-stored"):
        tok.save(tmp_path / "saved", format="sentencepiece")


def test_a_setting_that_the_tokenizer_did_not_change_stays_as_the_folder_had_it(tmp_path):
    config = {"tokenizer_class": "BertTokenizer", "do_lower_case": False, "pad_token": "[PAD]"}
    source = write(whole_folder(tmp_path / "a", "Bert"), tokenizer_config=config)
    write(source, tokenizer_config=config | {"model_max_length": 512})
    model = write(whole_folder(tmp_path / "b", "Bert"), tokenizer_config=config)
    write(model, tokenizer_config=config | {"model_max_length": 256, "processor_class": "Some"})
    tok = tokkit.load(source).with_tokens(["zorb"])
    tok.save(model, format="huggingface")
    assert auto(model).model_max_length == 256 and config_in(model)["processor_class"] == "Some"
    with_metadata(tok, model_max_length=128).save(model, format="huggingface")
    assert auto(model).model_max_length == 128
    # A folder that holds only another tokenizer has nothing to say.
    trained("bbpe").save(model, format="huggingface")
    assert "model_max_length" not in config_in(model)


@pytest.mark.parametrize("format", ["huggingface", "gpt2"])
def test_a_role_without_a_token(format, tmp_path):
    tok = trained("bbpe", split="gpt2")
    with pytest.raises(ConfigError, match="pad_token is '<none>', which is not in the vocab"):
        with_metadata(tok, roles={"pad_token": "<none>"}).save(tmp_path, format=format)
    assert not list(tmp_path.iterdir())
    with pytest.warns(DifferenceWarning, match="pad_token is not saved"):
        with_metadata(tok, roles={"pad_token": "a"}).save(tmp_path, format=format)
