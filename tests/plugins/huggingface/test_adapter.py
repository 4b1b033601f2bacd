import multiprocessing
import pickle
import random
import warnings
from dataclasses import replace
from functools import partial

import pytest

import support
import tokkit
from support.documents import (
    IS_OLD,
    added,
    byte_fallback,
    byte_level,
    needs_new,
    needs_old,
    numbered,
)
from tokkit import Spec, Tokenizer, UnsupportedError
from tokkit.contracts.registry import registry
from tokkit.plugin import BYTE_PIECES, Lookup, Mismatch, Unigram
from tokkit_plugins.huggingface.library import installed
from tokkit_plugins.huggingface.quirks import score_as_read

ALGORITHMS = ["bpe", "bbpe", "wordpiece", "unigram", "word", "char"]
TEXTS = support.hard_texts()


def adapted(tok):
    with warnings.catch_warnings(action="error"):
        return tok.with_backend("huggingface")


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_trained_tokenizer_runs_alike(algorithm):
    tok = support.trained(algorithm, special_tokens=("<a>", "<b>"))
    other = adapted(tok)
    texts = [*TEXTS, "<a> x <b> <unk> [UNK]"]
    for allowed in ((), {"<b>"}, "all"):
        rows = tok.encode_batch(texts, allowed_special=allowed, add_special_tokens=True)
        assert other.encode_batch(texts, allowed_special=allowed, add_special_tokens=True) == rows
    for row in rows:
        stream = other.decoder()
        assert "".join(map(stream.push, row)) + stream.finish() == other.decode(row)
        assert other.decode(row) == tok.decode(row)
        assert other.decode_bytes(row[:-1]) == tok.decode_bytes(row[:-1])
    if IS_OLD:
        assert list(map(other.segment, texts)) == list(map(tok.segment, texts))


def test_a_stream_gives_text_before_it_ends():
    tok = adapted(support.trained("bbpe"))
    stream = tok.decoder()
    assert [stream.push(token) for token in tok.encode("a𓀀")] == ["a", "", "", "", "𓀀"]


def test_the_library_runs_and_tokkit_does_not(monkeypatch):
    tok = adapted(support.trained("bpe"))
    expected = support.trained("bpe").encode("the library")
    monkeypatch.delattr(type(tok.spec.model), "tokenize")
    assert tok.encode("the library") == expected
    assert tok.runner.implementation == "tokenizers"


def test_a_word_with_no_token_is_an_input_error_on_every_backend():
    for backend in ("native", "huggingface"):
        with pytest.raises(tokkit.InputError):
            Tokenizer(Spec(Lookup(("a",))), backend=backend).encode("b")


def encode_in_child(tok, results):
    results.put(tok.encode_batch(TEXTS, threads=2))


def test_a_forked_child_encodes_after_its_parent_used_threads(monkeypatch):
    monkeypatch.setenv("TOKENIZERS_PARALLELISM", "true")
    tok = pickle.loads(pickle.dumps(adapted(support.trained("bbpe"))))
    expected = tok.encode_batch(TEXTS, threads=2)
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    context.Process(target=encode_in_child, args=(tok, results), daemon=True).start()
    assert results.get(timeout=120) == expected


@needs_new
def test_version_one_names_the_version_that_trains_and_gives_offsets():
    with pytest.raises(UnsupportedError, match=r"no offsets; tokenizers 0\.23"):
        adapted(support.trained("bpe")).segment("a")
    with pytest.raises(UnsupportedError, match=r"no trainers; tokenizers 0\.23"):
        tokkit.train("bpe", ["a"], backend="huggingface")


def tied_on_an_unreadable_score():
    """`aa` ties with `a a`, until its score is read a bit too low."""
    rng = random.Random(0)
    scores = (-rng.random() * 16 for _ in range(10**5))
    read = partial(score_as_read, generation=installed())
    score = next(x for x in scores if read(x) < x == 2 * read(x / 2))
    return Spec(Unigram(("?", "a", "aa"), (0.0, score / 2, score), "?"))


def examples(load):
    """For each known difference, a spec that shows it."""
    special = added(256, "<S>", special=True, normalized=True)
    affixed = byte_fallback(["a"])
    affixed["model"]["end_of_word_suffix"] = "</w>"
    nfkc = load(byte_fallback(normalizer={"type": "NFKC"})).spec
    spaced = load(
        byte_fallback(added_tokens=[added(256, "</s>", rstrip=True), added(257, "  ")])
    ).spec
    in_model = byte_level(added_tokens=[added(256, "đi", special=True)])
    in_model["model"]["vocab"] = numbered([*in_model["model"]["vocab"], "đi"])
    unguarded = (*BYTE_PIECES, "?", "a<0x41>")
    first = byte_fallback(
        ["▁"],
        normalizer={"type": "Strip", "strip_left": True, "strip_right": False},
        pre_tokenizer={"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first"},
    )
    return {
        "unicode-version": replace(
            nfkc, normalizers=(replace(nfkc.normalizers[0], unicode=17 if IS_OLD else 9),)
        ),
        "typed-byte-piece": Spec(Unigram(unguarded, (-1.0,) * 258, "?", byte_fallback=True)),
        "score-rounding": tied_on_an_unreadable_score(),
        "first-word": load(first).spec,
        "added-token-search": replace(
            spaced, added_tokens=tuple(replace(t, rescans=IS_OLD) for t in spaced.added_tokens)
        ),
        "affix-bytes": load(affixed).spec,
        "added-token-bytes": load(in_model).spec,
        "ignored-decoder": load(byte_level(decoder=None)).spec,
        "stray-byte": load(byte_fallback()).spec,
        "unskipped-special": load(
            byte_fallback(normalizer={"type": "Lowercase"}, added_tokens=[special])
        ).spec,
    }


@pytest.mark.filterwarnings("ignore::tokkit.DifferenceWarning")
def test_each_known_difference_is_real_and_excuses_no_other_answer(load_document):
    specs, version = examples(load_document), "0.23" if IS_OLD else "1.0"
    for known in registry.get("backend", "huggingface").known_differences():
        name = known.name.removeprefix("tokenizers-")
        if version not in known.library or name == known.name:
            continue
        ours = Tokenizer(specs[name])
        theirs = ours.with_backend("huggingface")
        (declared,) = [item for item in theirs.runner.differences if item.name == known.name]
        text, skip = known.example, name == "unskipped-special"
        ids = (
            [0x41, 0xEA, 0xB0] if name == "stray-byte" else ours.encode(text, allowed_special="all")
        )
        expected, actual = (
            tok.encode(text, allowed_special="all")
            if known.aspect == "ids"
            else tok.decode(ids, skip_special_tokens=skip)
            if known.aspect == "decoded"
            else [(token.start, token.end) for token in tok.segment(text)]
            for tok in (ours, theirs)
        )
        mismatch = Mismatch(
            spec=ours.spec,
            aspect=known.aspect,
            text=text,
            ids=tuple(ids),
            expected=expected,
            actual=actual,
            allowed_special=frozenset(ours.special_tokens),
            skip_special_tokens=skip,
        )
        assert expected != actual, name
        assert declared.explains(mismatch), name
        assert not declared.explains(replace(mismatch, actual=actual[-1:] + actual)), name


@needs_old
def test_tokkit_decodes_what_the_library_corrupts(load_document):
    tok = load_document(byte_level(added_tokens=[added(256, "đi")]))
    assert tok.decode(tok.encode("đi")) == "đi"
    assert load_document(byte_fallback()).decode([0x41, 0xEA, 0xB0]) == "A\ufffd\ufffd"
