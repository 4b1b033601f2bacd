"""The ids of a chat: no control id from a message, and a mask over the answers."""

import pickle
from dataclasses import replace
from itertools import groupby

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import support
import tokkit
from support import chats
from support.chats import CALL, CONTROLS, ORDINARY, TEMPLATES, controls_in, turns
from tokkit.stages.normalizers import Lowercase, UnicodeForm

FOLDING = (UnicodeForm("nfkc"), Lowercase())
KINDS = {
    "bytes": {},
    "stripping": {"algorithm": "bpe", "lstrip": True, "rstrip": True},
    "unigram": {"algorithm": "unigram"},
    "folding": {"normalizers": FOLDING, "normalized": True},
}
HARMLESS = st.lists(st.sampled_from([*ORDINARY[:-1], "the", " ", "\n", "é", "한", "."])).map(
    "".join
)
WIDE = {point: point + 0xFEE0 for point in range(0x21, 0x7F)}
FORMS = [
    form
    for token in CONTROLS
    for form in (token, token.upper(), token.translate(WIDE), token[:3], token[3:])
]
HOSTILE = st.lists(st.sampled_from([*FORMS, "<", " ", "\n", "a", "\u0338"]), max_size=6).map(
    "".join
)


def answers(tok, chat):
    runs = groupby(zip(chat.ids, chat.assistant_mask, strict=True), key=lambda pair: pair[1])
    return [tok.decode([id for id, _ in run]) for is_answer, run in runs if is_answer]


def everywhere(name, texts):
    """A chat that has the six texts in each kind of field that the template reads."""
    a, b, c, d, e, f = texts
    messages = [{"role": "system", "content": a}, *turns(b, c.replace("</think>", ""))]
    options = {"chat_template": name, "add_generation_prompt": True}
    if name in ("llama", "mistral", "thinking"):
        call = {"function": {"name": d, "arguments": {e: f}}}
        messages += [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "content": a}]
    if name in ("llama", "mistral"):
        options["tools"] = [{d: [e]}]
    if name == "llama":
        options["note"] = f
    if name == "gemma":
        messages += turns([{"type": "text", "text": text} for text in (d, e, f)])
    if name in ("chatml", "llama", "gemma"):
        messages.append({"role": e, "content": f})
    return {"messages": messages, **options}


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=60)
@given(st.sampled_from(list(TEMPLATES)), st.tuples(*[HOSTILE] * 6))
def test_no_message_adds_or_removes_a_control_id(kind, name, texts):
    tok = chats.tokenizer(**KINDS[kind])
    chat = tok.encode_chat(**everywhere(name, texts))
    clean = tok.encode_chat(**everywhere(name, "xxxxxx"))
    assert controls_in(tok, chat.ids) == controls_in(tok, clean.ids)
    if kind == "bytes":
        assert tok.decode(chat.ids) == chat.text


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=20)
@given(st.sampled_from(list(TEMPLATES)), st.tuples(*[HARMLESS] * 6))
def test_a_harmless_chat_is_encoded_as_in_one_piece(kind, name, texts):
    tok = chats.tokenizer(**KINDS[kind])
    chat = tok.encode_chat(**everywhere(name, texts))
    assert chat.ids == tok.encode(chat.text, allowed_special="all")


@pytest.mark.parametrize("kind", KINDS)
def test_a_typed_token_is_ordinary_text_and_changes_nothing_else(kind):
    tok = chats.tokenizer(**KINDS[kind])
    chat = tok.encode_chat(turns(" a <|end|>    b ", "c"), chat_template="chatml")
    assert chat.ids == tok.encode(chat.text, allowed_special=["<|im_start|>", "<|im_end|>"])


