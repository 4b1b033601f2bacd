"""`with_settings`, and the flags of `train` that stand for it."""

import json
import shlex

import pytest
import tokenizers

import run_examples
import support
import tokkit
from tokkit.cli.app import run
from tokkit.errors import InputWarning

SPECIAL = ["<|bos|>", "<|eos|>", "<|user|>", "<|assistant|>", "<|a:1|>"]
CHAT = (
    "{{ bos_token }}{% for m in messages %}\n"
    "{{ '<|' + m.role + '|>' + m.content + eos_token }}{% endfor %}"
)
ROLES = {"bos_token": "<|bos|>", "eos_token": "<|eos|>"}
SETTINGS = {"template": "<|bos|> $A", "roles": ROLES, "chat_template": CHAT}
MESSAGES = [{"role": "user", "content": "Hi  there"}, {"role": "assistant", "content": "Yes"}]


def trained(algorithm):
    return tokkit.train(algorithm, support.corpus(), vocab_size=1200, special_tokens=SPECIAL)


@pytest.fixture(scope="module")
def tok():
    return trained("bbpe")


def test_templates_mean_what_they_do_in_tokenizers(tok, library, tmp_path):
    single, pair = "<|bos|> $A <|eos|>", "<|bos|> $B:2 <|eos|> $A:1 <|eos|>:1"
    tok.save(tmp_path / "tokenizer.json")
    theirs = library.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    theirs.post_processor = tokenizers.processors.TemplateProcessing(
        single, pair, list(tok.special_tokens.items())
    )
    ours = tok.with_settings(template=single, pair_template=pair)
    assert ours.encode("one", add_special_tokens=True) == theirs.encode("one").ids
    row, expected = (
        ours.encode_padded(["one"], pairs=["two"], pad_token="<|eos|>"),
        theirs.encode("one", "two"),
    )
    assert row["input_ids"].tolist() == [expected.ids]
    assert row["token_type_ids"].tolist() == [expected.type_ids]


def test_a_new_template_goes_around_each_text_of_a_pair(tok):
    ended = tok.with_settings(template="$A <|a:1|>", roles={"pad_token": "<|eos|>"})
    expected = [*tok.encode("a"), 4, *tok.encode("b"), 4]
    assert ended.encode_padded(["a"], pairs=["b"])["input_ids"].tolist() == [expected]
    assert "token_type_ids" not in ended.spec.template.input_names
    assert ended.with_settings(template="$A").spec.template == tok.spec.template


def test_what_is_left_out_stays(tok):
    whole = tok.with_settings(**SETTINGS)
    assert whole.with_settings().spec == whole.spec
    changed = whole.with_settings(roles={"pad_token": "<|eos|>", "bos_token": None})
    assert changed.spec.roles == {"eos_token": "<|eos|>", "pad_token": "<|eos|>"}
    assert changed.fingerprint == whole.fingerprint != tok.fingerprint


@pytest.mark.parametrize("algorithm", ["bbpe", "bpe", "unigram"])
def test_auto_tokenizer_gives_the_same(algorithm, library, tmp_path):
    transformers = pytest.importorskip("transformers")
    tok = trained(algorithm).with_settings(**SETTINGS)
    tok.save(tmp_path, format="huggingface")
    auto, text = transformers.AutoTokenizer.from_pretrained(tmp_path), "  if a:\n        b  "
    assert (auto.bos_token, auto.eos_token) == ("<|bos|>", "<|eos|>")
    assert auto(text)["input_ids"] == [tok.vocab["<|bos|>"], *tok.encode(text)]
    assert auto.apply_chat_template(MESSAGES, return_dict=False) == tok.encode_chat(MESSAGES).ids


def test_stored_switches_and_padding_follow(tok, library, tmp_path):
    tok.with_settings(**SETTINGS).save(tmp_path, format="huggingface")
    stored = library.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    stored.enable_padding(pad_id=0, pad_token="<|bos|>")
    stored.save(str(tmp_path / "tokenizer.json"))
    config = tmp_path / "tokenizer_config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"add_bos_token": True}))
    new = tokkit.load(tmp_path).with_settings(template="$A", roles={"pad_token": "<|eos|>"})
    assert new.encode_padded(["", "a"])["input_ids"].tolist() == [[1], tok.encode("a")]
    new.save(tmp_path, format="huggingface")
    assert "add_bos_token" not in json.loads(config.read_text())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"template": "<|bos|> "}, "single quotes"),
        ({"template": "<|bos|>$A"}, "with spaces"),
        ({"template": "$A $B"}, r"exactly \$A for"),
        ({"template": ["$A"]}, "must hold"),
        ({"template": "<s> $A"}, "'<s>', which is not one of the special tokens"),
        ({"template": "a $A"}, "'a', which is not"),
        ({"pair_template": "$A $A"}, r"exactly \$A \$B"),
        ({"roles": {"bos": "<|bos|>"}}, "Did you mean 'bos_token'"),
        ({"roles": {"bos_token": 0}}, "has 0"),
        ({"roles": ["<|bos|>"]}, "mapping"),
        ({"chat_template": ""}, "empty"),
        ({"chat_template": "chat.jinja"}, "Give Jinja text"),
        ({"chat_template": ["{{ a }}"]}, "must be a text"),
        ({"chat_template": "{{ a"}, "not valid Jinja"),
        ({"chat_template": CHAT}, "reads bos_token"),
        ({"chat_template": {"default": "{{ a }}", "b": "<|end|>{{ a }}"}}, r"'<\|end\|>'"),
        ({"chat_template": "{{ '<|my_' + messages[0].role + '|>' }}"}, "my_user"),
    ],
)
def test_what_does_not_fit_is_refused(tok, settings, message):
    with pytest.raises(tokkit.ConfigError, match=message):
        tok.with_settings(**settings)


