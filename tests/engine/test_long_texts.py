"""A batch keeps its ids when new words wait their turn, and when a text is encoded in parts."""

import random

import pytest

import tokkit
from support import kernel_cases as cases
from tokkit.engine.cuts import Cuts
from tokkit.engine.native import long_texts
from tokkit.stages.bpe import MergeBpe
from tokkit.stages.lookup import Lookup
from tokkit.stages.splitters import Whitespace


@pytest.fixture
def cuts_made(monkeypatch):
    made, cut_places = [], long_texts.cut_places

    def record(cuts, text):
        made.extend(places := cut_places(cuts, text))
        return places

    monkeypatch.setattr(long_texts, "LONG_LENGTH", 8)
    monkeypatch.setattr(long_texts, "PART_LENGTH", 3)
    monkeypatch.setattr(long_texts, "cut_places", record)
    return made


def outcome(tok, texts, **options):
    try:
        return tok.encode_batch(texts, **options)
    except tokkit.InputError as error:
        return str(error)


def test_parts_give_the_ids_of_the_whole(cuts_made):
    for seed in range(100):
        rng = random.Random(seed)
        spec, texts = cases.random_case(rng)
        texts = [text[:100] for text in texts]
        options = {"allowed_special": rng.choice(["all", ()]), "add_special_tokens": seed % 2 == 0}
        expected = outcome(tokkit.Tokenizer(spec, backend="reference"), texts, **options)
        assert outcome(tokkit.Tokenizer(spec), texts, **options) == expected, seed
    assert len(cuts_made) > 500


def test_a_count_in_parts_is_that_of_the_whole(cuts_made, monkeypatch):
    monkeypatch.setattr("tokkit.tokenizer._LONG_TO_COUNT", 1)
    for seed in range(60):
        rng = random.Random(seed)
        spec, texts = cases.random_case(rng)
        tok, options = tokkit.Tokenizer(spec), {"add_special_tokens": seed % 2 == 0}
        for text in texts:
            try:
                ids = tok.encode(text, **options)
            except tokkit.InputError:
                with pytest.raises(tokkit.InputError):
                    tok.count(text, **options)
            else:
                assert tok.count(text, **options) == len(ids), seed
    assert len(cuts_made) > 500


def test_a_lead_in_need_not_be_a_word(cuts_made):
    tok = tokkit.Tokenizer(tokkit.Spec(Lookup(["one", "two"]), splitters=[Whitespace()]))
    assert tok.encode_batch(["one two two one"]) == [[0, 1, 1, 0]]
    assert tok.count("one two " * 1000) == 2000
    assert cuts_made


@pytest.mark.parametrize("threads", [1, 3])
def test_new_words_of_any_number_of_ids_keep_their_rows(threads):
    # x vanishes, so a word may have no id at all.
    spec = tokkit.Spec(MergeBpe(["a", "b", "ab"], ["a b"]), splitters=[Whitespace()])
    rng = random.Random(0)
    words = ["".join(rng.choices("abx", k=rng.choice([1, 2, 9, 20]))) for _ in range(3000)]
    texts = [" ".join(rng.choices(words, k=rng.choice([0, 1, 2, 40]))) for _ in range(600)]
    expected = tokkit.Tokenizer(spec, backend="reference").encode_batch(texts)
    assert tokkit.Tokenizer(spec).encode_batch(texts, threads=threads) == expected


@pytest.mark.parametrize("threads", [1, 3])
def test_a_text_that_is_long_enough_to_cut(threads):
    spec = tokkit.Spec(MergeBpe(["a", "한", "a한"], ["a 한"]), splitters=[Whitespace()])
    count = long_texts.LONG_LENGTH // 4
    ids, starts = tokkit.Tokenizer(spec).encode_flat(["a", "한a한 " * count, ""], threads=threads)
    assert ids.tolist() == [0, *[1, 2] * count]
    assert starts.tolist() == [0, 1, len(ids), len(ids)]


@pytest.mark.parametrize("cached", [True, False])
def test_added_tokens_keep_their_places_among_waiting_words(cached, kernel, request):
    request.addfinalizer(lambda: kernel.allow_cache(True))
    kernel.allow_cache(cached)
    spec = tokkit.Spec(MergeBpe(["a", "b", "ab"], ["a b"]), splitters=[Whitespace()])
    marks = [f"<{number}>" for number in range(300)]
    spec = tokkit.Tokenizer(spec).with_tokens(marks).spec
    rng = random.Random(0)
    words = [" " + "".join(rng.choices("abx", k=rng.choice([1, 3, 90]))) for _ in range(300)]
    texts = ["".join(rng.choices(words + marks, k=rng.choice([0, 2, 400]))) for _ in range(60)]
    expected = tokkit.Tokenizer(spec, backend="reference").encode_batch(texts)
    assert tokkit.Tokenizer(spec).encode_batch(texts) == expected


def test_a_proved_pair_serves_for_the_later_cuts():
    spec = tokkit.Spec(Lookup(["a"]), splitters=[Whitespace()])
    part, cuts, asked = long_texts.PART_LENGTH, Cuts(spec, ()), []
    # The first pair never comes again, and the third stretch has no cut at all.
    words = "ab cd e " * (part // 8)
    text = "x" * part + "y " + words[2:] + words + "x" * part + words * 3

    class Watched:
        def find(self, text, start):
            asked.append(start // part)
            return cuts.find(text, start)

    places = long_texts.cut_places(Watched(), text)
    assert asked == [1, 2, 3]
    assert [at // part for at in places] == [1, 2, 4, 5, 6]
    assert all(cuts.find(text, at) == at for at in places)


def test_a_word_with_the_hash_of_a_cached_one_keeps_its_place():
    # Of words that differ only in their 8th, 12th and 16th bytes, many share a hash.
    letters = [chr(0x1F600 + at) for at in range(64)]
    spec = tokkit.Spec(MergeBpe(letters, []), splitters=[Whitespace()])
    rng = random.Random(0)
    words = [letters[0] + "".join(rng.choices(letters, k=3)) for _ in range(20_000)]
    expected = [letters.index(letter) for word in words for letter in word]
    assert tokkit.Tokenizer(spec).encode(" ".join(words)) == expected
