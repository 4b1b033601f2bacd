"""The kernel cuts text into the words that the Python stages give."""

import random

import pytest

from support import kernel_cases as cases
from support.pattern_cases import assert_same_words
from tokkit.stages.pattern import Pattern
from tokkit.stages.splitters import Split


@pytest.mark.parametrize("name", cases.PATTERNS)
def test_a_scanner_equals_its_regex(name, each_path):
    rng = random.Random(name)
    texts = [cases.random_text(rng) for _ in range(1000)]
    texts += [cases.random_text(rng, cases.ATOMS[:49]) for _ in range(1000)]
    # Han that is a letter, a number, a symbol and a mark
    han = [*"中中〇⺀\U00016ff0aA가\u0301 \n1./", "'s"]
    texts += [cases.random_text(rng, han) for _ in range(300)]
    assert_same_words((), [Split(Pattern.named(name))], texts)


def test_random_stages(each_path):
    for seed in range(200):
        rng = random.Random(seed)
        normalizers = cases.some(cases.random_normalizer, rng, 4)
        splitters = cases.some(cases.random_splitter, rng, 3)
        assert_same_words(normalizers, splitters, [cases.random_text(rng) for _ in range(12)])
