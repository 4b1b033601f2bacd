import _thread
import subprocess
import sys
import threading
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tokkit
from support import corpus, trained
from tokkit.engine.native import glove as native
from tokkit.stats import glove, train_vectors
from tokkit.support.kernel import kernel

needs_kernel = pytest.mark.skipif(not tokkit.has_kernel(), reason="needs the kernel")
both = pytest.mark.parametrize(
    "loops", [glove, pytest.param(native, marks=needs_kernel)], ids=["twin", "kernel"]
)


def counted(loops, texts, window, most_pairs=1000):
    words = np.array([word for text in texts for word in text], np.int32)
    found = loops.count_pairs(words, np.cumsum([0, *map(len, texts)]), window, most_pairs)
    return found and list(zip(map(tuple, found[0].tolist()), found[1].tolist(), strict=True))


def matrix(**settings):
    settings = {"dimensions": 4, "epochs": 2, "window": 3, "min_count": 1} | settings
    return train_vectors(trained("bpe"), corpus()[:10], method="glove", **settings).matrix


@both
def test_worked_counts(loops):
    assert dict(counted(loops, [[0, 1, 0, 2, 3], [], [3, 1]], window=3)) == {
        (0, 1): 1 + 1,
        (0, 0): 1 / 2 + 1 / 2,  # once from each side
        (0, 2): 1 + 1 / 3,
        (1, 2): 1 / 2,
        (2, 3): 1,
        (0, 3): 1 / 2,  # the first 0 is 4 away
        (1, 3): 1 / 3 + 1,  # nothing reaches from one text into the next
    }


@both
def test_one_update_is_the_papers(loops):
    """J = f(X) (w.c + b + d - ln X)^2, with X = 6.25, so f = (6.25 / 100)^(3/4) = 1/8."""
    w, b, c, d = [0.5, -1.0], 0.25, [2.0, 0.5], -0.5
    # w.c + b + d - ln X = (1 - 0.5) + 0.25 - 0.5 - 1.832581 = -1.582581
    # dJ/db = dJ/dd = 2 * 1/8 * -1.582581 = -0.395645
    # dJ/dw = -0.395645 * c = (-0.791291, -0.197823)
    # dJ/dc = -0.395645 * w = (-0.197823, 0.395645)
    # AdaGrad adds each gradient's square to a sum G that starts at 1, and moves by -0.05 g / √G:
    #   g = -0.791291: G = 1.626141, √G = 1.275202, move +0.031026
    #   g = -0.197823: G = 1.039134, √G = 1.019379, move +0.009703
    #   g = -0.395645: G = 1.156535, √G = 1.075423, move +0.018395
    word = [[0.5 + 0.031026, -1 + 0.009703, 0.25 + 0.018395], [1.626141, 1.039134, 1.156535]]
    context = [[2 + 0.009703, 0.5 - 0.018395, -0.5 + 0.018395], [1.039134, 1.156535, 1.156535]]

    model = np.ones((3, 2, 2, 3), np.float32)
    model[:2, :, 0] = [*w, b], [*c, d]  # alike for words 0 and 1, so X[0, 1] and X[1, 0] step alike
    pairs, targets = np.array([[0, 1]], np.uint32), glove.targets_of(np.array([6.25]))
    loops.fit_blocks(model, pairs, targets, np.array([0, 1]), 0.05, 1)
    assert model[:2] == pytest.approx(np.array([[word, context]] * 2), abs=1e-6)
    assert (model[2] == 1).all()


def test_the_weight_stops_growing_at_x_max():
    assert glove.targets_of(np.array([100.0, 5000.0]))[:, 1].tolist() == [1, 1]


@needs_kernel
@given(
    st.lists(st.lists(st.integers(0, 30))), st.sampled_from([1, 2, 7, 10**30]), st.integers(0, 99)
)
def test_the_kernel_counts_as_its_twin(texts, window, most_pairs):
    assert counted(native, texts, window, most_pairs) == counted(glove, texts, window, most_pairs)


@needs_kernel
@pytest.mark.parametrize("dimensions", [1, 8, 43])
def test_the_kernel_trains_as_its_twin(dimensions, monkeypatch, request):
    request.addfinalizer(lambda: kernel.allow_vectors(True))
    fast = matrix(dimensions=dimensions)
    kernel.allow_vectors(False)
    assert np.array_equal(fast, matrix(dimensions=dimensions))
    monkeypatch.setattr(native, "has_kernel", lambda: False)
    monkeypatch.setattr(native, "kernel", None)
    assert np.array_equal(fast, matrix(dimensions=dimensions))


def test_each_pair_has_one_block_and_a_round_gives_a_word_to_one_thread():
    pairs = np.random.default_rng(0).integers(0, 300, (20_000, 2), np.uint32)
    order, rounds = glove.schedule(pairs, np.random.default_rng(0))
    visited = []
    for bounds in rounds:
        blocks = [order[start:end] for start, end in pairwise(bounds)]
        words = [word for block in blocks for word in np.unique(pairs[block])]
        assert len(words) == len(set(words))
        visited.extend(np.concatenate(blocks))
    assert sorted(visited) == list(range(len(pairs)))


@needs_kernel
def test_threads_reach_the_kernel_and_change_nothing(monkeypatch):
    alone, asked, fit = matrix(), set(), native.fit_blocks
    monkeypatch.setattr(native, "fit_blocks", lambda *given: (asked.add(given[-1]), fit(*given)))
    assert np.array_equal(alone, matrix(threads=3)) and asked == {3}


@pytest.mark.parametrize("name", ["dimensions", "window", "min_count", "epochs", "seed"])
def test_every_setting_counts(name):
    assert not np.array_equal(matrix(**{name: 1}), matrix(**{name: 2}))


def test_too_many_pairs_or_none_are_refused(monkeypatch):
    with pytest.raises(tokkit.InputError, match="nothing to count"):
        train_vectors(trained("char"), ["a", "b"] * 5, method="glove")
    monkeypatch.setattr("tokkit.support.limits.MAX_GLOVE_PAIRS", 50)
    with pytest.raises(tokkit.InputError, match=r"limit of 50 distinct pairs\. Raise min_count"):
        matrix()


@needs_kernel
def test_ctrl_c_stops_either_loop():
    """Each call would take many minutes."""
    size = 10_000_000
    words, ends = np.zeros(size, np.int32), np.array([0, size])
    model = np.ones((1, 2, 2, 100_000), np.float32)
    pairs, targets = np.zeros((size, 2), np.uint32), np.zeros((size, 2), np.float32)
    for call in (
        lambda: native.count_pairs(words, ends, size, 1),
        lambda: native.fit_blocks(model, pairs, targets, ends, 0.05, 2),
    ):
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.1, _thread.interrupt_main).start()
            call()


def test_it_needs_nothing_from_the_stats_extra(tmp_path):
    program = """
import sys
sys.modules.update(dict.fromkeys(["gensim", "scipy", "sklearn", "matplotlib", "threadpoolctl"]))
import tokkit
from tokkit.stats import load_vectors, train_vectors
texts = ["a b c d"] * 5
tok = tokkit.train("word", texts)
train_vectors(tok, texts, method="glove").save(sys.argv[1])
print(load_vectors(sys.argv[1], tok).analogy("a", "b", "c")[0][0])
"""
    assert subprocess.check_output([sys.executable, "-c", program, tmp_path / "v"]).strip() == b"d"