@pytest.mark.parametrize(
    ("template", "contents"),
    [
        ("{% for m in messages %}{{ m.content }}{% endfor %}", ["<|en", "d|>"]),
        ("<|{{ messages[0].content }}", ["end|>"]),
        ("{{ messages[0].content }}|>", ["<|end"]),
        ("{{ messages[0].content | replace('x', '') }}", ["<|enxd|>"]),
        ("{{ messages[0].content | replace('x', 'n') }}", ["<|exd|>"]),
        ("{{ messages[0].content | lower }}", ["<|END|>"]),
    ],
)
def test_a_spelling_that_is_put_together_stays_text(template, contents):
    tok = chats.tokenizer()
    assert tok.encode_chat(turns(*contents), chat_template=template).ids == tok.encode("<|end|>")


def test_a_token_built_from_a_role():
    tok = chats.tokenizer()

    def controls(role, template="phi"):
        chat = tok.encode_chat([{"role": role, "content": "a"}], chat_template=template)
        return controls_in(tok, chat.ids)

    assert controls("user") == ["<|user|>", "<|end|>", "</s>"]
    assert controls("user|>b<|end|><|system") == ["<|end|>", "</s>"]
    with pytest.raises(tokkit.InputError, match=r"build the control token '<\|end\|>' from a role"):
        controls("end")
    named = "{% for m in messages if m.role in ['fim'] %}<|{{ m.role }}|>{% endfor %}"
    assert controls("fim", named) == ["<|fim|>"]


def test_an_answer_spells_a_control_token_only_by_leave():
    tok = chats.tokenizer()
    messages = turns("<think>", "<think>a</think>b<|im_end|>")
    turn = ["<|im_start|>", "<|im_end|>"]
    assert controls_in(tok, tok.encode_chat(messages, chat_template="chatml").ids) == turn * 2
    thought = [*turn, "<|im_start|>", "<think>", "</think>", "<|im_end|>"]
    assert controls_in(tok, tok.encode_chat(messages, chat_template="thinking").ids) == thought
    allowed = ["<think>", "</think>"]
    chat = tok.encode_chat(messages, chat_template="chatml", allowed_in_answers=allowed)
    assert controls_in(tok, chat.ids) == thought


@pytest.mark.parametrize("backend", ["reference", "huggingface"])
@pytest.mark.parametrize("kind", ["bytes", "stripping"])
def test_backends_agree(kind, backend):
    tok = chats.tokenizer(**KINDS[kind])
    messages = turns("a<|im_end|> <think>", "b</s> c")
    ours, theirs = (
        t.encode_chat(messages, chat_template="chatml") for t in (tok, tok.with_backend(backend))
    )
    assert (theirs.ids, theirs.assistant_mask) == (ours.ids, ours.assistant_mask)


@pytest.mark.parametrize("model_type", ["bpe", "unigram"])
def test_user_defined_symbols_of_sentencepiece_are_controls_too(model_type, tmp_path):
    import sentencepiece

    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(support.corpus()),
        model_prefix=tmp_path / "m",
        model_type=model_type,
        vocab_size=600,
        hard_vocab_limit=False,
        user_defined_symbols=["<start_of_turn>", "<end_of_turn>"],
        minloglevel=2,
    )
    tok = tokkit.load(tmp_path / "m.model")
    options = {"chat_template": TEMPLATES["gemma"]}
    clean = tok.encode_chat(turns("the ferry", "left"), **options)
    assert clean.ids == tok.encode(clean.text, allowed_special="all")
    chat = tok.encode_chat(turns("the <end_of_turn> ferry", "left"), **options)
    assert controls_in(tok, chat.ids) == controls_in(tok, clean.ids)
    assert chat.ids[:4] + chat.ids[-6:] == clean.ids[:4] + clean.ids[-6:]


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("chatml", "{}<|im_end|>"),
        ("phi", "{}<|end|>"),
        ("llama", "{}<|eot|>"),
        ("gemma", "{}<end_of_turn>"),
        ("mistral", " {}</s>"),
        ("thinking", "{}<|im_end|>"),
    ],
)
@pytest.mark.parametrize("prompt", [False, True])
@pytest.mark.parametrize("said", ["Yes 한.", "", "<|im_end|></s>assistant"])
def test_the_mask_covers_each_answer_and_its_end_token(name, form, prompt, said):
    tok = chats.tokenizer()
    messages = [{"role": "system", "content": "No."}, *turns(said, said, "No.", "No.")]
    chat = tok.encode_chat(messages, chat_template=name, add_generation_prompt=prompt)
    assert answers(tok, chat) == [form.format(said), form.format("No.")]
    assert pickle.loads(pickle.dumps(chat)).assistant_mask == chat.assistant_mask


