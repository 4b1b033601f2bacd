import json
import shlex
from dataclasses import replace

import pytest

import support
import tokkit
from tokkit.cli.app import run
from tokkit.convert import convert
from tokkit_plugins.tiktoken.format import TiktokenFormat


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    support.trained("bbpe", special_tokens=("<|end|>",)).save("source.tokkit")
    return "source.tokkit"


@pytest.mark.parametrize(
    ("algorithm", "options", "target", "owner"),
    [
        ("bbpe", {}, "x.tiktoken", "tiktoken"),
        ("bbpe", {"split": "gpt2", "special_tokens": ("<s>",)}, "vocab.json", "tokenizers"),
        ("wordpiece", {"lowercase": True}, "vocab.txt", "tokenizers"),
        ("bpe", {"merges": 300, "end_of_word": "</w>"}, "x.codes", "subword-nmt"),
    ],
)
def test_the_owner_gives_the_same_ids(library, algorithm, options, target, owner, tmp_path):
    tok = support.trained(algorithm, **options)
    result = convert(tok, tmp_path / target)
    assert result.ok and result.owner.startswith(owner)
    assert all(item.equal > 0.9 * item.texts > 100 for item in result.comparisons)
    reread = tokkit.load(tmp_path / target, **result.load_options)
    assert reread.encode("Tokens 토큰") == tok.encode("Tokens 토큰")


def test_the_printed_settings_load_the_result(source, capsys):
    assert run(["convert", source, "x.tiktoken"]) == 0
    settings = shlex.split(capsys.readouterr().out.partition("Load them with")[2])
    assert run(["convert", "x.tiktoken", "back.tokkit", *settings]) == 0
    assert tokkit.load("back.tokkit").vocab == tokkit.load(source).vocab


def test_a_wrong_result_is_found_on_the_users_text(source, tmp_path, monkeypatch, capsys):
    open_with_owner = TiktokenFormat.open_with_owner

    def faulty(self, request):
        owner = open_with_owner(self, request)
        return replace(
            owner, encode_batch=lambda texts: owner.encode_batch([t.strip("§") for t in texts])
        )

    monkeypatch.setattr(TiktokenFormat, "open_with_owner", faulty)
    (tmp_path / "mine.txt").write_text("fine\nnot§\n", encoding="utf-8")
    assert run(["convert", source, "x.tiktoken", "--verify", "mine.txt", "--json"]) == 1
    report = json.loads(capsys.readouterr().out)
    assert [example["text"] for example in report["comparisons"][0]["examples"]] == ["not§"]
    assert run(["convert", source, "x.tiktoken", "--verify", "mine.txt"]) == 1
    assert "differs on" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["x.tiktoken", "--verify", "missing.txt"], "missing.txt"),
        (["x.tiktoken", "--verify", "bad.txt"], "line 2"),
        (["x.tiktoken", "--format", "bert"], "not wordpiece"),
    ],
)
def test_a_mistake_leaves_the_target_alone(arguments, message, source, tmp_path, capsys):
    (tmp_path / "x.tiktoken").write_text("mine")
    (tmp_path / "bad.txt").write_bytes(b"fine\n\xff\n")
    assert run(["convert", source, *arguments]) == 2
    assert message in capsys.readouterr().err
    assert (tmp_path / "x.tiktoken").read_text() == "mine"


@pytest.mark.parametrize(
    ("algorithm", "names"),
    [
        ("bpe", ["a.json", "b.model", "c.json"]),
        ("unigram", ["a.json", "b.model", "c.json"]),
        ("bbpe", ["a.json", "b.tiktoken", "c.json"]),
    ],
)
def test_tokenizer_json_goes_to_other_libraries(algorithm, names, tmp_path):
    tok = original = support.trained(algorithm)
    for name in names:
        result = convert(tok, tmp_path / name)
        assert result.ok and result.owner, name
        tok = tokkit.load(tmp_path / name, **result.load_options)
    assert tok.encode_batch(support.corpus()) == original.encode_batch(support.corpus())


@pytest.mark.parametrize("write", [tokkit.Tokenizer.save, convert])
def test_a_file_that_would_be_loaded_instead_is_named(write, tmp_path, recwarn):
    old, new = support.trained("wordpiece"), support.trained("wordpiece", lowercase=True)
    old.save(tmp_path, format="huggingface")
    write(old, tmp_path, format="bert")
    assert not recwarn
    with pytest.warns(tokkit.DifferenceWarning, match="will read tokenizer.json, which has other"):
        write(new, tmp_path, format="bert")
