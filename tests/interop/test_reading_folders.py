"""A folder gives the model's ids, and a file its owner's."""

import pickle

import pytest
import sentencepiece

import tokkit
from support import corpus, hard_texts, trained
from support.model_folders import (
    SPM_CLASSES,
    auto,
    bare_folder,
    model_ids,
    spm_bytes,
    whole_folder,
    write,
)
from tokkit import ConfigError, DifferenceWarning, FormatError
from tokkit.interop.transformers_files import classes

transformers = pytest.importorskip("transformers")
pytestmark = pytest.mark.filterwarnings(
    "error::tokkit.DifferenceWarning", "ignore:Recommended. pip install sacremoses"
)


def of_class(name, **settings):
    return {"tokenizer_class": f"{name}Tokenizer", **settings}


@pytest.mark.parametrize("name", [*SPM_CLASSES, "Marian"])
def test_each_class_with_a_lone_model_file(name, tmp_path):
    folder = write(bare_folder(tmp_path, name), tokenizer_config=of_class(name))
    tok, peer = tokkit.load(folder), auto(folder)
    texts = [*hard_texts(), *corpus()[:200], ">>fra<< Hello", ">>xx<<"]
    assert [model_ids(tok, text) for text in texts] == peer(texts).input_ids
    pair = tok.encode_padded(["one"], pairs=["two"], pad_token=tok.spec.roles["eos_token"])
    assert pair["input_ids"].tolist() == peer(["one"], ["two"]).input_ids
    tok.save(folder / "saved.tokkit")
    for again in tokkit.load(folder / "saved.tokkit"), pickle.loads(pickle.dumps(tok)):
        assert again.encode_batch(texts) == tok.encode_batch(texts)


@pytest.mark.parametrize("name", [*SPM_CLASSES, "Marian"])
def test_a_named_model_file_gives_sentencepieces_ids_and_warns(name, tmp_path):
    folder = write(bare_folder(tmp_path, name), tokenizer_config=of_class(name))
    path = folder / SPM_CLASSES.get(name, ["source.spm"])[0]
    with pytest.warns(DifferenceWarning, match="Load the folder") as caught:
        tok = tokkit.load(path)
    assert caught[0].filename == __file__
    owner = sentencepiece.SentencePieceProcessor(model_file=str(path))
    assert tok.encode("Hello  world") == owner.encode("Hello  world")


@pytest.mark.parametrize("model_type", ["llama", "mistral"])
def test_a_chat_model_with_a_lone_model_file(model_type, tmp_path):
    size = len(sentencepiece.SentencePieceProcessor(model_proto=spm_bytes("Llama")))
    config = of_class(
        "Llama",
        add_bos_token=True,
        added_tokens_decoder={size: {"content": "<|im_end|>", "special": True}},
        eos_token="<|im_end|>",
        chat_template="{{ messages }}",
    )
    write(
        bare_folder(tmp_path, "Llama"), tokenizer_config=config, config={"model_type": model_type}
    )
    tok = tokkit.load(tmp_path)
    ids = model_ids(tok, "hi<|im_end|>")
    assert ids == auto(tmp_path).encode("hi<|im_end|>") == [1, *tok.encode("hi"), size]
    assert size not in tok.encode("hi<|im_end|>")
    assert tok.spec.roles["eos_token"] == "<|im_end|>"
    assert tok.spec.metadata["chat_template"] == "{{ messages }}"


def test_marian_is_known_by_its_files_and_its_target_model_warns(tmp_path):
    tok = tokkit.load(bare_folder(tmp_path, "Marian"))
    peer = transformers.MarianTokenizer.from_pretrained(tmp_path)
    assert model_ids(tok, "Hello 𓀀") == peer.encode("Hello 𓀀")
    with pytest.warns(DifferenceWarning, match="source.spm"):
        tokkit.load(tmp_path / "target.spm")


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({"tokenizer_config": of_class("MBart")}, "MBartTokenizer"),
        ({"config": {"model_type": "pegasus"}}, "pegasus"),
        ({"tokenizer_config": {"model_max_length": 512}}, "no class"),
    ],
)
def test_a_model_file_under_an_unknown_class_is_refused(files, named, tmp_path):
    write(bare_folder(tmp_path, "XLMRoberta"), **files)
    with pytest.raises(FormatError, match=f"{named}.*name the file"):
        tokkit.load(tmp_path)
    with pytest.warns(DifferenceWarning, match=named):
        tokkit.load(tmp_path, format="sentencepiece")


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        (of_class("Novel", add_prefix_space=True), "add_prefix_space"),
        (of_class("Novel", do_lower_case=True), "do_lower_case"),
        (of_class("Whisper", language="french"), "language"),
        (of_class("GPT2", chat_template=1.5), "chat_template must be"),
        (of_class("Nllb", src_lang="fra_Latn"), "src_lang"),
        (of_class("GPT2", fast_tokenizer_files=["tokenizer.4.0.0.json"]), "fast_tokenizer_files"),
        (of_class("GPT2", added_tokens_decoder={"900": {"content": "<q>"}}), "'<q>' the id 900"),
        (of_class("GPT2", added_tokens_decoder={"5": {"content": "<q>"}}), "'<q>' the id 5"),
        (of_class("GPT2", add_prefix_space="yes"), "add_prefix_space must be a bool"),
    ],
)
def test_a_setting_that_cannot_be_applied_is_refused_by_name(settings, named, tmp_path):
    write(whole_folder(tmp_path, "GPT2"), tokenizer_config=settings)
    with pytest.raises(FormatError, match=named):
        tokkit.load(tmp_path)