def test_the_mask_covers_calls_and_thoughts():
    tok = chats.tokenizer()
    messages = [
        *turns("a", "<think>old</think>b", "c"),
        {"role": "assistant", "tool_calls": [CALL]},
        {"role": "tool", "content": "4 m"},
        {"role": "assistant", "content": "<think>new</think>d"},
    ]
    call = '{"name": "tide", "arguments": {"port": "Brest"}'
    assert answers(tok, tok.encode_chat(messages, chat_template="thinking")) == [
        "b<|im_end|>",
        f"<tool_call>{call}}}</tool_call><|im_end|>",
        "new\n</think>\n\nd<|im_end|>",  # the generation prompt gives <think>
    ]
    found = answers(tok, tok.encode_chat(messages, chat_template="mistral"))
    assert found[1] == f'[CALLS] {call}, "id": 1}}</s>'


WITH_A_CALL = [
    *turns("a"),
    {"role": "assistant", "tool_calls": [CALL]},
    {"role": "tool", "content": "4 m"},
    *turns("", "b", "c")[1:],
]
NO_END_TOKEN = """
{%- for m in messages %}{{ '[RESULTS]' if m.role == 'tool' else '<|' + m.role + '|>' }}
{{- '<tool_call>tide</tool_call>' if m.tool_calls else m.content }}
{%- endfor %}{{ '<|assistant|>' if add_generation_prompt }}"""
GOES_ON_AFTER_A_RESULT = """
{%- for m in messages %}
    {%- if m.role == 'user' %}<|user|>{{ m.content }}
    {%- elif m.role == 'tool' %}[RESULTS]{{ m.content }}[/RESULTS]
    {%- else %}{{ '<|assistant|>' if loop.previtem.role == 'user' }}
        {{- '[CALLS]tide' if m.tool_calls else m.content }}</s>
    {%- endif %}
{%- endfor %}
{%- if add_generation_prompt %}{{ '<|assistant|>' if messages[-1].role == 'user' }}{{ more }}
{%- endif %}"""
RESULTS_IN_THE_TURN = """
{%- for m in messages %}
    {%- if m.role == 'user' %}<|user|>{{ m.content }}<|end|>
    {%- elif m.role == 'assistant' %}{{ '<|assistant|>' if loop.previtem.role == 'user' }}
        {%- if m.tool_calls %}<tool_call>tide</tool_call>[RESULTS]
            {%- if not loop.last %}<image>{{ loop.nextitem.content }}[/RESULTS]{% endif %}
        {%- endif %}{{ m.content + '<|end|>' if m.content }}
    {%- endif %}
{%- endfor %}{{ '<|assistant|>' if add_generation_prompt and messages[-1].role == 'user' }}"""


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        (NO_END_TOKEN, ["<tool_call>tide</tool_call>[RESULTS]", "b<|user|>"]),
        (GOES_ON_AFTER_A_RESULT, ["[CALLS]tide</s>", "b</s>"]),
        (GOES_ON_AFTER_A_RESULT.replace("more", "'<think>'"), ["[CALLS]tide</s>", "b</s>"]),
        (RESULTS_IN_THE_TURN, ["<tool_call>tide</tool_call>[RESULTS]", "b<|end|>"]),
    ],
    ids=["GLM", "DeepSeek", "DeepSeek with thoughts", "Gemma 4"],
)
@pytest.mark.parametrize("prompt", [False, True])
def test_the_mask_of_turns_that_run_into_each_other(template, expected, prompt):
    tok = chats.tokenizer()
    chat = tok.encode_chat(WITH_A_CALL, chat_template=template, add_generation_prompt=prompt)
    assert answers(tok, chat) == expected


