"""One piece of downstream code, on every backend, whichever one trained the tokenizer."""

import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest

import tokkit
from support import corpus, trained

pytestmark = pytest.mark.filterwarnings("ignore::tokkit.DifferenceWarning")

ALGORITHMS = ("bpe", "bbpe", "wordpiece", "unigram", "word", "char")
ABLE = {
    "native": ALGORITHMS,
    "reference": ALGORITHMS,
    "huggingface": ("bpe", "bbpe", "wordpiece", "unigram", "word"),
    "sentencepiece": ("bpe", "unigram", "word", "char"),
}
PAIRS = [(backend, algorithm) for backend in ABLE for algorithm in ABLE[backend]]


def train(algorithm, backend="native"):
    size = {} if algorithm in ("word", "char") else {"vocab_size": 1200}
    return trained(algorithm, backend=backend, special_tokens=("<end>",), **size)


def downstream(tok):
    texts = [*corpus()[::9], ""]
    rows = tok.encode_batch(iter(texts))
    ids, starts = tok.encode_flat(texts, threads=2)
    assert (ids.dtype, starts.dtype) == (np.uint32, np.int64)
    assert [ids[a:b].tolist() for a, b in pairwise(starts)] == rows
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(pickle.loads(pickle.dumps(tok)).encode, texts)) == rows

    stream = tok.decoder()
    streamed = "".join(map(stream.push, rows[0])) + stream.finish()
    assert streamed == tok.decode(ids[: starts[1]]) == tok.decode_bytes(rows[0]).decode()

    end = tok.special_tokens["<end>"]
    assert end not in tok.encode("the <end>")
    allowed = tok.encode("the<end>", allowed_special={"<end>"})
    assert allowed[-1] == end
    tokens = tok.segment(texts[0])
    assert [tok.vocab[token.piece] for token in tokens] == rows[0]
    return rows, allowed, tok.decode_batch(rows), tok.decode(allowed, skip_special_tokens=True)


@pytest.mark.parametrize(("trainer", "algorithm"), PAIRS)
def test_downstream_code_runs_unchanged(trainer, algorithm):
    tok = train(algorithm, trainer)
    assert tok.backend == trainer
    expected = downstream(tok.with_backend("reference"))
    for backend in tokkit.backends():
        try:
            other = tok.with_backend(backend)
        except tokkit.UnsupportedError:
            assert backend not in ("native", trainer)
            assert trainer != "native" or algorithm not in ABLE.get(backend, ())
            continue
        assert downstream(other) == expected, backend


@pytest.mark.parametrize("backend", ABLE)
@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda tok: tok.encode("a\ud800"), tokkit.InputError, "lone surrogate"),
        (lambda tok: tok.encode_flat(["a", "\udfff"]), tokkit.InputError, "Text 1 has a lone"),
        (lambda tok: tok.segment("\ud800"), tokkit.InputError, "lone surrogate"),
        (lambda tok: tok.encode(b"a"), tokkit.InputError, "Decode it"),
        (lambda tok: tok.encode(["a"]), tokkit.InputError, "encode_batch"),
        (lambda tok: tok.encode_batch("abc"), tokkit.InputError, r"Pass \[text\]"),
        (lambda tok: tok.encode_batch(["a", None]), tokkit.InputError, "Text 1 must be a str"),
        (lambda tok: tok.encode_batch(["a"], threads=0), tokkit.ConfigError, "threads"),
        (lambda tok: tok.encode("a", allowed_special="<end>"), tokkit.ConfigError, "collection"),
        (lambda tok: tok.encode("a", allowed_special=["<eos>"]), tokkit.ConfigError, "<end>"),
        (lambda tok: tok.decode([1200]), tokkit.InputError, "0 to 1199"),
        (lambda tok: tok.decode([-1]), tokkit.InputError, "-1"),
        (lambda tok: tok.decode([2**70]), tokkit.InputError, "not in the vocabulary"),
        (lambda tok: tok.decode([1.0]), tokkit.InputError, "integer"),
        (lambda tok: tok.decode([[1]]), tokkit.InputError, "decode_batch"),
        (lambda tok: tok.decode_batch([1]), tokkit.InputError, "list of ids"),
        (lambda tok: tok.decoder().push(1200), tokkit.InputError, "1200"),
    ],
)
def test_one_mistake_gives_one_error(backend, call, error, message):
    with pytest.raises(error, match=message):
        call(train("bpe").with_backend(backend))


@pytest.mark.parametrize("backend", ABLE)
@pytest.mark.parametrize("algorithm", ["bpe", "unigram"])
@pytest.mark.parametrize(
    ("texts", "options", "error"),
    [
        ([], {}, tokkit.InputError),
        (["", ""], {}, tokkit.InputError),
        ("one string", {}, tokkit.InputError),
        (["a", "\ud800"], {}, tokkit.InputError),
        (["a", None], {}, tokkit.InputError),
        (corpus(), {"vocab_size": 10}, tokkit.ConfigError),
        (corpus()[:5], {"vocab_size": 100_000}, tokkit.ConfigError),
        (corpus(), {"lowercas": True}, tokkit.ConfigError),
        (corpus(), {"lowercase": "yes"}, tokkit.ConfigError),
    ],
)
def test_one_training_mistake_gives_one_error(backend, algorithm, texts, options, error):
    with pytest.raises(error):
        tokkit.train(algorithm, texts, backend=backend, **options)


def test_a_tokenizer_is_immutable():
    tok = train("bpe")
    with pytest.raises(AttributeError):
        tok.backend = "reference"
    with pytest.raises(AttributeError, match="immutable"):
        del tok.vocab
    for mapping in (tok.vocab, tok.special_tokens, tok.spec.metadata):
        with pytest.raises(TypeError):
            mapping["new"] = 1


def test_the_vocabulary_pickles_and_is_json():
    vocab = train("bpe").vocab
    assert pickle.loads(pickle.dumps(vocab)) == json.loads(json.dumps(vocab)) == vocab


def test_a_difference_is_blamed_on_the_callers_line(tmp_path):
    tok = trained("bpe", normalize="nfkc")
    tok.save(tmp_path / "a.tokkit")
    with pytest.warns(tokkit.DifferenceWarning) as caught:
        tokkit.Tokenizer(tok.spec, backend="sentencepiece")
        tok.with_backend("sentencepiece")
        tokkit.load(tmp_path / "a.tokkit", backend="sentencepiece")
        tok.save(tmp_path / "a.model")
    assert [warning.filename for warning in caught] == [__file__] * 4


def test_dir_lists_the_public_names():
    assert set(tokkit.__all__) <= set(dir(tokkit))


def test_native_use_imports_no_peer(tmp_path):
    for name in ("a.tokkit", "a.json", "a.model"):
        train("unigram").save(tmp_path / name)
    script = """
import sys, tokkit
assert not {"numpy", "regex", "rich", "typer"} & set(sys.modules)
for name in ("a.tokkit", "a.json", "a.model"):
    tokkit.load(f"{sys.argv[1]}/{name}").encode("the ferry")
heavy = {"tokenizers", "sentencepiece", "tiktoken", "sklearn", "scipy", "gensim", "ray"}
assert not heavy & set(sys.modules), heavy & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
