import random
import warnings
from functools import cache

import pytest
import sentencepiece
import tokenizers

import tokkit
from support.vocab_cases import ENGLISH, KINDS, english
from tokkit.plugin import with_sentencepiece_stages

TOKENS = ["zorb", "ing", "two words", " lead", "end ", "   ", "\n", "a.b(", "<|t|>", "x▁y"]
PARTS = [*TOKENS, " ", " ", "a", "the", ",", "s", "▁", "낱", "\ufdd1"]
RANDOM = random.Random(0)
TEXTS = [
    "a zorb b, zorbs",
    *("".join(RANDOM.choices(PARTS, k=RANDOM.randint(1, 5))) for _ in range(300)),
]


@cache
def lossless(kind):
    if kind == "model":
        return tokkit.Tokenizer(with_sentencepiece_stages(english("bpe").spec)[0])
    return english(kind)


def assert_come_back(tok, texts):
    rows = tok.encode_batch(texts, allowed_special="all")
    assert tok.decode_batch(rows) == texts
    assert tok.decode_batch(tok.encode_batch(texts)) == texts
    for text, ids in zip(texts, rows, strict=True):
        stream = tok.decoder()
        assert "".join(map(stream.push, ids)) + stream.finish() == text
        assert tok.decode_bytes(ids) == text.encode()


@pytest.mark.parametrize("kind", KINDS)
def test_new_tokens_take_the_next_ids(kind):
    old = english(kind)
    new = old.with_tokens(["zqz"]).with_tokens(["<tool>"], special=True)
    assert new.spec.pieces == (*old.spec.pieces, "zqz", "<tool>")
    assert new.encode_batch(ENGLISH) == old.encode_batch(ENGLISH)
    assert new.encode("zqz") == [700]
    assert new.encode("<tool>") == old.encode("<tool>")
    assert new.encode("<tool>", allowed_special=["<tool>"]) == [701]
    assert old.vocab_size == 700


def test_a_token_comes_back_as_typed():
    new = english("bbpe").with_tokens(["café", "두 낱말"])
    assert new.decode(new.encode("a café, 두 낱말")) == "a café, 두 낱말"


def test_a_piece_keeps_its_id_and_adding_twice_changes_nothing():
    old = english("wordpiece")
    new = old.with_tokens(["the", "zqz"])
    assert (new.vocab_size, new.vocab["the"]) == (701, old.vocab["the"])
    assert new.with_tokens(["zqz"]).fingerprint == new.fingerprint
    assert new.with_tokens(["zqz"], special=True).special_tokens["zqz"] == 700


@pytest.mark.parametrize(
    ("kind", "tokens", "message"),
    [
        ("bpe", "abc", "list of strings"),
        ("bpe", [""], "not empty"),
        ("bpe", ["x", "x"], "twice"),
        ("bpe", ["<s>"], "is a special token"),
        ("bpe", ["<0x41>"], "spells other bytes"),
        ("bpe", ["▁the"], "spells other bytes"),
        ("bbpe", ["é"], "spells other bytes"),
    ],
)
def test_mistakes(kind, tokens, message):
    with pytest.raises(tokkit.ConfigError, match=message):
        english(kind).with_tokens(tokens)


@pytest.mark.parametrize("backend", ["native", "reference", "huggingface", "sentencepiece"])
@pytest.mark.parametrize("special", [False, True])
@pytest.mark.parametrize("kind", ["bpe", "unigram", "model"])
def test_text_comes_back(kind, special, backend):
    new = lossless(kind).with_tokens(TOKENS[:4], special=special)
    new = new.with_tokens(TOKENS[4:], special=special)
    there = new.with_backend(backend)
    for allowed in (), "all":
        rows = new.encode_batch(TEXTS, allowed_special=allowed)
        assert there.encode_batch(TEXTS, allowed_special=allowed) == rows
    assert there.encode("azorbs", allowed_special="all").count(700) == 1
    assert_come_back(there, TEXTS)


@pytest.mark.parametrize("special", [False, True])
@pytest.mark.parametrize("kind", ["bpe", "unigram", "model"])
def test_text_comes_back_from_files(kind, special, tmp_path):
    new = lossless(kind).with_tokens(TOKENS, special=special)
    for name in "t.tokkit", "tokenizer.json":
        new.save(tmp_path / name)
        assert_come_back(tokkit.load(tmp_path / name), TEXTS)
    theirs = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    for text in TEXTS:
        ids = new.encode(text, allowed_special="all")
        assert theirs.encode(text).ids == ids
        assert theirs.decode(ids, skip_special_tokens=False) == text


