"""`check` passes sound tokenizers, and what it excuses in them is only the predicted answer."""

from dataclasses import replace

import pytest

import support
import tokkit
from tokkit import Spec, Tokenizer
from tokkit.contracts.registry import registry
from tokkit.plugin import (
    AddedToken,
    Metaspace,
    Mismatch,
    Pattern,
    Prepend,
    Replace,
    Template,
    Unigram,
    WriteRequest,
)

PIECES = ("<unk>", "<s>", "▁", "a", "b", "▁a")
MODEL = Unigram(PIECES, (-1.0,) * len(PIECES), "<unk>")


def excuses(spec, format, path, text, **settings):
    """The ids that the saved files give, and a test for whether some ids are excused."""
    written = registry.get("format", format).write(WriteRequest(spec=spec, path=path))
    for file, data in written.files.items():
        file.write_bytes(data)
    saved = tokkit.load(path, format=format, **written.load_options or {})
    expected, actual = (tok.encode(text, **settings) for tok in (Tokenizer(spec), saved))
    assert expected != actual
    given = {"spec": spec, "aspect": "ids", "text": text, "ids": tuple(expected), **settings}

    def is_excused(ids):
        mismatch = Mismatch(expected=expected, actual=ids, **given)
        return any(item.explains(mismatch) for item in written.differences if item.aspect == "ids")

    return actual, is_excused


def test_a_template_that_the_format_replaces_with_its_own(tmp_path):
    spec = support.trained("wordpiece").spec
    size = len(spec.pieces)
    ends = AddedToken(size, "<s>", special=True), AddedToken(size + 1, "</s>", special=True)
    spec = replace(
        spec,
        model=replace(spec.model, vocab=(*spec.model.vocab, "<s>", "</s>")),
        added_tokens=(*(t for t in spec.added_tokens if t.content == "[UNK]"), *ends),
        template=Template.of_bert(size, size + 1),
    )
    path = tmp_path / "vocab.txt"
    ids, is_excused = excuses(spec, "bert", path, "the end", add_special_tokens=True)
    assert is_excused(ids)
    assert not any(map(is_excused, (ids[1:], ids[1:-1], ids[::-1], [size, *ids])))
    report = tokkit.check(Tokenizer(spec), backends=[], formats=["bert"])
    assert not report.has_failed, str(report)


@pytest.mark.parametrize("flag", ["lstrip", "rstrip", "single_word"])
def test_a_flag_that_a_model_file_does_not_hold(tmp_path, flag):
    spec = Spec(MODEL, normalizers=(Prepend("▁"), Replace(Pattern(" "), "▁")))
    spec = replace(spec, added_tokens=(AddedToken(1, "<s>", special=True, **{flag: True}),))
    allowed = frozenset(["<s>"])
    ids, is_excused = excuses(
        spec, "sentencepiece", tmp_path / "t", "a <s> a<s>b", allowed_special=allowed
    )
    assert is_excused(ids) and not is_excused([*ids, 3])


def test_an_added_token_that_the_format_makes_special(tmp_path):
    spec = replace(support.trained("bbpe", merges=0).spec, added_tokens=(AddedToken(256, "<x>"),))
    ids, is_excused = excuses(spec, "tiktoken", tmp_path / "t", "a<x>")
    assert is_excused(ids) and not is_excused(ids[1:])


def test_the_first_marker_stands_for_a_leading_space_on_sentencepiece():
    collapse = Replace(Pattern(" {2,}", "oniguruma"), " ")
    tok = Tokenizer(Spec(MODEL, normalizers=(collapse,), splitters=(Metaspace(),)))
    with pytest.warns(tokkit.DifferenceWarning):
        other = tok.with_backend("sentencepiece")
    for text in ("a", " a", " b", "  a b", " b a"):
        assert other.segment(text) == tok.segment(text)


@pytest.mark.hub
@pytest.mark.parametrize(
    "name", ["sentence-transformers/all-mpnet-base-v2", "google/flan-t5-small"]
)
def test_published_tokenizers_pass(name):
    report = tokkit.check(f"hf://{name}")
    assert report.ok, str(report)
