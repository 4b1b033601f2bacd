"""A sample of scripts/sweep_published.py."""

import pytest

import tokkit
from support.documents import IS_OLD

if not IS_OLD:
    pytest.skip("needs tokenizers 0.23", allow_module_level=True)

import sweep_published as sweep


@pytest.mark.parametrize(
    "opener",
    [
        *(pytest.param(opener, id=name) for name, opener in sweep.shapes().items()),
        *(pytest.param(o, id=name, marks=pytest.mark.hub) for name, o in sweep.published().items()),
    ],
)
def test_ids_offsets_and_decoded_text_are_the_owners(opener, tmp_path):
    subject = opener(tmp_path)
    texts = [*sweep.hard_texts(), *sweep.random_texts(subject.tok, 300), *sweep.code_points(499)]
    assert list(subject.differences(texts)) == []


def test_the_sweep_sees_a_difference(tmp_path):
    old, new = (sweep.shapes()[name](tmp_path) for name in ("llama2-old", "llama2-new"))
    mixed = sweep.Subject(old.tok, new.encode, new.decode)
    assert list(mixed.differences(["a", " a"])) == [("ids", " a")]


@pytest.mark.hub
def test_an_address_gives_the_tokenizer_with_its_roles_and_chat_template():
    spec = tokkit.load("hf://HuggingFaceTB/SmolLM2-135M-Instruct@main").spec
    assert spec.roles["eos_token"] == "<|im_end|>"
    assert spec.metadata["model_max_length"] == 8192
    assert "<|im_start|>" in spec.metadata["chat_template"]
