import re
import string
from collections import Counter
from dataclasses import replace
from functools import cache

import pytest

import support
import tokkit
from support.vocab_cases import ENGLISH, KINDS, KOREAN, english, tokens, unreachable
from tokkit.plugin import BYTE_ALPHABET, BYTE_PIECES, MergeBpe, Template, TemplatePart, Unigram
from tokkit.vocab import prune

TEXTS = ENGLISH[:12]
every_kind = pytest.mark.parametrize("kind", KINDS)


def least_size(tok, texts):
    with pytest.raises(tokkit.ConfigError, match="too small") as caught:
        prune(tok, texts, vocab_size=1)
    return int(re.search(r"Use vocab_size=(\d+) or more", str(caught.value))[1])


@cache
def pruned(kind):
    """With room for only some of the pieces that the texts use."""
    return prune(english(kind), TEXTS, vocab_size=least_size(english(kind), TEXTS) + 100)


@every_kind
def test_the_map_leads_to_the_same_pieces_with_no_hole(kind):
    old, result = english(kind), pruned(kind)
    new = result.tokenizer
    assert list(result.new_ids.values()) == list(range(new.vocab_size))
    assert list(result.new_ids) == sorted(result.new_ids)
    assert new.spec.pieces == tuple(old.spec.pieces[token] for token in result.new_ids)
    assert None not in new.spec.pieces
    assert new.special_tokens == {s: result.new_ids[i] for s, i in old.special_tokens.items()}


@every_kind
def test_no_piece_is_stranded(kind):
    new = pruned(kind).tokenizer
    skipped = {*new.special_tokens, *BYTE_PIECES}
    if "unigram" not in kind:  # it has no merges, and a piece may score below its parts
        assert unreachable(new, [i for p, i in new.vocab.items() if p not in skipped]) == []
    old = english(kind)
    assert new.decode_batch(new.encode_batch(TEXTS)) == old.decode_batch(old.encode_batch(TEXTS))


@every_kind
def test_the_report_is_what_encoding_gives(kind):
    result = pruned(kind)
    assert result.before.tokens == tokens(english(kind), TEXTS)
    assert result.after.tokens == tokens(result.tokenizer, TEXTS) > result.before.tokens
    assert result.after.unknown == result.before.unknown


@every_kind
def test_with_room_for_all_that_is_used_the_tokens_stay(kind):
    old = english(kind)
    result = prune(old, TEXTS[:3], vocab_size=650)
    assert result.tokenizer.vocab_size == 650
    expected = [[result.new_ids[token] for token in row] for row in old.encode_batch(TEXTS[:3])]
    assert result.tokenizer.encode_batch(TEXTS[:3]) == expected


@every_kind
def test_every_size_from_the_least_is_exact(kind):
    least = least_size(english(kind), TEXTS[:1])
    for size in (least, least + 1, least + 17, 699):
        assert prune(english(kind), TEXTS[:1], vocab_size=size).tokenizer.vocab_size == size


@pytest.mark.parametrize("kind", ["bpe", "scored merges", "bbpe", "ranks", "unigram"])
def test_byte_tokens_stay_so_any_text_comes_back(kind):
    new = pruned(kind).tokenizer
    assert set(BYTE_ALPHABET if new.spec.is_byte_level else BYTE_PIECES) <= set(new.vocab)
    assert new.decode(new.encode(KOREAN[0])) == KOREAN[0]


@pytest.mark.parametrize("kind", ["bbpe", "wordpiece", "unigram"])
def test_backend_order_and_counts_change_nothing(kind):
    size, old = pruned(kind).tokenizer.vocab_size, english(kind).with_backend("reference")
    assert prune(old, Counter(TEXTS[::-1]), vocab_size=size).new_ids == pruned(kind).new_ids


def test_a_rare_piece_stays_for_the_common_one_made_from_it():
    model = MergeBpe(("a", "b", "c", "ab", "abc", "cc"), (("a", "b"), ("ab", "c"), ("c", "c")))
    result = prune(tokkit.Tokenizer(tokkit.Spec(model)), {"abc": 9, "cc": 5}, vocab_size=5)
    assert result.tokenizer.spec.model.merges == (("a", "b"), ("ab", "c"))


