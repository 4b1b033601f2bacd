import warnings
from dataclasses import dataclass, replace

import pytest

import support
import tokkit
from support.documents import in_library, needs_old
from tokkit import Spec, Tokenizer, UnsupportedError
from tokkit.contracts.registry import registry
from tokkit.plugin import (
    BYTE_ALPHABET,
    BYTE_PIECES,
    AddedToken,
    ByteLevel,
    Lookup,
    Lowercase,
    Pattern,
    Punctuation,
    RankBpe,
    ReadRequest,
    Split,
    Unigram,
)

pytestmark = pytest.mark.filterwarnings("error::tokkit.DifferenceWarning")

TEXTS = [*support.hard_texts(), "<0x41> a<0xEA><0xB0><0x80>"]


def library_ids(path, texts):
    library = in_library(path)
    return [library.encode(text).ids for text in texts]


def ids(tok, texts):
    return tok.encode_batch(texts, add_special_tokens=True, allowed_special="all")


@pytest.mark.parametrize("algorithm", ["bpe", "bbpe", "wordpiece", "unigram", "word", "char"])
def test_a_trained_tokenizer_is_held_exactly(algorithm, tmp_path):
    tok, path = support.trained(algorithm), tmp_path / "tokenizer.json"
    tok.save(path)
    assert tokkit.load(path).fingerprint == tok.fingerprint
    owner = registry.get("format", "huggingface").open_with_owner(ReadRequest(path=path))
    # Punctuation is of another Unicode version in 1.0.
    texts = [text for text in TEXTS if "0.23" in owner.library or text.isascii()]
    assert library_ids(path, texts) == ids(tok, texts)
    assert owner.encode_batch(texts) == tok.encode_batch(texts, allowed_special="all")


def byte_unigram(*pieces):
    vocab = (*BYTE_PIECES, *pieces)
    return Tokenizer(Spec(Unigram(vocab, (-1.0,) * len(vocab), pieces[0], byte_fallback=True)))


@pytest.mark.parametrize("pieces", [["?"], ["?", "a<0"], ["?", "<0", "0x", "x4"]])
def test_a_typed_byte_piece_is_cut_where_no_piece_crosses(pieces, tmp_path):
    tok, path = byte_unigram(*pieces), tmp_path / "t.json"
    tok.save(path)
    assert library_ids(path, ["a<0x41>"]) == ids(tok, ["a<0x41>"])
    assert tokkit.load(path).spec == tok.spec


def test_a_typed_byte_piece_that_cannot_be_cut_is_a_named_difference(tmp_path):
    with pytest.warns(tokkit.DifferenceWarning, match="typed-byte-piece"):
        byte_unigram("?", "a<0x41>").save(tmp_path / "t.json")


def test_ranks_keep_their_ids_and_those_of_tokens_past_a_gap(tmp_path):
    spec = Spec(
        RankBpe((*BYTE_ALPHABET, "bc", "ab", "abc", "12", "34", "1234")),
        splitters=(Split(Pattern(r"\p{N}{1,3}+|\D+", "fancy")), ByteLevel()),
        added_tokens=(AddedToken(300, "<|a|>", special=True), AddedToken(310, "<|b|>")),
    )
    tok, texts = Tokenizer(spec), ["abcd", "1234", "<|b|>a<|a|>"]
    tok.save(tmp_path / "t.json")
    assert library_ids(tmp_path / "t.json", texts) == ids(tok, texts)
    assert ids(tokkit.load(tmp_path / "t.json"), texts) == ids(tok, texts)
    assert ids(tok.with_backend("huggingface"), texts) == ids(tok, texts)


def test_a_class_of_another_unicode_version_is_spelled_out(tmp_path):
    tok = Tokenizer(Spec(Lookup(("?", "a"), "?"), splitters=(Punctuation(unicode=16),)))
    tok.save(tmp_path / "t.json")
    assert library_ids(tmp_path / "t.json", ["a\u2e43a"]) == ids(tok, ["a\u2e43a"]) == [[1, 0, 1]]


@dataclass(frozen=True)
class Uppercase(Lowercase):
    kind = "uppercase"


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: support.trained("bpe", merges=20, end_of_word="</w>").spec, "fuse_end_of_word"),
        (lambda: Spec(Lookup(("a",)), normalizers=(Uppercase(),)), "stage 'uppercase'"),
        (lambda: Spec(Unigram(("a", None, "b"), (0.0,) * 3)), "gap"),
        (lambda: Spec(RankBpe(("a", "b")), splitters=(ByteLevel(),)), "lack some bytes"),
    ],
)
def test_what_cannot_be_held_is_refused(make, reason, tmp_path):
    with pytest.raises(UnsupportedError, match=reason):
        Tokenizer(make()).save(tmp_path / "t.json")
    assert list(tmp_path.iterdir()) == []


@needs_old
def test_a_folder_keeps_roles_and_chat_templates(tmp_path):
    spec = support.trained("wordpiece").spec
    for at, template in enumerate(["{{ messages }}", {"default": "a", "tools": "b"}]):
        metadata = {"roles": spec.roles, "chat_template": template, "model_max_length": 64}
        with warnings.catch_warnings(action="error"):
            Tokenizer(replace(spec, metadata=metadata)).save(
                f"{tmp_path}/{at}/", format="huggingface"
            )
        loaded = tokkit.load(tmp_path / str(at)).spec.metadata
        assert {key: loaded[key] for key in metadata} == metadata
