"""The files in the real llama.cpp, which agrees or departs in a way that is predicted."""

import random

import pytest

import support
import tokkit
from support import gguf_files
from support.gguf_files import NORMAL, ORIGINALS, USER_DEFINED, byte_level, write
from tokkit import UnsupportedError
from tokkit.plugin import BYTE_ALPHABET, Mismatch, ReadRequest, WriteRequest
from tokkit_plugins.gguf.format import GgufFormat
from tokkit_plugins.gguf.pre import PRES

pytest.importorskip("llama_cpp")

FORMAT = GgufFormat()
PARTS = [*"aZ éÉ\n\r\t12３½'.,!$`/-한あ中ſ\xa0\u0301😀", "'s", "'LL", " the", "   ", "12345", "<s>"]
RANDOM = random.Random(0)
TEXTS = ["".join(RANDOM.choices(PARTS, k=RANDOM.randrange(8))) for _ in range(300)]


def open_or_skip(path):
    try:
        return FORMAT.open_with_owner(ReadRequest(path=path))
    except UnsupportedError as error:
        if "unknown pre-tokenizer" in str(error) or "unknown tokenizer" in str(error):
            pytest.skip(f"newer than this llama.cpp: {error}")
        raise


def causes(path, texts):
    """The differences that occur. Each mismatch has one, and no made-up answer has."""
    tok, found = tokkit.load(path), set()
    known = FORMAT.owner_differences(WriteRequest(spec=tok.spec, path=path))

    def explaining(text, ids, actual):
        mismatch = Mismatch(
            spec=tok.spec, aspect="ids", text=text, ids=tuple(ids), expected=ids, actual=actual
        )
        return {item.name for item in known if item.explains(mismatch)}

    for text, actual in zip(texts, open_or_skip(path).encode_batch(texts), strict=True):
        if (ids := tok.encode(text, allowed_special="all")) != actual:
            names = explaining(text, ids, actual)
            assert names, ascii(text)
            assert not explaining(text, ids, [*actual, 5])
            found |= names
    return found


@pytest.mark.parametrize("model", ORIGINALS)
def test_each_model(model, tmp_path):
    path = write(tmp_path / "m.gguf", ORIGINALS[model]()[1], architecture="not-yet-known")
    found = causes(path, [*TEXTS, *support.corpus()[::5]])
    assert found <= {"llama-cpp-bert-words", "llama-cpp-float64-sums"}


@pytest.mark.parametrize("pre", [name for name, pre in PRES.items() if pre.steps])
def test_each_split(pre, tmp_path):
    """Any two bytes merge, so a wrong cut shows."""
    used = [BYTE_ALPHABET[byte] for byte in sorted(set("".join(PARTS).encode()))]
    merges = [f"{left} {right}" for left in used for right in used]
    random.Random(0).shuffle(merges)
    causes(write(tmp_path / "m.gguf", byte_level(merges, pre=pre)), TEXTS)


SHOWN_BY = {
    "llama-cpp-no-nfc": lambda: byte_level(pre="qwen2"),
    "llama-cpp-other-split": lambda: byte_level(["Ð ¼"], pre="falcon"),
    "llama-cpp-patterns": lambda: byte_level(["© Ã"], pre="gpt-4o"),
    "llama-cpp-merges-whole-words": lambda: byte_level(pre="llama4", appended=[("abc", NORMAL)]),
    "llama-cpp-missing-bytes": lambda: byte_level([". ."], tokens=["zz", *BYTE_ALPHABET[1:], ".."]),
    "llama-cpp-added-tokens": lambda: byte_level(appended=[("<|im_end|>", NORMAL)]),
    "llama-cpp-bert-words": lambda: gguf_files.bert()[1],
    "llama-cpp-llama-model": lambda: gguf_files.llama()[1] | {"remove_extra_whitespaces": True},
    "llama-cpp-float64-sums": lambda: {
        "model": "t5",
        "tokens": ["<pad>", "</s>", "<unk>", "5", "9", "99", "999"],
        "scores": [0.0, 0.0, 0.0, -7.7, -20.0, -12.3, -10.1],
    },
}


@pytest.mark.parametrize("known", FORMAT.known_differences(), ids=lambda known: known.name)
def test_a_difference_occurs_on_its_example(known, tmp_path):
    path = write(tmp_path / "m.gguf", SHOWN_BY[known.name]())
    assert causes(path, [known.example]) == {known.name}


def test_lowercasing_is_left_out(tmp_path):
    path = write(tmp_path / "m.gguf", byte_level() | {"normalizer.lowercase": True})
    assert causes(path, ["AB"]) == {"llama-cpp-no-nfc"}


def test_the_longest_added_token_goes_first(tmp_path):
    settings = byte_level(appended=[("xy", USER_DEFINED), ("yzz", USER_DEFINED)])
    assert causes(write(tmp_path / "m.gguf", settings), ["xyzz"]) == {"llama-cpp-added-tokens"}


def test_an_abort_is_an_error_and_later_texts_work(tmp_path):
    tokens = ["<unk>", "<s>", "</s>", "▁", "a"]
    path = write(tmp_path / "m.gguf", {"model": "llama", "tokens": tokens})
    owner = open_or_skip(path)
    with pytest.raises(UnsupportedError, match="failed"):
        owner.encode_batch(["b"])
    assert owner.encode_batch(["a"]) == [[3, 4]]
