"""Seeded random calls give what the library gives, errors included."""

import pickle
import random
import subprocess
import sys
from importlib import import_module

import pytest

import support
from tokkit.drop_in import tiktoken
from tokkit.plugin import Pattern, spelled_bytes

library = pytest.importorskip("tiktoken")

END = "<|endoftext|>"
SPECIAL = {END: 2000, "<|a|>": 2001, "<|same id|>": 2001, "|><": 2002}
PARTS = [*SPECIAL, "<|", "the ", " ", "  ", "\n", "12345", "I'M", "한국어", "𓀀", "\0", "é"]
ALLOWED = ["all", "all", set(), {END}, frozenset(["<|a|>", "|><"]), {"x"}, {1}, [END], None, END]
DISALLOWED = ["all", (), (), (), set(), [END], {"|><"}, {"the"}, None, "a", 5, [[]]]


def settings(split="o200k", **changes):
    vocab = support.trained("bbpe").vocab
    return {
        "name": "test",
        "pat_str": Pattern.named(split).source,
        "mergeable_ranks": {spelled_bytes(piece): token for piece, token in vocab.items()},
        "special_tokens": SPECIAL,
    } | changes


def outcome(encoding, name, *args, **kwargs):
    try:
        result = getattr(encoding, name)(*args, **kwargs)
    except Exception as error:
        return type(error)
    return (repr(result), result.flags.writeable) if name == "encode_to_numpy" else result


def random_text(rng):
    if rng.random() < 0.05:
        return rng.choice([None, b"a", 5, "a\ud800", f"\ud83d\ude00{END}"])
    if rng.random() < 0.3:
        return rng.choice(support.hard_texts())[:200]
    return "".join(rng.choices(PARTS, k=rng.randrange(6)))


@pytest.mark.parametrize(
    "changes",
    [
        {"split": "gpt2"},
        {"split": "cl100k"},
        {},
        {"special_tokens": {}},
        {"pat_str": r"\w+| "},
    ],
)
def test_random_calls(changes, calls=400):
    ours, theirs = (module.Encoding(**settings(**changes)) for module in (tiktoken, library))
    rng = random.Random(0)
    for _ in range(calls):
        name = "encode" + rng.choice(
            ["", "", "_ordinary", "_to_numpy", "_batch", "_ordinary_batch"]
        )
        text, choices = random_text(rng), {}
        if "batch" in name:
            choices["num_threads"] = [1, 2, 2, 0, None]
            text = (
                [random_text(rng) for _ in range(rng.randrange(4))] if rng.random() < 0.9 else text
            )
        if "ordinary" not in name:
            choices |= {"allowed_special": ALLOWED, "disallowed_special": DISALLOWED}
        options = {key: rng.choice(values) for key, values in choices.items() if rng.random() < 0.6}
        got, expected = (outcome(each, name, text, **options) for each in (ours, theirs))
        assert got == expected, (name, text, options)


@pytest.mark.parametrize("name", ["r50k_base", "cl100k_base", "o200k_base", "o200k_harmony"])
def test_openais_encodings_do_not_reach_the_library(name, monkeypatch):
    from tiktoken_ext import openai_public

    ranks = settings()["mergeable_ranks"]
    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", lambda *_, **__: ranks)
    given = openai_public.ENCODING_CONSTRUCTORS[name]() | {"explicit_n_vocab": None}
    ours, theirs = tiktoken.Encoding(**given), library.Encoding(**given)
    ours._core_bpe = None
    texts = [*support.hard_texts(), " a ".join(given["special_tokens"])]
    assert ours.encode_ordinary_batch(texts) == theirs.encode_ordinary_batch(texts)
    expected = theirs.encode_batch(texts, allowed_special="all")
    assert ours.encode_batch(texts, allowed_special="all") == expected
    assert [ours.encode(text, allowed_special="all") for text in texts] == expected


def test_changing_the_dicts_later_changes_no_id():
    given = settings(special_tokens=dict(SPECIAL))
    ours, theirs = tiktoken.Encoding(**given), library.Encoding(**given)
    given["mergeable_ranks"][b"zqzq"], given["special_tokens"]["<new>"] = 3000, 3001
    text = "zqzq<new>"
    assert ours.encode(text, allowed_special="all") == theirs.encode(text, allowed_special="all")


def test_names_come_from_the_librarys_registry(monkeypatch):
    library.list_encoding_names()
    monkeypatch.setattr(library.registry, "ENCODINGS", {})
    constructors = library.registry.ENCODING_CONSTRUCTORS
    monkeypatch.setitem(constructors, "o200k_base", lambda: settings(name="o200k_base"))
    ours, theirs = tiktoken.encoding_for_model("gpt-4o"), library.get_encoding("o200k_base")
    assert ours is tiktoken.get_encoding("o200k_base")
    assert type(theirs) is library.Encoding
    assert len(pickle.dumps(ours)) < 200
    for each in (ours, tiktoken.Encoding(**settings())):
        again = pickle.loads(pickle.dumps(each))
        assert type(again) is tiktoken.Encoding
        assert again.encode("the ferry") == theirs.encode("the ferry")
    for call in [("get_encoding", "x"), ("get_encoding", []), ("encoding_for_model", "x")]:
        assert outcome(tiktoken, *call) == outcome(library, *call)
    assert tiktoken.list_encoding_names() == library.list_encoding_names()
    assert tiktoken.load.load_tiktoken_bpe is library.load.load_tiktoken_bpe


def test_only_as_tiktoken_works_without_the_library():
    code = """
import sys; sys.modules["tiktoken"] = None
import tokkit
from tokkit.drop_in import tiktoken
print(len(tokkit.train("bbpe", ["ab"], vocab_size=257).as_tiktoken().encode("ab")))
tiktoken.get_encoding
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "1\n"
    assert "needs the 'tiktoken' extra" in done.stderr


@pytest.mark.parametrize("name", ["core", "load", "model", "registry"])
def test_its_modules_are_imported_by_name(name):
    assert import_module(f"tokkit.drop_in.tiktoken.{name}") is import_module(f"tiktoken.{name}")
