"""Saved folders and `as_transformers()`, against transformers' own tokenizer."""

import pickle
from dataclasses import replace

import pytest

import support
import tokkit
from support.random_calls import roberta_folder

transformers = pytest.importorskip("transformers")
pytestmark = pytest.mark.torch

TEXTS = ["the tokenizer reads text.", "", "한국어 [SEP] <s> don't , stop " * 3]
PAIRS = ["a question?", "b", "and one more"]
CHAT = "{% for m in messages %}{{ m.role }}: {{ m.content }}{{ sep_token }}{% endfor %}"
ALL = {
    "return_token_type_ids": True,
    "return_special_tokens_mask": True,
    "return_offsets_mapping": True,
    "return_length": True,
}


def saved_and_opened(tok, folder):
    tok.save(folder, format="huggingface")
    return transformers.AutoTokenizer.from_pretrained(folder)


@pytest.fixture
def both(tmp_path):
    spec = support.trained("wordpiece").spec
    tok = tokkit.Tokenizer(replace(spec, metadata={**spec.metadata, "chat_template": CHAT}))
    return tok.as_transformers(), saved_and_opened(tok, tmp_path / "saved")


@pytest.mark.parametrize("algorithm", ["bpe", "bbpe", "wordpiece", "unigram", "word"])
def test_a_saved_folder_opens_with_the_same_ids_and_roles(algorithm, tmp_path):
    tok = support.trained(algorithm, special_tokens=("<s>", "<pad>"))
    opened, texts = saved_and_opened(tok, tmp_path), [*support.hard_texts(), *TEXTS]
    expected = tok.encode_batch(texts, add_special_tokens=True, allowed_special="all")
    assert opened(texts)["input_ids"] == expected
    assert opened.special_tokens_map == tok.spec.roles
    assert len(opened) == tok.vocab_size


@pytest.mark.parametrize("model", ["gpt2", "roberta", "bert", "t5", "llama"])
def test_a_models_config_does_not_make_its_class_rebuild_the_pipeline(model, tmp_path):
    tok = support.trained("bbpe", special_tokens=("<s>", "<pad>"))
    transformers.AutoConfig.for_model(model).save_pretrained(tmp_path)
    opened, texts = saved_and_opened(tok, tmp_path), [*support.hard_texts(), *TEXTS]
    assert opened(texts)["input_ids"] == tok.encode_batch(texts, allowed_special="all")
    assert opened.special_tokens_map == tok.spec.roles


def test_a_saved_roberta_keeps_the_type_ids_of_its_windows(tmp_path):
    original = transformers.AutoTokenizer.from_pretrained(roberta_folder(tmp_path / "original"))
    saved = saved_and_opened(tokkit.load(tmp_path / "original"), tmp_path / "saved")
    options = WINDOWS | ALL | {"truncation": "only_second"}
    assert saved("a", TEXTS[2], **options).data == original("a", TEXTS[2], **options).data


def queries(batch, row):
    return [
        (batch.tokens(row), batch.word_ids(row), batch.sequence_ids(row)),
        [batch.char_to_token(row, at, side) for at in range(12) for side in (0, 1)],
        [(batch.token_to_chars(row, at), batch.token_to_word(row, at)) for at in range(8)],
        [batch.word_to_tokens(row, word, 1) for word in range(4)],
        (batch.word_to_chars(row, 0, 1), batch.char_to_word(row, 5)),
    ]


