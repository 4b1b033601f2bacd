"""Training through the sentencepiece library."""

import io
import os
import re
import select
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress

import pytest
import sentencepiece

import support
import tokkit
from tokkit import ConfigError, InputError, UnsupportedError

pytestmark = pytest.mark.filterwarnings("error::tokkit.DifferenceWarning")


def train(algorithm, texts=None, **options):
    texts = support.corpus() if texts is None else texts
    return tokkit.train(algorithm, texts, backend="sentencepiece", **options)


@pytest.mark.parametrize(
    ("model_type", "size"), [("bpe", 1200), ("unigram", 1200), ("char", None), ("word", None)]
)
def test_worked_example(model_type, size, tmp_path, capfd):
    """Training on raw text writes a .model and a .vocab, and pieces decode back to the sentence."""
    tok = train(model_type, vocab_size=size, special_tokens=["<s>", 'a,"b'])
    assert capfd.readouterr() == ("", "")
    assert tok.vocab_size == (size or tok.vocab_size)
    assert tok.special_tokens == {"<unk>": 0, "<s>": 1, 'a,"b': 2}
    tok.save(tmp_path / "m.model")
    assert (tmp_path / "m.vocab").read_bytes().count(b"\n") == tok.vocab_size

    peer = sentencepiece.SentencePieceProcessor(str(tmp_path / "m.model"))
    sentence = next(line for line in support.corpus() if not line.isascii() and " " in line)
    pieces = [token.piece for token in tok.segment(sentence)]
    assert peer.decode(pieces) == tok.decode(tok.encode(sentence)) == sentence
    texts = support.hard_texts()
    assert peer.encode(texts) == tok.with_backend("native").encode_batch(texts)


def test_bpe_is_the_librarys_own():
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(support.corpus()),
        model_writer=model,
        model_type="bpe",
        vocab_size=1200,
        allow_whitespace_only_pieces=True,
        byte_fallback=True,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        bos_id=-1,
        eos_id=-1,
        minloglevel=2,
    )
    peer = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    tok = train("bpe", vocab_size=1200)
    escaped = [text.replace("▁", "\ufdd0") for text in support.hard_texts()]
    assert tok.encode_batch(support.hard_texts()) == peer.encode(escaped)
    native = support.trained("bpe").spec
    for part in ("normalizers", "splitters", "decoders"):
        assert getattr(tok.spec, part) == getattr(native, part)


def test_options_are_honoured():
    tok = train(
        "bpe",
        ["Ab1 AB22 ab22 a.b a.b"] * 3,
        vocab_size=9,
        lowercase=True,
        byte_fallback=False,
        split="whitespace",
        split_digits=True,
        max_piece_length=2,
        character_coverage=1,
    )
    assert tok.encode("AB") == tok.encode("ab")
    assert set(tok.vocab) == {"<unk>", *"▁ab12.", "▁a", ".b"}


def test_no_text_is_skipped():
    texts = ["a b", "x " * 5000, "y \u2585", "z" * 70_000]
    tok = train("bpe", texts, vocab_size=9, byte_fallback=False, character_coverage=1)
    assert {"x", "y", "z"} <= set(tok.vocab)


def test_a_mapping_repeats_its_texts():
    counts = Counter({"low": 5, "lower\tx": 2, "newest": 6, "widest": 3, "never": 0})
    by_count, repeated = (
        train("bpe", texts, vocab_size=280) for texts in (counts, counts.elements())
    )
    assert by_count.fingerprint == repeated.fingerprint


@pytest.mark.parametrize(
    ("algorithm", "options"),
    [
        ("wordpiece", {}),
        ("bpe", {"normalize": "nfkc"}),
        ("bpe", {"tie_break": "lowest_id"}),
        ("bpe", {"end_of_word": "</w>"}),
        ("bpe", {"merges": 10}),
        ("bpe", {"special_tokens": ("\0",)}),
        ("unigram", {"loss": "tokens"}),
        ("unigram", {"min_frequency": 2}),
        ("unigram", {"character_coverage": 0.9}),
        ("word", {"max_piece_length": 3}),
    ],
)
def test_what_it_cannot_honour_is_refused(algorithm, options):
    with pytest.raises(UnsupportedError, match=next(iter(options), algorithm)):
        train(algorithm, **options)


@pytest.mark.parametrize(
    ("algorithm", "texts", "size", "error"),
    [
        ("bpe", [], 300, InputError),
        ("word", ["", " "], None, InputError),
        ("bpe", ["a", "\ud800"], 300, InputError),
        ("bpe", ["a", b"b"], 300, InputError),
        ("bpe", ["abc abd"], 100, ConfigError),
        ("unigram", ["abc abd"], 100, ConfigError),
        ("bpe", ["abc abd"], 1000, ConfigError),
        ("word", ["abc abd"], 1000, ConfigError),
        ("char", ["abc abd"], 1, ConfigError),
    ],
)
def test_mistakes_give_the_native_errors(algorithm, texts, size, error):
    messages = set()
    for backend in ("native", "sentencepiece"):
        with pytest.raises(error) as caught:
            tokkit.train(algorithm, texts, vocab_size=size, backend=backend)
        messages.add(re.sub(r"\d+ or less", "", str(caught.value)))  # each has its own bound
    assert len(messages) == 1


def test_an_interrupt_ends_the_trainer():
    script = """
import random, tokkit
rng = random.Random(0)
texts = [rng.randbytes(40).hex(" ", 8) for _ in range(60_000)]
def show(event):
    if event.task.startswith("Training"):
        print(flush=True)
tokkit.train("unigram", texts, backend="sentencepiece", progress=show)
"""
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", script], stdout=pipe, stderr=pipe) as process:
        process.stdout.readline()
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in process.communicate(timeout=60)[1]


@pytest.mark.parametrize(("algorithm", "size"), [("bpe", 900), ("unigram", 900), ("char", None)])
def test_what_it_trains_runs_on_huggingface(algorithm, size):
    tok, texts = train(algorithm, vocab_size=size), support.hard_texts()
    assert tok.with_backend("huggingface").encode_batch(texts) == tok.encode_batch(texts)


# The forked child keeps the worker's input open, so the worker cannot end for lack of it.
KILLED_WHILE_TRAINING = """
import os, signal, sys, tokkit

def texts():
    yield from ["the ferry crossed the river"] * 50_000  # more than a pipe holds
    print(open(f"/proc/self/task/{os.getpid()}/children").read(), flush=True)
    if os.fork() == 0:
        sys.stdin.read()
        os._exit(0)
    os.kill(os.getpid(), signal.SIGKILL)

tokkit.train("bpe", texts(), backend="sentencepiece", vocab_size=300)
"""


@pytest.mark.skipif(not os.path.exists("/proc/thread-self/children"), reason="needs Linux")
def test_the_trainer_ends_when_tokkit_is_killed():
    command, pipe = [sys.executable, "-c", KILLED_WHILE_TRAINING], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe) as process:
        worker = int(process.stdout.readline())
        with suppress(ProcessLookupError), open(os.pidfd_open(worker)) as ended:
            assert select.select([ended], [], [], 30)[0]
