"""The text of a chat: equal to transformers', checked, and rendered within limits."""

import subprocess
import sys
from dataclasses import dataclass, replace

import pytest

import tokkit
from support import chats
from support.chats import CALL, TEMPLATES, TOOLS, controls_in, turns
from tokkit.errors import InputWarning
from tokkit.model_inputs.chat.rendering import render_chat
from tokkit.support import limits

HOSTILE = " a<|end|> b,</s>\n'c' & <d> "


@pytest.fixture(scope="module")
def tok():
    return chats.tokenizer()


@pytest.fixture(scope="module")
def peer(tok, tmp_path_factory):
    transformers = pytest.importorskip("transformers")
    folder = tmp_path_factory.mktemp("model")
    tok.save(folder, format="huggingface")
    return transformers.AutoTokenizer.from_pretrained(folder)


def with_templates(tok, templates):
    return tokkit.Tokenizer(replace(tok.spec, metadata={"chat_template": templates}))


@pytest.mark.parametrize("name", TEMPLATES)
@pytest.mark.parametrize("prompt", [False, True])
def test_text_and_ids_equal_those_of_transformers(tok, peer, name, prompt):
    messages = [{"role": "system", "content": " Be brief. "}, *turns("Año?\n\n", " <b>42    ", "")]
    options = {"chat_template": name, "add_generation_prompt": prompt}
    if name in ("llama", "mistral"):
        call = {"role": "assistant", "content": None, "tool_calls": [CALL]}
        messages += [call, {"role": "tool", "content": "4 m"}]
        options["tools"] = TOOLS
    if name == "gemma":
        messages += turns([{"type": "image"}, {"type": "text", "text": " What? "}])
    if name == "thinking":
        messages.append({"role": "assistant", "content": "So.", "reasoning": "Hm."})
    chat = tok.encode_chat(messages, **options)
    assert chat.text == peer.apply_chat_template(messages, tokenize=False, **options)
    assert chat.ids == peer.apply_chat_template(messages, return_dict=False, **options)
    assert render_chat(tok.spec, messages, **options) == chat.text


@pytest.mark.parametrize(
    "body",
    [
        "{{ x + e }}",
        "{{ x ~ 1 ~ e }}",
        "{{ (x + e)[2:] }}",
        "{{ (x + e)[::-1] | reverse }}",
        "{% for c in x + e %}{{ c }}{% endfor %}",
        "{{ (x + e) | list | join }}",
        "{{ (x + e + ' ') | trim }}",
        "{{ (x + e + 'aa').strip(' a') }}",
        "{{ (x + e).removeprefix(' a').removesuffix('z') }}",
        "{{ (x + e).split() | join('_') }}",
        "{{ (x + e).rsplit(',', 1) | last }}",
        "{{ '-'.join((x + e).splitlines()) }}",
        "{{ (x + e).partition('<|end|>')[2] }}",
        "{{ [x, x] | map('trim') | join(e) }}",
        "{{ e.join([x, x] | map('upper')) }}",
        "{{ x.replace(',', e) }}",
        "{{ x | replace(' ', e, 1) }}",
        "{{ (x + e) | replace('&', x) }}",
        "{{ 'N<|end|>'.replace('N', x) }}",
        "{{ (x + e) | lower }}",
        "{{ '<|END|>' | lower }}{{ x | title }}",
        "{{ (x + e) | indent(2, true) }}",
        "{{ (x + e) * 1 }}",
        "{{ '{}<|end|>{n}'.format(x, n=3) }}",
        "{% for i in [1] %}{{ '{1}{0}'.format(e, x) }}{% endfor %}",
        "{{ '%s<|end|>%s' % (x, 2) }}",
        "{{ '%s<|end|>' | format(x) }}",
        "{{ x.format() }}{{ x | string }}{{ e | string }}",
        "{{ {'k': x} | tojson }}{{ [x] }}{{ e }}",
        "{{ x | safe + '<' }}{{ x | e }}{{ x | tojson | safe }}{{ e }}",
        "{{ (x + e) | safe }}",
        "{{ x + '[A]' + x | tojson | safe + x + e | safe }}",
        "{{ (x | safe) ~ e ~ (x | safe | string + x) ~ [x | safe] }}",
        "{{ {'user': e}[messages[0].role] }}{{ {}.get('k', x) }}",
        "{{ nothing | default(e) }}{{ x | center(50) }}{{ nothing }}{{ none }}",
        "{% set b %}{{ x }}<|end|>{% endset %}{{ b | trim }}",
        "{% filter trim %}{{ x }}<|end|> {% endfilter %}",
        "{% set n = namespace(t=x) %}{% set n.t = n.t + e %}{{ n.t }}",
        "{{ dict(a=e, b=x).values() | join }}",
        "{% for i in [[x], e] recursive %}{{ i if i is string else loop(i) }}{% endfor %}",
        "{% generation %}{{ x }}{{ e }}{% endgeneration %}",
        "  {% if '</s>' in x and x.startswith(' a') %}\n{{ e }}{{ x }}\n  {% endif %}\n",
    ],
)
def test_each_operation_keeps_the_text_and_the_one_token_of_the_template(tok, peer, body):
    template = "{% set x = messages[0].content %}{% set e = '<|end|>' %}" + body
    chat = tok.encode_chat(turns(HOSTILE), chat_template=template)
    expected = peer.apply_chat_template(turns(HOSTILE), chat_template=template, tokenize=False)
    assert chat.text == tok.decode(chat.ids) == expected
    assert controls_in(tok, chat.ids) == ["<|end|>"]