def test_text_comes_back_from_user_defined_symbols(tmp_path):
    with pytest.warns(tokkit.DifferenceWarning, match="added-token-matching"):
        english("bpe").with_tokens(["zorb"]).save(tmp_path / "t.model")
    processor = sentencepiece.SentencePieceProcessor(str(tmp_path / "t.model"))
    assert processor.decode(processor.encode(TEXTS)) == TEXTS
    assert_come_back(tokkit.load(tmp_path / "t.model"), TEXTS)


@pytest.mark.parametrize("kind", ["bpe", "scored merges"])
def test_more_tokens_than_one_pattern_holds(kind, tmp_path):
    tokens = [f"{'token' * 20}{number}q" for number in range(250)]
    text = f"{tokens[-1]} a {tokens[0]}s {tokens[-1]} b"
    new = english(kind).with_tokens(tokens)
    assert_come_back(new, [text])
    with warnings.catch_warnings(action="ignore", category=tokkit.DifferenceWarning):
        assert_come_back(new.with_backend("huggingface"), [text])


def test_saving_warns_of_the_space_after_a_control_piece(tmp_path):
    with pytest.warns(tokkit.DifferenceWarning, match="decoder-rules"):
        english("bpe").with_tokens(["<tool>"], special=True).save(tmp_path / "t.model")


def test_a_stream_holds_nothing_back_after_a_token():
    new = english("bpe").with_tokens(["zorb"])
    assert "".join(map(new.decoder().push, new.encode("a zorb b, zorbs"))) == "a zorb b, zorbs"


def test_older_special_tokens_keep_their_ways():
    old = english("bpe")
    new = old.with_tokens(["<tool>"], special=True)
    ids = old.encode("<s>the end", allowed_special="all")
    assert new.encode("<s>the end", allowed_special="all") == ids
    assert new.decode(ids) == old.decode(ids)


@pytest.mark.parametrize("kind", ["scored merges", "sentencepiece unigram"])
def test_a_model_that_trims_spaces_keeps_those_around_a_plain_token(kind):
    new = english(kind).with_tokens(["zorb"]).with_tokens(["two words", "a.b("])
    texts = [" ".join(text.replace("▁", "").split()) for text in TEXTS]
    assert_come_back(new, texts)
    assert new.encode("a zorb b, (zorbs").count(700) == 2


@pytest.mark.parametrize("backend", ["native", "huggingface"])
def test_a_plain_token_is_lowercased_with_the_text(backend):
    old = tokkit.train("bpe", ENGLISH, vocab_size=700, lowercase=True)
    new = old.with_tokens(["Zorb"]).with_backend(backend)
    ids = new.encode("ZORB a Zorb b, zorbs")
    assert ids.count(700) == 3
    assert new.decode(ids) == "zorb a zorb b, zorbs"
    special = new.with_tokens(["Zorb"], special=True)
    assert special.encode("Zorb a") == old.encode("Zorb a")
    assert special.decode(special.encode("Zorbs", allowed_special="all")) == "Zorbs"


@pytest.mark.parametrize("special", [False, True])
def test_a_normalizing_tokenizer_gives_the_ids_of_add_tokens(special, tmp_path):
    old = tokkit.train("wordpiece", ENGLISH, vocab_size=700, lowercase=True, normalize="nfkc")
    old.save(tmp_path / "tokenizer.json")
    theirs = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    tokens = ["zorbix", "Quux", "ﬁx it", "the"]
    (theirs.add_special_tokens if special else theirs.add_tokens)(tokens)
    new = old.with_tokens(tokens, special=special)
    for text in "Zorbix", "a ZORBIXes zorbix", "quux Quux", "Fix it", "OTHER":
        ids = new.encode(text, allowed_special="all", add_special_tokens=True)
        assert ids == theirs.encode(text).ids


def test_saving_warns_of_a_token_that_tokenizers_would_corrupt(tmp_path):
    english("bbpe").with_tokens(["cafe", "낱말"]).save(tmp_path / "tokenizer.json")
    with pytest.warns(tokkit.DifferenceWarning, match="decodes some tokens wrongly"):
        english("bbpe").with_tokens(["café"]).save(tmp_path / "tokenizer.json")


@pytest.mark.parametrize("kind", ["bpe", "unigram"])
def test_tokens_added_before_and_after_a_tokenizer_json(kind, tmp_path):
    english(kind).with_tokens(TOKENS[5:]).save(tmp_path / "first.json")
    first = tokkit.load(tmp_path / "first.json")
    with pytest.raises(tokkit.ConfigError, match="spells other bytes"):
        first.with_tokens(["▁the"])
    second = first.with_tokens([*TOKENS[:5], "▁zq"])
    second.save(tmp_path / "second.json")
    for tok in second, tokkit.load(tmp_path / "second.json"):
        assert_come_back(tok, [*TEXTS, "zorb▁zq▁zqs"])