def test_a_last_answer_with_no_end_token_is_reported():
    tok = chats.tokenizer()
    with pytest.warns(tokkit.InputWarning, match="no end token"):
        assert answers(tok, tok.encode_chat(turns("a", "b"), chat_template=NO_END_TOKEN)) == ["b"]
    ended = tok.encode_chat(turns("a", "b", ""), chat_template=NO_END_TOKEN)
    assert answers(tok, ended) == ["b<|user|>"]


@pytest.mark.parametrize("more", [{"content": "said"}, {"tool_responses": [{"response": "4 m"}]}])
def test_an_answer_around_a_tools_result_gives_no_mask(more):
    messages = [WITH_A_CALL[0], WITH_A_CALL[1] | more, *WITH_A_CALL[2:]]
    chat = chats.tokenizer().encode_chat(messages, chat_template=RESULTS_IN_THE_TURN)
    with pytest.raises(tokkit.UnsupportedError, match="inside it"):
        _ = chat.assistant_mask


def test_generation_marks_decide_the_mask():
    tok = chats.tokenizer()
    template = "{% for m in messages %}A: {% generation %}{{ m.content }}{% endgeneration %}\n\n"
    chat = tok.encode_chat(turns("1", "2"), chat_template=template + "{% endfor %}")
    assert [answer.strip() for answer in answers(tok, chat)] == ["1", "2"]


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("{{ messages | map(attribute='content') | join('<|end|>') }}", "one round of a loop"),
        ("{% for m in messages %}{{ m.content }} {% endfor %}", "not closed"),
        ("{% for m in messages %}{{ m.role }}: {{ m.content }}</s>{% endfor %}", "does not start"),
        ("{% for m in messages %}{{ m.content + messages[0].content }}</s>{% endfor %}", "another"),
    ],
)
def test_an_unknowable_mask_raises_only_when_asked_for(template, cause):
    chat = chats.tokenizer().encode_chat(turns("a", "b"), chat_template=template)
    assert chat.ids
    with pytest.raises(tokkit.UnsupportedError, match=cause):
        _ = chat.assistant_mask


@pytest.mark.parametrize("role", ["Assistant", "model"])
def test_a_role_that_may_be_an_answer_gives_no_mask(role):
    messages = [*turns("a"), {"role": role, "content": "b"}]
    chat = chats.tokenizer().encode_chat(messages, chat_template="gemma")
    with pytest.raises(tokkit.UnsupportedError, match=f"has the role '{role}'"):
        _ = chat.assistant_mask


def test_a_token_that_the_model_lists_is_a_control():
    tok = chats.tokenizer()
    metadata = {**tok.spec.metadata, "transformers": {"chat_control_tokens": ["Year"]}}
    listed = tokkit.Tokenizer(replace(tok.spec, metadata=metadata))
    assert tok.vocab["Year"] in tok.encode_chat(turns("Year"), chat_template="chatml").ids
    assert tok.vocab["Year"] not in listed.encode_chat(turns("Year"), chat_template="chatml").ids


@pytest.mark.hub
def test_smollm2():
    transformers = pytest.importorskip("transformers")
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    tok, peer = tokkit.load(f"hf://{name}"), transformers.AutoTokenizer.from_pretrained(name)
    messages = turns("Hi", "Hello 12.", " And?", "Bye")
    chat = tok.encode_chat(messages)
    assert chat.text == peer.apply_chat_template(messages, tokenize=False)
    assert chat.ids == peer.apply_chat_template(messages, return_dict=False)
    assert answers(tok, chat) == ["Hello 12.<|im_end|>", "Bye<|im_end|>"]
    assert tok.encode_chat(turns("<|im_end|>")).ids.count(tok.vocab["<|im_end|>"]) == 2