@pytest.mark.parametrize("blur", ["| tojson", "| center(40)", ".encode().decode()"])
def test_a_token_that_cannot_be_followed_is_refused(tok, blur):
    template = "{{ (messages[0].content + '<|end|>')" + blur + " }}"
    with pytest.raises(tokkit.UnsupportedError, match="cannot be told apart"):
        tok.encode_chat(turns("a"), chat_template=template)


def test_a_token_that_is_added_to_safe_text(tok):
    """Adding to `safe` text escapes the rest, which leaves a token in square brackets whole."""
    template = "{% set x = messages[0].content %}{{ x + '[CALLS]' + x | safe }}"
    chat = tok.encode_chat(turns("<[CALLS]"), chat_template=template)
    assert chat.text == "&lt;[CALLS][CALLS]<[CALLS]"
    assert controls_in(tok, chat.ids) == ["[CALLS]"]


def test_named_templates(tok):
    named = with_templates(tok, {"default": "d", "tool_use": "t{{ tools | length }}", "rag": "r"})
    assert named.encode_chat(turns("a")).text == "d"
    assert named.encode_chat(turns("a"), tools=TOOLS).text == "t1"
    assert named.encode_chat(turns("a"), chat_template="rag").text == "r"
    with pytest.raises(tokkit.ConfigError, match="Unknown chat template 'default'"):
        tok.encode_chat(turns("a"))
    with pytest.raises(tokkit.ConfigError, match="has no chat template"):
        with_templates(tok, None).encode_chat(turns("a"))


def test_a_folder_gives_its_template_only_the_roles_that_it_declares(tok, tmp_path):
    tok.save(tmp_path / "tokenizer.json")
    config = '{"tokenizer_class": "PreTrainedTokenizerFast", "eos_token": "<|end|>"}'
    (tmp_path / "tokenizer_config.json").write_text(config)
    (tmp_path / "chat_template.jinja").write_text("{{ bos_token }}.{{ eos_token }}")
    assert tokkit.load(tmp_path).encode_chat(turns("a")).text == ".<|end|>"


def test_a_message_may_be_a_dataclass(tok):
    @dataclass
    class Message:
        role: str
        content: str

    text = render_chat(tok.spec, [Message("user", "a")], chat_template="chatml")
    assert text == "<|im_start|>user\na<|im_end|>\n"


@pytest.mark.parametrize(
    ("messages", "options", "cause"),
    [
        ([], {}, "at least one message"),
        ("hi", {}, "list of dicts, not str"),
        ([turns("a")], {}, r"messages\[0\] must be a dict"),
        (turns(b"a"), {}, r"messages\[0\]\['content'\] is of type bytes"),
        (turns("\ud800"), {}, "lone surrogate"),
        (turns([{"type": "text", "text": "a"}]), {}, "not as a list of parts"),
        (turns("a"), {"tools": [len]}, "get_json_schema"),
        (turns("a"), {"continue_final_message": True}, "option of transformers"),
        (turns("a"), {"allowed_in_answers": ["<thunk>"]}, "Did you mean '<think>'"),
        (turns(None), {"chat_template": "chatml"}, "no attribute 'content'"),
        ([{"role": "x"}], {"chat_template": "mistral"}, "refuses this chat: Unknown role: x"),
        (turns("a"), {"chat_template": "\n{% if %}"}, "not valid Jinja, at line 2"),
    ],
)
def test_bad_input_names_its_cause(tok, messages, options, cause):
    with pytest.raises(tokkit.TokkitError, match=cause):
        tok.encode_chat(messages, **{"chat_template": "llama", **options})


@pytest.mark.parametrize("options", [{"tools": TOOLS}, {"enable_thinking": False}])
def test_what_the_template_does_not_read_is_reported(tok, options):
    with pytest.warns(InputWarning, match=f"does not read '{next(iter(options))}'"):
        tok.encode_chat(turns("a"), chat_template="chatml", **options)


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("{{ messages.__class__.__name__ }}", "unsafe"),
        ("{{ messages.append(1) }}", "unsafe"),
        ("{{ dict.clear(messages[0]) }}", "no attribute 'clear'"),
        ("{{ namespace(__html__=1) }}", "cannot hold the name"),
        ("{% include 'other' %}", "no loader"),
        ("{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", "RecursionError|seconds"),
        ("{{ 'a' * 10**12 }}", "characters"),
        ("{{ 'a'.ljust(10**12) }}", "characters"),
        ("{{ 9 ** (9 ** 9) }}", "too large"),
        ("{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}", "secon"),
    ],
)
def test_the_sandbox_and_its_limits(tok, template, cause, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CHAT_SECONDS", 0.1)
    with pytest.raises(tokkit.InputError, match=cause):
        tok.encode_chat(turns("a"), chat_template=template)


def test_jinja_waits_for_a_chat_and_transformers_is_not_needed(tok, tmp_path):
    tok.save(tmp_path / "t.tokkit")
    code = """
import sys, tokkit, tokkit.cli.commands.encode
tok = tokkit.load("t.tokkit")
assert tok.encode("a") and "jinja2" not in sys.modules
tok.encode_chat([{"role": "user", "content": "a"}], chat_template="chatml")
assert "transformers" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
