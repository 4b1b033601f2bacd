import json
import shutil

import pytest

import tokkit
from support.model_folders import auto, write
from tokkit.conformance.auditing.advice import advise
from tokkit.conformance.auditing.copies import open_copies

ABOUT_IDS = {"eos-does-not-end-turn", "role-id-differs", "written-id-differs"}


@pytest.mark.hub
@pytest.mark.parametrize(
    ("name", "stage"),
    [
        ("HuggingFaceTB/SmolLM2-135M-Instruct", "splitter"),
        ("google/flan-t5-small", "splitter"),
        ("distilbert/distilgpt2", None),
    ],
)
def test_published_models(name, stage):
    report = tokkit.audit(f"hf://{name}")
    stages = {cause.stage for cause in report.differences if cause.subject == "AutoTokenizer"}
    assert "AutoTokenizer" in report.versions
    assert stage in stages if stage else report.ok


@pytest.mark.hub
@pytest.mark.parametrize(
    "name",
    [
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        "FacebookAI/roberta-base",
        "FacebookAI/xlm-roberta-base",
        "albert/albert-base-v2",
        "google-bert/bert-base-uncased",
        "google-t5/t5-small",
        "openai-community/gpt2",
        "openai/whisper-tiny",
        "sentence-transformers/all-mpnet-base-v2",
    ],
)
def test_sound_ids_raise_no_alarm(name):
    found = open_copies(f"hf://{name}")
    advice = advise([copy for copy in found.copies if copy.judge is None], found.folder)
    assert found.copies[0].spec.metadata["roles"], "There was nothing to hold the ids to."
    assert [item for item in advice if item.name in ABOUT_IDS] == []


@pytest.mark.hub
def test_a_chat_model_with_its_base_models_eos_token(tmp_path, few_probes):
    source = open_copies("hf://HuggingFaceTB/SmolLM2-135M-Instruct").folder
    for name in "tokenizer.json", "generation_config.json":
        shutil.copyfile(source / name, tmp_path / name)
    config = json.loads((source / "tokenizer_config.json").read_text("utf-8"))
    write(tmp_path, tokenizer_config=config | {"eos_token": "<|endoftext|>"})
    assert ABOUT_IDS & {item.name for item in tokkit.audit(tmp_path).advice} == {"role-id-differs"}
    write(tmp_path, generation_config={"eos_token_id": auto(tmp_path).eos_token_id})
    names = {item.name for item in tokkit.audit(tmp_path).advice}
    assert ABOUT_IDS & names == {"eos-does-not-end-turn"}