@pytest.mark.parametrize("name", ["Bert", "GPT2"])
def test_the_older_file_of_roles_wins_with_its_flags(name, tmp_path):
    old = {"pad_token": {"content": "the", "lstrip": True, "normalized": False}}
    config = of_class(name, pad_token="and", do_lower_case=False)
    write(bare_folder(tmp_path, name), tokenizer_config=config, special_tokens_map=old)
    tok = tokkit.load(tmp_path)
    assert tok.spec.roles["pad_token"] == auto(tmp_path).pad_token == "the"
    assert model_ids(tok, "a   the band") == auto(tmp_path).encode("a   the band")


def test_named_extra_tokens_do_not_displace_the_listed_ones(tmp_path):
    extras = {"extra_special_tokens": {"boi_token": "<boi>"}, "additional_special_tokens": ["<z>"]}
    write(whole_folder(tmp_path, "GPT2"), tokenizer_config=of_class("GPT2", **extras))
    assert model_ids(tokkit.load(tmp_path), "<boi><z>") == auto(tmp_path).encode("<boi><z>")


def test_a_template_that_the_config_turns_round_is_refused(tmp_path):
    config = of_class("Nllb", legacy_behaviour=True)
    with pytest.raises(FormatError, match="legacy_behaviour"):
        tokkit.load(write(whole_folder(tmp_path, "XLMRoberta"), tokenizer_config=config))


@pytest.mark.parametrize(
    ("name", "content"),
    [("config.json", "// mine"), ("tokenizer_config.json", ""), ("added_tokens.json", '["<q>"]')],
)
def test_a_damaged_neighbour_stops_the_folder_but_not_the_named_file(name, content, tmp_path):
    (bare_folder(tmp_path, "T5") / name).write_text(content)
    with pytest.raises(FormatError, match=name):
        tokkit.load(tmp_path)
    with pytest.warns(DifferenceWarning, match=name):
        assert tokkit.load(tmp_path / "spiece.model").vocab_size == 600


def test_a_null_role_is_not_guessed(tmp_path):
    write(whole_folder(tmp_path, "Llama"), tokenizer_config=of_class("Llama", bos_token=None))
    tok = tokkit.load(tmp_path)
    assert "<s>" in tok.special_tokens and "bos_token" not in tok.spec.roles
    tok.save(tmp_path / "saved", format="huggingface")
    assert auto(tmp_path / "saved").bos_token is None


def test_the_file_wins_where_the_class_would_rebuild_it(tmp_path):
    tok = trained("bbpe", special_tokens=("<|endoftext|>",))
    tok.save(tmp_path / "tokenizer.json")
    write(tmp_path, tokenizer_config=of_class("GPT2"))
    assert tokkit.load(tmp_path).encode_batch(corpus()) == tok.encode_batch(corpus())
    assert auto(tmp_path)(list(corpus())).input_ids != tok.encode_batch(corpus())


def test_a_rank_file_takes_the_added_tokens_beside_it(tmp_path):
    tok = trained("bbpe")
    tok.save(tmp_path / "ranks.tiktoken")
    write(tmp_path, added_tokens={"<q>": 9000}, special_tokens_map={"eos_token": "<q>"})
    assert model_ids(tokkit.load(tmp_path, split="o200k"), "<q>") == [9000]
    with pytest.warns(DifferenceWarning, match="'<q>'"):
        assert tokkit.load(tmp_path / "ranks.tiktoken", split="o200k").vocab_size == tok.vocab_size


def test_a_complete_file_is_refused_among_another_tokenizers_settings(tmp_path):
    tok = trained("bbpe")
    tok.save(tmp_path, format="huggingface")
    tok.save(tmp_path / "tokenizer.tokkit")
    assert tokkit.load(tmp_path).fingerprint == tok.fingerprint
    write(tmp_path, tokenizer_config={"pad_token": "[PAD]"})
    with pytest.raises(FormatError, match=r"'\[PAD\]'.*name the file"):
        tokkit.load(tmp_path)
    assert tokkit.load(tmp_path / "tokenizer.tokkit").fingerprint == tok.fingerprint


def test_a_prefix_space_that_cannot_apply_is_refused(tmp_path):
    with pytest.raises(ConfigError, match="add_prefix_space does not apply"):
        tokkit.load(whole_folder(tmp_path, "Bert"), add_prefix_space=True)


def test_each_model_type_implies_the_class_that_transformers_takes():
    from transformers.models.auto.tokenization_auto import TOKENIZER_MAPPING_NAMES

    for model_type, ours in classes.BY_MODEL_TYPE.items():
        theirs = TOKENIZER_MAPPING_NAMES.get(model_type) or "TokenizersBackend"
        theirs = theirs.replace("MistralCommonBackend", "TokenizersBackend")
        assert classes.named_class(theirs).family == ours.family, model_type
