import random
from dataclasses import dataclass, replace

import pytest

import support
import tokkit
from support import kernel_cases, serving
from tokkit import plugin as p
from tokkit.engine.cuts import Cuts
from tokkit.text import patterns
from tokkit.text.patterns import adjacency
from tokkit.text.patterns.parser import parse


def all_cuts(cuts, text, both_sides):
    at = 0
    while at := cuts.find(text, at + 1, both_sides=both_sides):
        yield at


def check_cuts(tok, text, allowed=()):
    """Hold every cut of `text` to its promise, and count them."""

    def encode(part):
        return tok.encode(part, allowed_special=allowed)

    try:
        whole = encode(text)
    except tokkit.InputError:
        return 0
    cuts = Cuts(tok.spec, tok.runner.differences)
    both = set(all_cuts(cuts, text, True))
    places = both.union(all_cuts(cuts, text, False))
    for at in places:
        before = encode(text[:at])
        assert whole[: len(before)] == before, (text, at)
        if at in both:
            try:
                after = encode(text[at - 1 :])[len(encode(text[at - 1])) :]
            except tokkit.InputError:  # the lead-in is no word of a vocabulary with no unknown
                continue
            assert whole[len(before) :] == after, (text, at)
    return len(places)


def check_random_pipeline(seed):
    rng = random.Random(seed)
    spec, texts = kernel_cases.random_case(rng)
    tok = tokkit.Tokenizer(spec)
    return sum(check_cuts(tok, text[:100], rng.choice(["all", ()])) for text in texts)


def test_random_pipelines():
    assert sum(map(check_random_pipeline, range(150))) > 1000


@pytest.mark.parametrize("shape", serving.SHAPES)
def test_served_shapes_have_cuts_on_every_backend(shape):
    text = serving.mixed_text(random.Random(shape), 4)
    counts = [check_cuts(tok, text, "all") for tok in serving.on_every_backend(shape)]
    assert counts[0] == counts[1] > 10


@pytest.mark.parametrize("name", patterns.KNOWN)
def test_known_patterns_cut_before_a_space_and_in_chinese(name):
    splitters = p.Split(p.Pattern.named(name)), p.ByteLevel()
    spec = replace(support.trained("bbpe").spec, splitters=splitters)
    assert list(all_cuts(Cuts(spec, ()), "it's so  far 你好，世界", True)) == [4, 7, 12, 15]
    rng, tok = random.Random(name), tokkit.Tokenizer(spec)
    assert sum(check_cuts(tok, kernel_cases.random_text(rng)) for _ in range(40))


def test_a_whole_text_unigram_keeps_only_the_ids_before():
    cuts = Cuts(serving.shaped("unigram.model").spec, ())
    assert cuts.find("the ferry", 0) is None
    assert cuts.find("the ferry", 0, both_sides=False) == 3


@dataclass(frozen=True)
class Shouting(p.Lowercase):
    pass


@pytest.mark.parametrize(
    "change",
    [
        {"normalizers": (Shouting(),)},
        {"splitters": (p.FixedLength(3), p.ByteLevel())},
        {"splitters": (p.Split(p.Pattern(r"\w+ \w+", "oniguruma")), p.ByteLevel())},
        {"added_tokens": (p.AddedToken(1500, "e f"),)},
    ],
)
def test_what_may_cross_leaves_no_cut(change):
    assert Cuts(replace(support.trained("bbpe").spec, **change), ()).find("the ferry", 0) is None


def random_regex(rng, depth=3):
    if not depth or rng.random() < 0.25:
        return rng.choice(["a", "b", " ", "[ab]", r"\s", r"\S"])
    left, right = random_regex(rng, depth - 1), random_regex(rng, depth - 1)
    repeat = rng.choice(["?", "*", "+", "++", "?+", "*+", "+?", "{2}"])
    look = rng.choice([f"(?={right})", f"(?!{right})", "(?<=a)", "(?<! )", "$", r"\b"])
    return rng.choice(
        [left + right, f"(?:{left}|{right})", f"(?:{left}){repeat}", left + look, f"(?>{left})"]
    )


def test_what_is_said_of_random_patterns_holds():
    rng, checked = random.Random(0), 0
    for _ in range(400):
        source = random_regex(rng)
        try:
            pattern, node = p.Pattern(source, "oniguruma"), parse(source, "oniguruma", 16)
        except tokkit.ConfigError:
            continue
        for _ in range(12 * adjacency.is_local(node)):
            left, right = ("".join(rng.choices("ab ", k=rng.randint(1, 4))) for _ in "lr")
            spans, at = pattern.find_all(left + right), len(left)
            if adjacency.always_matches(node, right[0]):
                assert any(start <= at < end for start, end in spans), source
            if not adjacency.may_cross(node, left[-1], right[0]):
                assert [span for span in spans if span[0] < at] == pattern.find_all(left), source
                checked += 1
    assert checked > 1000
