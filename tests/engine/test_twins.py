"""The native backend gives the reference's ids, offsets, text and errors."""

import os
import random

import pytest

import tokkit
from support import kernel_cases as cases
from tokkit.stages.bpe import MergeBpe
from tokkit.stages.byte_pieces import BYTE_PIECES
from tokkit.stages.unigram import Unigram

CASES = int(os.environ.get("TOKKIT_NATIVE_CASES", 120))


def outcome(function, *args, **kwargs):
    try:
        return function(*args, **kwargs)
    except tokkit.InputError as error:
        return str(error)


def both(spec):
    return tokkit.Tokenizer(spec), tokkit.Tokenizer(spec, backend="reference")


@pytest.mark.parametrize("mode", ["as shipped", "portable", "no cache"])
def test_random_specs(mode, kernel, request):
    request.addfinalizer(lambda: (kernel.allow_vectors(True), kernel.allow_cache(True)))
    kernel.allow_vectors(mode != "portable")
    kernel.allow_cache(mode != "no cache")
    for seed in range(CASES):
        rng = random.Random(f"{mode} {seed}")
        spec, texts = cases.random_case(rng)
        native, reference = both(spec)
        options = {"allowed_special": rng.choice(["all", ()]), "add_special_tokens": seed % 3 == 0}
        for text in texts:
            expected = outcome(reference.segment, text, **options)
            assert outcome(native.segment, text, **options) == expected, (seed, text)
            ids = expected if isinstance(expected, str) else [token.id for token in expected]
            for _ in ("first", "from the cache"):
                assert outcome(native.encode, text, **options) == ids, (seed, text)

        used = [token for token, piece in enumerate(spec.pieces) if piece is not None]
        rows = [rng.choices(rng.choices(used, k=5) + used[-9:], k=size) for size in range(9)]
        skip = {"skip_special_tokens": seed % 2 == 0}
        assert native.decode_batch(rows, **skip) == reference.decode_batch(rows, **skip), seed
        assert native.decode_bytes(rows[-1]) == reference.decode_bytes(rows[-1]), seed


def test_long_words_are_merged_as_a_whole(each_path):
    for seed in range(20):
        rng = random.Random(seed)
        words = ["".join(rng.choices("aab"[: rng.randint(1, 3)], k=1500)) for _ in range(2)]
        native, reference = both(tokkit.Spec(MergeBpe(*cases.random_merges(rng, words, "ab"))))
        assert native.encode_batch(words) == reference.encode_batch(words), seed


@pytest.mark.parametrize("length", [1000, 1001])
def test_the_last_character_of_a_long_word_can_decide_its_first_token(length):
    # Each pair ranks before the one to its left, so the word is paired up from its end.
    word = [chr(0x4E00 + at) for at in range(length)]
    merges = list(zip(word, word[1:], strict=False))[::-1]  # noqa: RUF007
    native, reference = both(tokkit.Spec(MergeBpe(word + [a + b for a, b in merges], merges)))
    assert native.encode("".join(word)) == reference.encode("".join(word))


def test_tokens_longer_than_a_window():
    vocab = ["a" * 2**power for power in range(11)]
    native, reference = both(tokkit.Spec(MergeBpe(vocab, [(half, half) for half in vocab[:-1]])))
    assert native.segment("a" * 7777) == reference.segment("a" * 7777)


@pytest.mark.parametrize("unused", [0, 3, 300])
def test_merges_among_low_ids_high_ids_and_repeats(unused):
    rng = random.Random(unused)
    letters = [chr(0x4E00 + at) for at in range(520)]
    chosen = [letters[at] for at in (0, 1, 255, 256, 257, 512)]
    merges = [(rng.choice(chosen), rng.choice(chosen)) for _ in range(40)]
    vocab = [*map(str, range(unused)), *letters, *sorted({a + b for a, b in merges})]
    native, reference = both(tokkit.Spec(MergeBpe(vocab, merges)))
    texts = ["".join(rng.choices(chosen, k=rng.randrange(1, 7))) for _ in range(300)]
    assert native.encode_batch(texts) == reference.encode_batch(texts)


def test_any_set_of_merges_finds_a_place_in_the_perfect_hash():
    letters = [chr(0x4E00 + at) for at in range(600)]
    for seed in range(300):
        rng = random.Random(seed)
        # The ids 0 and 0 hash to 0, which a seed must still be able to move.
        lefts = [letters[0], *rng.sample(letters[1:], rng.randint(2, 300))]
        merges = [(left, letters[0]) for left in lefts]
        tok = tokkit.Tokenizer(tokkit.Spec(MergeBpe(letters + [a + b for a, b in merges], merges)))
        assert tok.encode("".join(merges[0])) == [len(letters)]


def test_an_unknown_run_ends_after_the_bracket_of_a_typed_byte_piece():
    vocab = [*BYTE_PIECES, *"xAC>"]
    native, reference = both(tokkit.Spec(Unigram(vocab, [-1.0] * len(vocab), byte_fallback=True)))
    spans = [(token.start, token.end) for token in reference.segment("<0xAC><0x")]
    assert spans[:2] + spans[-3:-1] == [(0, 1), (1, 2), (6, 8), (6, 8)]
    assert native.segment("<0xAC><0x") == reference.segment("<0xAC><0x")
