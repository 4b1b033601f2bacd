"""Saving tells of the roles and the chat template that do not come back."""

from dataclasses import replace

import pytest

import support
import tokkit
from support.faulty import FaultyFormat
from tokkit.cli.app import run
from tokkit.convert import convert

TEMPLATE = "{{ messages[0].content }}"


@pytest.fixture
def tok():
    tok = support.trained("bbpe").with_tokens(["<s>", "<|end|>"], special=True)
    roles = {"bos_token": "<s>", "eos_token": "<|end|>"}
    return tok.with_settings(roles=roles, chat_template=TEMPLATE)


def keeping(*keys):
    return FaultyFormat(lambda spec: replace(spec, metadata={k: spec.metadata[k] for k in keys}))


@pytest.mark.parametrize("save", [tokkit.Tokenizer.save, convert])
@pytest.mark.parametrize(
    ("kept", "lost"),
    [
        ([], "eos_token, chat_template"),
        (["roles"], "chat_template"),
        (["chat_template"], "eos_token"),
    ],
)
def test_a_plugins_format_need_not_declare_the_loss(tok, tmp_path, register, save, kept, lost):
    register(keeping(*kept))
    with pytest.warns(tokkit.InputWarning, match=f"these settings: {lost}\\. ") as caught:
        save(tok, tmp_path / "a.faulty")
    assert [warning.filename for warning in caught] == [__file__]


def test_what_a_lone_tokenizer_json_loses_is_what_transformers_misses(tok, tmp_path):
    transformers = pytest.importorskip("transformers")
    with pytest.warns(tokkit.InputWarning, match="eos_token, chat_template"):
        tok.save(path := tmp_path / "tokenizer.json")
    peer = transformers.PreTrainedTokenizerFast(tokenizer_file=str(path))
    assert (peer.eos_token, peer.chat_template) == (None, None)


def test_the_command_tells_of_the_loss(tok, tmp_path, capsys):
    tok.save(source := tmp_path / "a.tokkit")
    assert run(["convert", str(source), str(tmp_path / "a.tiktoken")]) == 0
    assert "a.tiktoken does not keep these settings: eos_token, chat" in capsys.readouterr().err


@pytest.mark.filterwarnings("error")
def test_files_that_keep_them_give_no_warning(tok, tmp_path, register):
    register(keeping("roles", "chat_template"))
    tok.save(tmp_path / "model", format="huggingface")
    for name in "a.faulty", "a.tokkit", "model/tokenizer.json":  # the last, beside its settings
        tok.save(tmp_path / name)
        spec = tokkit.load(tmp_path / name).spec
        assert (spec.roles["eos_token"], spec.metadata["chat_template"]) == ("<|end|>", TEMPLATE)


def test_a_format_that_only_writes_still_saves(tok, tmp_path, register):
    class WriteOnly(FaultyFormat):
        def read(self, request):
            raise NotImplementedError

    register(WriteOnly())
    tok.save(tmp_path / "a.faulty")
    assert tokkit.load(tmp_path / "a.faulty", format="tokkit").spec == tok.spec
