import re
from collections import Counter
from dataclasses import replace
from functools import cache

import pytest

import support
import tokkit
from support.vocab_cases import ENGLISH, KINDS, KOREAN, english, tokens, unreachable
from tokkit.plugin import ByteLevel, MergeBpe, Word, spelled_bytes
from tokkit.vocab import extend

OTHER_SCRIPTS = ["日本語の文章、そして中文的句子。", "Привет, мир", "ก็ได้ 🙂 naïve  x"]
every_kind = pytest.mark.parametrize("kind", KINDS)


@cache
def with_hangul(kind):
    return extend(english(kind), support.corpus(), add=600, script="Hangul")


def new_pieces(result):
    return [result.tokenizer.spec.pieces[token] for token in result.old_ids]


@every_kind
def test_old_ids_keep_their_pieces(kind):
    old, result = english(kind), with_hangul(kind)
    assert result.tokenizer.spec.pieces[:700] == old.spec.pieces
    assert result.tokenizer.vocab_size == 1300
    assert list(result.old_ids) == list(range(700, 1300))
    assert result.tokenizer.special_tokens == old.special_tokens


@every_kind
def test_other_scripts_keep_their_ids(kind):
    texts = ENGLISH + OTHER_SCRIPTS + [text for text in support.hard_texts() if text.isascii()]
    assert with_hangul(kind).tokenizer.encode_batch(texts) == english(kind).encode_batch(texts)


@every_kind
def test_every_new_piece_is_reachable(kind):
    assert unreachable(with_hangul(kind).tokenizer, range(700, 1300)) == []
    unconfined = extend(english(kind), ENGLISH, add=200).tokenizer
    assert unreachable(unconfined, range(700, 900)) == []


@every_kind
def test_the_report_is_what_encoding_gives(kind):
    result = with_hangul(kind)
    for tok, tally in (english(kind), result.before), (result.tokenizer, result.after):
        ids = [token for row in tok.encode_batch(support.corpus()) for token in row]
        unknown = tok.vocab.get(tok.spec.roles.get("unk_token"))
        assert (tally.tokens, tally.unknown) == (len(ids), ids.count(unknown))
    if result.before.unknown:
        assert result.after.unknown < result.before.unknown / 3


@pytest.mark.parametrize("kind", ["bpe", "scored merges", "bbpe", "ranks", "unigram"])
def test_korean_gets_shorter_and_comes_back(kind):
    old, result = english(kind), with_hangul(kind)
    new = result.tokenizer
    assert tokens(new, KOREAN) < 0.45 * tokens(old, KOREAN)
    assert new.decode_batch(new.encode_batch(KOREAN)) == old.decode_batch(old.encode_batch(KOREAN))
    for text in KOREAN:
        spelled_out = [old for i in new.encode(text) for old in result.old_ids.get(i, [i])]
        assert spelled_out == old.encode(text)


@pytest.mark.parametrize("kind", ["bpe", "wordpiece", "unigram", "classic"])
def test_new_pieces_keep_to_the_script(kind):
    form = re.compile("(▁|##)?[가-힣ㄱ-ㅣ]+(</w>)?")
    assert all(map(form.fullmatch, new_pieces(with_hangul(kind))))


def test_new_byte_pieces_keep_to_the_script():
    result = extend(english("bbpe"), {"(가나)abc 가x나 日本 1가": 5}, add=5, script="hangul")
    pieces = list(map(spelled_bytes, new_pieces(result)))
    assert all(piece in " 가나".encode() for piece in pieces)


def test_several_scripts():
    texts = {"ひらがな カタカナー 漢字 abc 가나": 3}
    result = extend(english("bpe"), texts, add=12, script=["Hiragana", "Katakana"])
    assert set("".join(new_pieces(result))) - {"▁"} == set("ひらがなカタナー")


def test_bpe_goes_on_as_training_would():
    longer = tokkit.train("bbpe", ENGLISH, vocab_size=800, special_tokens=["<s>"])
    assert extend(english("bbpe"), ENGLISH, add=100).tokenizer.spec.model == longer.spec.model


@pytest.mark.parametrize("kind", ["bbpe", "scored merges", "wordpiece", "unigram"])
def test_backend_order_and_counts_change_nothing(kind):
    texts = KOREAN[:6] * 2
    one = extend(english(kind), texts, add=200)
    other = extend(english(kind).with_backend("reference"), Counter(texts[::-1]), add=200)
    assert (one.tokenizer.spec, one.old_ids) == (other.tokenizer.spec, other.old_ids)
    assert (one.after, other.tokenizer.backend) == (other.after, "reference")