def test_unigram_keeps_what_saves_tokens_and_not_what_is_common():
    model = Unigram(("a", "b", "ab", "bbbbbb", "▁", "▁▁"), (-3, -3, -1, -2, -3, -1))
    old = tokkit.Tokenizer(tokkit.Spec(model))
    assert "bbbbbb" in prune(old, {"ab": 20, "bbbbbb": 10}, vocab_size=3).tokenizer.vocab
    assert "▁▁" in prune(old, {"ab": 5, "▁▁": 50}, vocab_size=4).tokenizer.vocab


def test_spare_room_goes_to_the_script_of_the_texts():
    new = prune(support.trained("unigram"), ["나는 간다"], vocab_size=400).tokenizer
    assert [
        piece
        for piece in new.vocab
        if re.search("[가-힣]", piece) and set(piece) - set("▁나는간다")
    ]
    assert not [piece for piece in new.spec.pieces[257:] if re.search("[a-z].|.[a-z]", piece)]


def test_templates_padding_and_added_tokens_follow():
    tok = english("bbpe").with_tokens(["<end>", "<pad>"], special=True).with_tokens(["zqz"])
    parts = (TemplatePart("A"), TemplatePart(ids=(700,)))
    padding = {"pad_id": 701, "pad_token": "<pad>"}
    spec = replace(tok.spec, template=Template(parts, parts), metadata={"padding": padding})
    new = prune(tokkit.Tokenizer(spec), TEXTS, vocab_size=300).tokenizer
    assert new.encode("zqz", add_special_tokens=True) == [299, 297]
    assert new.spec.metadata["padding"] == {"pad_id": 298, "pad_token": "<pad>"}


def test_a_word_vocabulary_keeps_its_commonest_words():
    tok = tokkit.train("word", ["a b c d"])
    assert set(prune(tok, ["d d b b b c"], vocab_size=3).tokenizer.vocab) >= {"b", "d"}


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in ("bbpe", "ranks")])
def test_printable_ascii_stays(kind):
    old = english(kind)
    new = prune(old, ["a"], vocab_size=least_size(old, ["a"])).tokenizer
    words = [word for char in string.printable[:94] for word in (char, f"a{char}a", f"a{char}")]
    assert new.decode_batch(new.encode_batch(words)) == old.decode_batch(old.encode_batch(words))
    assert {"z", "##z"} & old.vocab.keys() <= new.vocab.keys()


@pytest.mark.parametrize("algorithm", ["bpe", "unigram", "wordpiece", "char"])
@pytest.mark.parametrize("keep", ["나다", ["나", "다"], ["다나"]])
def test_keep_names_more_characters(algorithm, keep):
    options = {"byte_fallback": False} if algorithm in ("bpe", "unigram") else {}
    old = support.trained(algorithm, **options)
    size = least_size(old, ["a"]) + 8
    for named, comes_back in ((), False), (keep, True):
        new = prune(old, ENGLISH, vocab_size=size, keep=named).tokenizer
        assert (new.decode(new.encode("나다")) == "나다") == comes_back


def test_keep_names_pieces_and_texts():
    old = english("bpe")
    size = least_size(old, ["a"]) + 12
    new = prune(old, ["a"], vocab_size=size, keep=["▁the", "which"]).tokenizer
    pieces = [[token.piece for token in tok.segment("the which")] for tok in (old, new)]
    assert pieces[0] == pieces[1]
    with pytest.raises(tokkit.ConfigError, match="keep names '나', which the tokenizer cannot"):
        prune(english("wordpiece"), TEXTS, vocab_size=600, keep="나")


def test_mistakes():
    with pytest.raises(tokkit.ConfigError, match="Use vocab_size=699 or less"):
        prune(english("ranks"), TEXTS, vocab_size=700)
    with pytest.raises(tokkit.ConfigError, match="vocab_size must be a whole number"):
        prune(english("bpe"), TEXTS, vocab_size=1.5)
    with pytest.raises(tokkit.InputError, match="empty"):
        prune(english("bpe"), [""], vocab_size=500)