def test_the_unknown_token_is_the_models():
    with pytest.raises(tokkit.ConfigError, match="gives '<unk>'"):
        trained("bpe").with_settings(roles={"unk_token": "<|eos|>"})


def test_marks_in_plain_text_are_warned_of(tok):
    with pytest.warns(InputWarning, match=r"writes \[INST\] as plain text"):
        tok.with_settings(chat_template="[INST]{{ messages[0].content }}")


@pytest.fixture
def train(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TOKKIT_DEBUG", raising=False)
    (tmp_path / "chat.jinja").write_text(CHAT.replace("\n", "\r\n"), encoding="utf-8-sig")
    (tmp_path / "a.txt").write_text("\n".join(support.corpus()), encoding="utf-8")
    flags = ["--template=<|bos|> $A", "--chat-template=chat.jinja"]
    flags += [f"--special-token={token}" for token in SPECIAL]
    flags += [f"--role={role}={token}" for role, token in ROLES.items()]
    return lambda line: run(["train", *flags, *line.split()])


@pytest.mark.parametrize(
    ("size", "path"), [("--vocab-size", "t.tokkit"), ("--sweep", "t-400.tokkit")]
)
def test_the_flags_give_the_same(tok, train, size, path):
    assert train(f"bbpe a.txt {size} 400 -o t.tokkit") == 0
    made, expected = tokkit.load(path).spec, tok.with_settings(**SETTINGS).spec
    assert (made.template, made.metadata) == (expected.template, expected.metadata)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--role pad_token=<pad>", "'<pad>', which is not"),
        ("--role pad_token", "ROLE=TOKEN"),
        ("--role bos_token=none", "twice"),
        ("--pair-template $A", "--pair-template $A must hold"),
    ],
)
def test_wrong_flags_are_refused_before_training(train, capsys, flags, message):
    assert train(f"bbpe a.txt --vocab-size 900000 -o t.tokkit {flags}") == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    "line",
    [
        'parity_bpe --mix mix.toml --set ratios={"a":1,"b":2}',
        "parity_bpe --mix mix.toml --parallel mix.toml",
        "bbpe a.txt " + " ".join(f"--whole-token=<{number}>" for number in range(100)),
    ],
    ids=["ratios", "parallel", "whole tokens"],
)
def test_no_option_puts_off_the_refusal(train, capsys, tmp_path, line):
    (tmp_path / "mix.toml").write_text('groups.a.paths = "a.txt"\ngroups.b.paths = "a.txt"')
    assert train(f"{line} --vocab-size 900000 -o t.tokkit --role pad_token=<pad>") == 2
    assert "'<pad>', which is not" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "lost"),
    [
        ("bbpe a.txt -o t.json", "bos_token, "),
        ("bbpe a.txt -o t.tiktoken", "chat template"),
        ("bpe a.txt -o t.model", "chat template"),
        ("parity_bpe --mix mix.toml --parallel mix.toml -o t.json", "chat template"),
    ],
)
def test_a_setting_that_the_format_would_drop_is_refused(train, capsys, tmp_path, line, lost):
    (tmp_path / "mix.toml").write_text('groups.a.paths = "a.txt"\ngroups.b.paths = "a.txt"')
    assert train(f"{line} --vocab-size 900000") == 2
    assert lost in capsys.readouterr().err.partition("has no place for the")[2]


def test_a_sentencepiece_model_has_a_place_for_bos_but_none_for_pairs(train):
    flags = ["--special-token=<B>", "--role=bos_token=<B>", "--template=<B> $A", "-o", "t.model"]
    assert run(["train", "bpe", "a.txt", "--vocab-size=900", *flags]) == 0
    assert tokkit.load("t.model").spec.roles["bos_token"] == "<B>"
    assert run(["train", "bpe", "a.txt", "--vocab-size=900", *flags, "--pair-template=$B $A"]) == 2


def test_a_run_is_kept_if_its_settings_could_not_be_tried_first(train, capsys, monkeypatch):
    monkeypatch.setattr("tokkit.cli.trained_output._miniature", lambda *arguments: None)
    assert train("bbpe a.txt --vocab-size 400 -o t.json --role pad_token=<pad>") == 2
    assert "kept in t.tokkit" in capsys.readouterr().err
    assert tokkit.load("t.tokkit").vocab_size == 400


def test_the_command_of_the_guide(train, library, tmp_path):
    transformers = pytest.importorskip("transformers")
    blocks = dict(run_examples.blocks(support.ROOT / "docs/guides/train-for-chat.md"))
    (tmp_path / "mix.toml").write_text(blocks["toml"])
    (tmp_path / "a.txt").rename("corpus.txt")
    (tmp_path / "src").symlink_to(json.__path__[0])
    assert run(shlex.split(blocks["sh"].replace("\\\n", ""))[1:]) == 0
    auto, ours = (
        transformers.AutoTokenizer.from_pretrained("my-tokenizer"),
        tokkit.load("my-tokenizer"),
    )
    assert auto("a")["input_ids"] == [ours.vocab["<|bos|>"], *ours.encode("a")]
    assert auto.apply_chat_template(MESSAGES, return_dict=False) == ours.encode_chat(MESSAGES).ids
