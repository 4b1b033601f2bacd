"""Batches, threads, fork, Ctrl-C, Python stages and a missing kernel."""

import os
import random
import signal
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import pytest

import support
import tokkit
from tokkit.engine import native
from tokkit.stages.bpe import MergeBpe, RankBpe
from tokkit.stages.normalizers import Lowercase
from tokkit.stages.splitters import ByteLevel, Whitespace
from tokkit.stages.wordpiece import WordPiece
from tokkit.support import kernel_sources
from tokkit.support.kernel import load_kernel


def made_up_texts(count):
    """Nearly every word is new, so the cache fills and grows."""
    rng = random.Random(count)
    return ["".join(rng.choices("etaoinsh  가나다", k=rng.randrange(200))) for _ in range(count)]


@pytest.mark.parametrize("algorithm", ["bbpe", "bpe", "wordpiece", "unigram"])
def test_a_batch_is_its_texts_one_by_one(algorithm, kernel, request):
    tok = tokkit.Tokenizer(support.trained(algorithm).spec)
    texts = [*made_up_texts(5000), *[""] * 600, *support.corpus(), " ".join(support.corpus())]
    options = {"add_special_tokens": True}
    batches = [tok.encode_batch(texts, threads=threads, **options) for threads in (4, 1)]
    ids, starts = tok.encode_flat(texts, threads=3, **options)
    request.addfinalizer(lambda: kernel.allow_cache(True))
    kernel.allow_cache(False)
    expected = [tok.encode(text, **options) for text in texts]
    assert batches == [expected, expected]
    assert [ids[a:b].tolist() for a, b in zip(starts, starts[1:], strict=False)] == expected  # noqa: RUF007


def test_ids_hold_when_the_cache_overflows():
    tok = tokkit.Tokenizer(tokkit.Spec(MergeBpe(list("0123456789"), []), splitters=[Whitespace()]))
    texts = [" ".join(map(str, range(at, at + 100))) for at in range(0, 1_600_000, 100)]
    ids, _ = tok.encode_flat(texts, threads=2)
    assert (ids + ord("0")).astype("u1").tobytes().decode() == "".join(texts).replace(" ", "")


def test_threads_share_a_tokenizer():
    tok = tokkit.Tokenizer(support.trained("bbpe").spec)
    texts = made_up_texts(2000)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(tok.encode_batch, [texts] * 4))
    assert results == [support.trained("bbpe").encode_batch(texts)] * 4


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork")
def test_a_forked_child_can_use_threads():
    tok, texts = support.trained("bbpe"), made_up_texts(3000)
    expected = tok.encode_batch(texts, threads=2)
    if (child := os.fork()) == 0:
        signal.alarm(60)
        os._exit(tok.encode_batch(texts, threads=2) != expected)
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="no timers")
@pytest.mark.parametrize("threads", [1, 2])
def test_a_signal_stops_a_batch_that_would_run_for_hours(threads, request):
    tok = tokkit.Tokenizer(tokkit.Spec(WordPiece(["[UNK]"]), splitters=[Whitespace()]))
    texts = ["é" * 5_000_000] * 500_000
    tok.encode_flat(["a"])
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGALRM, previous))
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    with pytest.raises(KeyboardInterrupt):
        tok.encode_flat(texts, threads=threads)
    assert tok.encode("a b") == [0, 0]


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="no timers")
def test_a_signal_stops_long_phrases_that_no_splitter_has_seen(kernel, request):
    spec = tokkit.Spec(RankBpe(["a", "Ġ", "aa", "Ġaa"]), splitters=[ByteLevel()])
    tok = tokkit.Tokenizer(spec).with_tokens(["<doc>"])
    text = ("aaaaaaa " * 25_000 + "<doc>") * 400 + "x"
    tok.encode("a")
    request.addfinalizer(lambda: kernel.allow_cache(True))
    kernel.allow_cache(False)
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGALRM, previous))
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    with pytest.raises(KeyboardInterrupt) as caught:
        tok.encode(text)
    # Had the kernel got as far as the x, the signal would have struck in the model that refuses it.
    assert caught.traceback[-1].name == "encode"


@pytest.mark.parametrize("width", ["é", "가" * 20, "😀"])
def test_a_lone_surrogate_is_named(width, each_path):
    texts = [*made_up_texts(2000), f"{width}\ud800"]
    with pytest.raises(tokkit.InputError, match="Text 2000 has a lone surrogate"):
        support.trained("bbpe").encode_flat(texts, threads=2)


@dataclass(frozen=True)
class Uppercase(Lowercase):
    def normalize(self, text):
        return text.map(str.upper)


@dataclass(frozen=True)
class Backwards(WordPiece):
    def tokenize(self, word):
        return super().tokenize(word)[::-1]


def test_subclasses_keep_their_own_rules():
    spec = support.trained("wordpiece").spec
    spec = replace(spec, normalizers=[Uppercase()], model=Backwards(spec.model.vocab))
    tok, reference = tokkit.Tokenizer(spec), tokkit.Tokenizer(spec, backend="reference")
    texts = support.corpus()[:20]
    assert tok.encode_batch(texts, threads=2) == reference.encode_batch(texts)
    assert tok.segment(texts[0]) == reference.segment(texts[0])


def test_without_a_kernel_native_is_the_reference_and_says_so_once(monkeypatch):
    tok = support.trained("bbpe")
    monkeypatch.setattr(native, "has_kernel", lambda: False)
    native._warn_once.cache_clear()
    with warnings.catch_warnings(record=True, action="always") as caught:
        slow = [tokkit.Tokenizer(tok.spec) for _ in range(2)][-1]
    assert ["without its C++ kernel" in str(warning.message) for warning in caught] == [True]
    assert slow.runner.implementation == "reference"
    assert slow.encode("the same ids") == tok.encode("the same ids")


def test_a_stale_kernel_is_refused(monkeypatch, tmp_path):
    (tmp_path / "bindings").mkdir()
    (tmp_path / "bindings" / "module.cpp").write_text("// changed")
    monkeypatch.setattr(kernel_sources, "SOURCES", tmp_path)
    with pytest.raises(tokkit.ConfigError, match="Rebuild it"):
        load_kernel.__wrapped__()
