"""Phrases, and words too long to wait in the backlog, get the reference's ids."""

import random
import unicodedata
from itertools import pairwise

import pytest

import tokkit
from support import kernel_cases as cases
from tokkit import plugin as p

LETTERS = "aabbcé "


def both(spec):
    return tokkit.Tokenizer(spec), tokkit.Tokenizer(spec, backend="reference")


def phrase(rng, size):
    return "".join(rng.choices(LETTERS + " ", k=size))


def random_merges(rng, text, late):
    """Merges of neighbours in `text`. Only the last `late` may join a letter to a space."""
    row, merges = list(p.spell_bytes(text.encode())), []
    for is_late, count in ((False, 60), (True, late)):
        stage = []
        for _ in range(count):
            left, right = pair = rng.choice(list(pairwise(row)))
            if pair in stage or (not is_late and right[0] == "Ġ" and left[-1] in "abc"):
                continue
            stage.append(pair)
            for at in range(len(row) - 2, -1, -1):
                if tuple(row[at : at + 2]) == pair:
                    row[at : at + 2] = [left + right]
        merges += rng.sample(stage, len(stage)) if rng.random() < 0.3 else stage
    return merges


def phrase_model(rng):
    merges = random_merges(rng, phrase(rng, 300), rng.choice([0, 5, 30]))
    if rng.random() < 0.2:
        rng.shuffle(merges)
    vocab = [*dict.fromkeys(p.spell_bytes(LETTERS.encode())), *map("".join, merges), "aĠb", "cĠc"]
    vocab = list(dict.fromkeys(vocab))
    if rng.random() < 0.3:
        return p.RankBpe(vocab)
    return p.MergeBpe(vocab, merges, ignore_merges=rng.random() < 0.5)


@pytest.mark.parametrize("cached", [True, False])
def test_phrases_merge_as_a_whole(cached, kernel, request):
    request.addfinalizer(lambda: kernel.allow_cache(True))
    kernel.allow_cache(cached)
    for seed in range(40):
        rng = random.Random(f"{cached} {seed}")
        model = phrase_model(rng)
        commas = p.Split(p.Pattern(",", "literal"), behavior="removed")
        native, reference = both(tokkit.Spec(model, splitters=[commas, p.ByteLevel()]))
        phrases = [phrase(rng, rng.choice([1, 3, 8, 30])) for _ in range(60)]
        phrases += [phrase(rng, 900), "a b", "c c", "", "a" * 300 + " b"]
        if isinstance(model, p.MergeBpe):
            phrases.append("a x b")  # x vanishes, and then the spaces meet
        texts = [*phrases, ",".join(rng.choices(phrases[:60], k=300))]
        assert native.encode_batch(texts) == reference.encode_batch(texts), seed
        assert [native.encode(text) for text in phrases] == reference.encode_batch(phrases), seed


@pytest.mark.parametrize("splitters", [[p.Whitespace()], [p.Split(p.Pattern(",", "literal"))]])
def test_a_huge_word_keeps_its_place_among_new_words(splitters):
    rng = random.Random(0)
    merges = list(dict.fromkeys(random_merges(rng, phrase(rng, 300), 9)))
    vocab = dict.fromkeys([*p.spell_bytes(LETTERS.encode()), *map("".join, merges)])
    model = p.MergeBpe(list(vocab), merges)
    native, reference = both(tokkit.Spec(model, splitters=[*splitters, p.ByteLevel()]))
    huge = "".join(rng.choices("abcé", k=56_000))
    texts = ["ab ba", f"cab é,a {huge} b,bac ab", "", "ca"]
    assert native.encode_batch(texts) == reference.encode_batch(texts)


@pytest.mark.parametrize("longest", [3, 70])
def test_unigram_pieces_cross_the_stretches_of_a_long_word(longest):
    rng = random.Random(longest)
    word = "".join(rng.choices("ab한", k=50)) * 180
    starts = rng.choices(range(50), k=90)
    vocab = sorted({*word, *(word[at : at + rng.randint(2, longest)] for at in starts)})
    native, reference = both(tokkit.Spec(p.Unigram(vocab, [-1 - rng.random() for _ in vocab])))
    assert native.encode(word) == reference.encode(word)


