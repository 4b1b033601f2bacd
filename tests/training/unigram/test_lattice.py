"""The passes over a lattice, against a list of every segmentation."""

from collections import Counter
from math import exp, log

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokkit.training.unigram import lattice

cost = st.integers(0, 600)
vocabularies = st.builds(
    lambda a, b, longer: {"a": a, "b": b, **longer},
    cost,
    cost,
    st.dictionaries(st.text("ab", min_size=2, max_size=4), cost),
)
segments = st.text("ab", min_size=1, max_size=8)


def segmentations(segment, costs, start=0):
    """Each as a tuple of (start, piece)."""
    if start == len(segment):
        return [()]
    return [
        ((start, piece), *rest)
        for piece in costs
        if segment.startswith(piece, start)
        for rest in segmentations(segment, costs, start + len(piece))
    ]


@given(segments, vocabularies)
def test_expected_uses(segment, costs):
    paths = {p: exp(-sum(costs[x] for _, x in p) / 128) for p in segmentations(segment, costs)}
    expected, found = Counter(), Counter()
    for path, probability in paths.items():
        for _, piece in path:
            expected[piece] += probability / sum(paths.values())
    for piece, part in lattice.expected_uses(lattice.build(segment, costs, 4), costs, 10**12):
        found[piece] += part / 10**12
    assert found == pytest.approx(expected, abs=1e-9)


@given(segments, vocabularies)
def test_detours(segment, costs):
    def measure(path):
        return sum(costs[piece] for _, piece in path), len(path)

    paths = segmentations(segment, costs)
    best = min(paths, key=lambda path: (measure(path), [-len(piece) for _, piece in path]))
    expected = [
        (token[1], min(measure(path) for path in paths if token not in path))
        for token in best
        if len(token[1]) > 1
    ]
    assert lattice.detours(lattice.build(segment, costs, 4), costs) == (measure(best), expected)


@given(st.floats(1e-27, 1))
def test_a_cost_is_the_logarithm_rounded_up(probability):
    assert -1e-6 < lattice.cost_of(probability) + 128 * log(probability) < 1 + 1e-6
