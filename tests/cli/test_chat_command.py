import json
from dataclasses import replace

import pytest

import tokkit
from support import chats
from support.chats import TEMPLATES, TOOLS, turns
from tokkit.cli.app import run

MESSAGES = turns("a<|eot|>", "b")


@pytest.fixture
def tok():
    spec = chats.tokenizer().spec
    return tokkit.Tokenizer(replace(spec, metadata={"chat_template": TEMPLATES["llama"]}))


@pytest.fixture
def encode(tok, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TOKKIT_DEBUG", raising=False)
    tok.save("t.tokkit")

    def encode(rows, flags, status=0):
        (tmp_path / "c.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        assert run(["encode", "t.tokkit", "c.jsonl", *flags.split()]) == status
        return capsys.readouterr()[bool(status)]

    return encode


def test_a_line_for_each_chat(tok, encode):
    rows = [{"messages": MESSAGES, "tools": TOOLS}]
    rows.append({"messages": MESSAGES, "chat_template_kwargs": {"note": "n"}})
    lines = encode(rows, "--chat --add-generation-prompt").splitlines()
    assert [list(map(int, line.split())) for line in lines] == [
        tok.encode_chat(MESSAGES, add_generation_prompt=True, **options).ids
        for options in ({"tools": TOOLS}, {"note": "n"})
    ]


def test_the_mask_and_another_field(tok, encode):
    chat = tok.encode_chat(MESSAGES)
    printed = encode([{"turns": MESSAGES}], "--chat --assistant-mask --field turns")
    assert json.loads(printed) == {"ids": chat.ids, "assistant_mask": chat.assistant_mask}


@pytest.mark.parametrize(
    ("row", "flags", "cause"),
    [
        ({"text": "a"}, "--chat", "line 2 has no field 'messages'"),
        ({"messages": "a"}, "--chat", "line 2: messages must be a list"),
        ({"messages": MESSAGES, "chat_template_kwargs": [1]}, "--chat", "must be an object"),
        ({}, "--chat --allowed-special all", "does not go with --chat"),
        ({}, "--assistant-mask", "needs --chat"),
    ],
)
def test_mistakes(encode, row, flags, cause):
    assert cause in encode([{"messages": MESSAGES}, row], flags, status=2)


def test_a_json_array_of_chats(encode, tmp_path, capsys):
    rows = [{"messages": MESSAGES}, {"messages": MESSAGES, "tools": TOOLS}]
    (tmp_path / "c.json").write_text(json.dumps(rows, indent=2))
    assert run(["encode", "t.tokkit", "c.json", "--chat"]) == 0
    assert capsys.readouterr().out == encode(rows, "--chat") != ""