WINDOWS = {"max_length": 16, "truncation": "only_first", "return_overflowing_tokens": True}
CALLS = [
    lambda t: dict(t(TEXTS[0])),
    lambda t: dict(t(TEXTS[0], PAIRS[0], **ALL)),
    lambda t: dict(t(TEXTS, PAIRS, padding=True, pad_to_multiple_of=8, **ALL)),
    lambda t: dict(t(list(zip(TEXTS, PAIRS, strict=True)), truncation=True, max_length=9)),
    lambda t: dict(t(TEXTS, padding="max_length", max_length=12, padding_side="left", **ALL)),
    lambda t: dict(t(TEXTS, PAIRS, stride=2, **WINDOWS, **ALL)),
    lambda t: dict(t(TEXTS, add_special_tokens=False, split_special_tokens=True)),
    lambda t: dict(t([text.split() for text in PAIRS], is_split_into_words=True, **ALL)),
    lambda t: t(TEXTS[2].split(), is_split_into_words=True).word_ids(),
    lambda t: [queries(t(TEXTS, PAIRS, padding=True), row) for row in range(3)],
    lambda t: t(TEXTS, padding=True, return_tensors="np")["input_ids"].tolist(),
    lambda t: t(TEXTS[0], text_target=PAIRS[0])["labels"],
    lambda t: dict(t.pad([t(text) for text in TEXTS])),
    lambda t: (t.encode(TEXTS[0]), t.tokenize(TEXTS[2]), t.num_special_tokens_to_add(pair=True)),
    lambda t: t.batch_decode(t(TEXTS)["input_ids"], skip_special_tokens=True),
    lambda t: (t.decode(7), t.decode([2, 900, 10**6], clean_up_tokenization_spaces=True)),
    lambda t: t.convert_tokens_to_string(["the", "##n", "not a piece"]),
    lambda t: (t.convert_tokens_to_ids(["the", "no such"]), t.convert_ids_to_tokens([0, 900])),
    lambda t: (len(t), t.vocab_size, t.get_vocab(), t.all_special_ids, t.added_tokens_decoder),
    lambda t: dict(t.apply_chat_template([{"role": "user", "content": "the text"}])),
    lambda t: (t.add_tokens(["zzz"]), t.add_special_tokens({"eos_token": "<e>"}), t("zzz<e>").data),
    lambda t: pickle.loads(pickle.dumps(t))(TEXTS).data,
]


def test_calls_give_what_transformers_gives(both):
    for number, call in enumerate(CALLS):
        assert call(both[0]) == call(both[1]), number


def test_save_pretrained_keeps_what_was_changed(both, tmp_path):
    ours = both[0]
    ours.add_special_tokens({"eos_token": "<e>"})
    ours.padding_side = "left"
    ours.save_pretrained(tmp_path / "v1.0")
    opened = transformers.AutoTokenizer.from_pretrained(tmp_path / "v1.0")
    assert (opened.eos_token_id, opened.padding_side) == (ours.eos_token_id, "left")
    assert opened.chat_template == CHAT


def test_a_pickled_batch_keeps_its_encodings_and_leaves_its_tokenizer_behind(both):
    ours, theirs = (tokenizer(TEXTS[0]) for tokenizer in both)
    assert len(pickle.dumps(ours)) < 2000
    copied = pickle.loads(pickle.dumps(ours))
    assert type(copied) is transformers.BatchEncoding
    assert (copied.data, copied.word_ids()) == (theirs.data, theirs.word_ids())


def test_what_the_first_release_pickled():
    stored = pickle.loads((support.FIXTURES / "formats" / "as-transformers-1.pickle").read_bytes())
    tokenizer = pickle.loads(stored["tokenizer"])
    assert isinstance(tokenizer, transformers.PreTrainedTokenizerFast)
    assert tokenizer(stored["texts"], padding=True, truncation=True).data == stored["padded"]
    assert (tokenizer.eos_token, tokenizer.chat_template) == ("<e>", "{{ eos_token }}")
    assert pickle.loads(stored["batch"]).data == stored["padded"]


def test_options_are_obeyed_or_refused():
    tok = support.trained("wordpiece")
    tokenizer = tok.as_transformers(model_max_length=4, padding_side="left", eos_token="<e>")
    ids = tokenizer("<e>", padding="max_length")["input_ids"]
    assert tokenizer.convert_ids_to_tokens(ids) == ["[PAD]", "[CLS]", "<e>", "[SEP]"]
    with pytest.raises(tokkit.ConfigError, match=r"do_lower_case.*accelerate"):
        tok.as_transformers(do_lower_case=True)


@pytest.mark.parametrize(
    ("format", "algorithm", "options"),
    [
        ("gpt2", "bbpe", {"split": "gpt2"}),
        ("gpt2", "bbpe", {"split": "gpt2", "special_tokens": ("<s>", "<pad>")}),
        ("bert", "wordpiece", {}),
        ("bert", "wordpiece", {"lowercase": True, "special_tokens": ("<s>",)}),
    ],
)
def test_gpt2_and_bert_folders_open_with_the_same_ids(format, algorithm, options, tmp_path):
    tok = support.trained(algorithm, **options).with_tokens(["Ferryman"])
    tok.save(tmp_path, format=format)
    opened = transformers.AutoTokenizer.from_pretrained(tmp_path)
    texts = [*TEXTS, *support.hard_texts(), "a Ferryman, a ferryman <pad> <|endoftext|>"]
    expected = tok.encode_batch(texts, add_special_tokens=True, allowed_special="all")
    assert opened(texts)["input_ids"] == expected
    assert len(opened) == tok.vocab_size