@pytest.mark.parametrize("kind", ["bpe", "bbpe", "wordpiece", "unigram"])
def test_no_new_piece_spells_a_token_that_is_there(kind):
    old = english(kind).with_tokens(["zqzq", "▁zqzq", "Ġzqzq"], special=True).with_tokens(["jxj"])
    result = extend(old, {"zqzq zqzq": 50, "qjxjq": 90, "zzqq": 1}, add=4)
    assert len(result.tokenizer.vocab) == result.tokenizer.vocab_size == 708
    assert not [piece for piece in new_pieces(result) if "jx" in piece]
    assert result.tokenizer.encode("jxj zqzq", allowed_special="all").count(703) == 1
    assert result.after.tokens == tokens(
        result.tokenizer, ["zqzq zqzq"] * 50 + ["qjxjq"] * 90 + ["zzqq"]
    )


def test_a_typed_mark_does_not_become_the_mark():
    new = extend(english("classic"), {"a</w>b": 9}, add=5).tokenizer
    assert new.decode(new.encode("a</w>b")) == "a</w>b"


def test_an_unreachable_old_piece_is_not_learned_again():
    model = MergeBpe(("a", "b", "c", "ab"), ())
    old = tokkit.Tokenizer(tokkit.Spec(model))
    assert new_pieces(extend(old, {"ab": 9, "bc": 1}, add=1)) == ["bc"]


def test_unigram_keeps_its_scores():
    old, new = english("unigram without bytes"), with_hangul("unigram without bytes").tokenizer
    assert new.spec.model.scores[:700] == old.spec.model.scores
    assert new.spec.model.unknown_score == old.spec.model.unknown_score
    assert all((score * 128).is_integer() for score in new.spec.model.scores)


def test_unigram_on_bytes():
    spec = replace(english("unigram").spec, normalizers=(), splitters=(ByteLevel(),))
    new = extend(tokkit.Tokenizer(spec), {"éé": 5}, add=3).tokenizer
    assert len(new.spec.model.tokenize(Word("Ã©Ã©"))) <= 2
    with pytest.raises(tokkit.UnsupportedError, match="Leave script out"):
        extend(tokkit.Tokenizer(spec), ["é"], add=1, script="Latin")


@pytest.mark.parametrize("kind", ["bpe", "bbpe", "wordpiece", "unigram"])
def test_too_little_to_learn_names_the_bound(kind):
    with pytest.raises(tokkit.ConfigError, match=r"nothing left to learn.*no Hangul piece"):
        extend(english(kind), ENGLISH, add=1, script="Hangul")
    with pytest.raises(tokkit.ConfigError, match=r"Add \d+ or fewer") as caught:
        extend(english(kind), ["가나다 나라"], add=500)
    most = int(re.search(r"Add (\d+)", str(caught.value))[1])
    assert extend(english(kind), ["가나다 나라"], add=most).tokenizer.vocab_size == 700 + most


@pytest.mark.parametrize(
    ("texts", "options", "error", "message"),
    [
        (["a"], {"add": 0}, tokkit.ConfigError, "add must be a whole number"),
        (["a"], {"add": 1 << 24}, tokkit.ConfigError, "over the limit"),
        (["a"], {"add": 1, "script": "Hangeul"}, tokkit.ConfigError, "Hangul"),
        (["a"], {"add": 1, "script": []}, tokkit.ConfigError, "needs a name"),
        (["a"], {"add": 1, "character_coverage": 2}, tokkit.ConfigError, "at most 1"),
        ([], {"add": 1}, tokkit.InputError, "empty"),
        ("text", {"add": 1}, tokkit.InputError, "str"),
    ],
)
def test_mistakes(texts, options, error, message):
    with pytest.raises(error, match=message):
        extend(english("bpe"), texts, **options)


def test_only_subword_tokenizers_are_extended():
    with pytest.raises(tokkit.UnsupportedError, match="with_tokens"):
        extend(support.trained("word"), ["a"], add=1)
    with pytest.raises(tokkit.ConfigError, match=r"tokkit\.load"):
        extend("ko.tokkit", ["a"], add=1)