def test_a_long_word_is_read_in_stretches():
    compared = set()
    for seed in range(80):
        rng = random.Random(seed)
        words = ["".join(rng.choices("aabé한", k=12)) for _ in range(4)]
        model = cases.random_model(rng, words, byte_level=False)
        atoms = words * 50
        if isinstance(model, p.RankBpe):
            model = p.RankBpe(list(dict.fromkeys([*model.vocab, *"abé한"])))
        elif isinstance(model, p.MergeBpe | p.ScoredBpe):
            atoms += ["😀"] * 20 + ["😀" * 1100]  # unknown text, some of it longer than a stretch
        else:
            continue
        native, reference = both(tokkit.Spec(model))
        word = "".join(rng.choices(atoms, k=500))
        assert native.encode(word) == reference.encode(word), seed
        compared.add(type(model))
    assert len(compared) == 3


def test_a_long_word_may_end_anywhere_in_a_window():
    model = p.MergeBpe(["a", "b", "aa", "aab"], ["a a", "aa b"])
    native, reference = both(tokkit.Spec(model))
    words = [("aaaaab" * 70)[:size] for size in range(250, 400)]
    assert native.encode_batch(words) == reference.encode_batch(words)


@pytest.mark.parametrize("length", [5000, 5001])
@pytest.mark.parametrize("lead", [0, 9000])
def test_merging_goes_back_over_several_stretches(length, lead):
    # Each pair ranks before the one to its left, so the last character decides the first pair.
    chain = [chr(0x4E00 + at) for at in range(length)]
    merges = list(pairwise(chain))[::-1]
    model = p.MergeBpe(["a", *chain, *map("".join, merges)], merges)
    native, reference = both(tokkit.Spec(model))
    word = "a" * lead + "".join(chain) + "a" * lead
    assert native.encode(word) == reference.encode(word)


@pytest.mark.parametrize("form", ["NFC", "NFD", "NFKD"])
def test_runs_of_marks_are_ordered_with_their_offsets(form):
    rng = random.Random(form)
    # Some are several marks, or a letter and marks, so a run may begin within a character.
    marks = "\u0301\u0300\u0323\u0327\u05b0\u0344\u0345\u0f73\uff9e"
    runs = ["".join(rng.choices(marks, k=rng.choice([0, 1, 2, 5, 400]))) for _ in range(40)]
    text = "".join(rng.choice("aệ한ᾂ") + run for run in runs)
    model = p.MergeBpe(sorted(set(unicodedata.normalize(form, text))), [])
    native, reference = both(tokkit.Spec(model, normalizers=[p.UnicodeForm(form.lower())]))
    assert native.segment(text) == reference.segment(text)
    assert "".join(model.vocab[at] for at in native.encode(text)) == unicodedata.normalize(
        form, text
    )


@pytest.mark.parametrize(
    ("normalizers", "word"),
    [
        ([p.Strip()], "ab"),  # the result lies in the input's copy
        ([p.Lowercase(), p.Strip()], "AB"),
        ([p.Prepend("ab"), p.Lowercase(), p.Strip()], "AB"),
    ],
)
def test_a_text_so_huge_that_its_spare_copies_are_released(normalizers, word):
    spec = tokkit.Spec(p.Lookup(["ab"]), normalizers=normalizers, splitters=[p.Whitespace()])
    native, reference = both(tokkit.Tokenizer(spec).with_tokens(["<x>"], special=True).spec)
    for template in [" {word} <x> {word}{gap}", " {word}{gap}<x> {word}"]:
        expected = reference.encode(template.format(word=word, gap=" "), allowed_special="all")
        huge = template.format(word=word, gap=" " * (17 << 20))
        assert native.encode(huge, allowed_special="all") == expected


@pytest.mark.parametrize(("piece_types", "longest"), [(None, 5), (p.PieceTypes(), 5), (None, 254)])
def test_unigram_finds_the_ids_of_a_huge_word_from_their_lengths(piece_types, longest):
    rng = random.Random(0)
    letters = "𠀀𠀁𠀂"  # of four bytes, so that the reference has fewer to get through
    pieces = {"".join(rng.choices(letters, k=rng.randint(2, 4))) for _ in range(30)}
    vocab = ["<unk>", "a", "é" * longest, *letters[:2], *sorted(pieces)]
    scores = [-0.3 * rng.randint(1, 6) for _ in vocab]
    model = p.Unigram(vocab, scores, "<unk>", False, False, piece_types)
    native, reference = both(tokkit.Spec(model))
    word = "é" * 600 + "".join(rng.choices(letters + "a", [30, 30, 30, 1], k=270_000))
    assert native.encode(word) == reference.encode(word)
