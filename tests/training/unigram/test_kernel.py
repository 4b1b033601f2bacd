"""The kernel's learner equals the reference, whatever the order and the threads."""

import random
import signal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import support
import tokkit
from tokkit.contracts.algorithm import TrainContext, WordPipeline
from tokkit.plugin import UnigramTask, WordCounts, learn_pieces

pytestmark = pytest.mark.skipif(not tokkit.has_kernel(), reason="needs the kernel")

GROUPS = {"a": 1, "b": 1, "c": 1, "가": 2, "𐀀": 2, "\u0301": 0, "▁": 0, "<": 3, "0": 3, "7": -1}
texts = st.text("aaaabbbc가𐀀\u0301▁<07?", min_size=1, max_size=12) | st.text("ab", max_size=30)
counts = st.integers(1, 4) | st.sampled_from([1000, 2**31, 2**47 + 1])
pieces = st.text("abc", min_size=1, max_size=5)
tasks = st.builds(
    UnigramTask,
    size=st.integers(0, 25),
    groups=st.just(GROUPS),
    reserved=st.frozensets(pieces.filter(lambda piece: len(piece) > 1), max_size=4),
    max_length=st.sampled_from([1, 2, 3, 16, 10**30]),
    min_frequency=st.sampled_from([0, 1, 1, 2, 5, 10**30]),
    loss=st.sampled_from(["tokens", "likelihood"]),
    given=st.just({}) | st.dictionaries(pieces, st.sampled_from([0, 300, 700, 65535])),
    keep_given=st.booleans(),
)


def learn(words, task, *, use_kernel, threads=1):
    events = []
    table = WordCounts(words, WordPipeline((), ()))
    context = TrainContext(threads=threads, progress=events.append, use_kernel=use_kernel)
    learned = learn_pieces(context, table, task)
    return list(learned.scores.items()), learned.tokens, events


def random_words(count, seed):
    rng = random.Random(seed)
    return {
        "".join(rng.choices("abc", k=rng.randint(3, 20))): rng.randint(1, 9) for _ in range(count)
    }


@settings(max_examples=300)
@given(st.dictionaries(texts, counts, max_size=12), tasks)
def test_random_words(words, task):
    assert learn(words, task, use_kernel=True) == learn(words, task, use_kernel=False)


def test_words_longer_than_a_segment():
    words = {"▁" + "a" * 600: 1, "".join(random_words(30, 1)): 2}
    task = UnigramTask(size=12, groups=GROUPS, max_length=6)
    assert learn(words, task, use_kernel=True) == learn(words, task, use_kernel=False)


def test_more_seeds_than_are_taken(monkeypatch):
    monkeypatch.setattr(UnigramTask, "most_seeds", 40)
    words, task = random_words(60, 2), UnigramTask(size=20, groups=GROUPS)
    assert learn(words, task, use_kernel=True) == learn(words, task, use_kernel=False)


@pytest.mark.parametrize("options", [{}, {"loss": "likelihood", "split": "whitespace"}])
def test_bundled_text(options):
    reference = support.trained("unigram", backend="reference", **options)
    assert support.trained("unigram", **options).spec == reference.spec


def test_threads_and_order_change_nothing():
    words, task = random_words(12_000, 3), UnigramTask(size=300, groups=GROUPS)
    alone = learn(words, task, use_kernel=True)
    assert learn(dict(reversed(words.items())), task, use_kernel=True, threads=3) == alone


def test_a_signal_stops_the_kernel_within_one_call():
    letters = bytes(b"ab"[byte % 2] for byte in range(256))
    line = random.Random(4).randbytes(16_000_000).translate(letters).decode()
    heard = []

    def on_signal(number, frame):
        # Python itself runs a handler only before and after a call, so the third is from inside.
        if frame.f_code.co_name == "_learner":
            heard.append(frame.f_lasti)
            if heard.count(frame.f_lasti) == 3:
                raise KeyboardInterrupt

    previous = signal.signal(signal.SIGVTALRM, on_signal)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.01, 0.01)
    try:
        with pytest.raises(KeyboardInterrupt):
            tokkit.train("unigram", [line])
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
