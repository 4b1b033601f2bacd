"""A plugin's model is known by the properties of `Model`, whatever it calls its fields."""

from dataclasses import dataclass, replace

import pytest

import support
import tokkit
from tokkit import plugin as p
from tokkit.support.caching import cached_property


@dataclass(frozen=True)
class Joins(p.Model):
    kind = "joins"
    pairs: tuple[tuple[str, str], ...]
    weights: tuple[float, ...]
    missing: str
    spells_bytes: bool

    merge_pairs = property(lambda self: self.pairs)
    piece_scores = property(lambda self: self.weights)
    unknown_piece = property(lambda self: self.missing)
    has_byte_fallback = property(lambda self: self.spells_bytes)

    @cached_property
    def bpe(self):
        return p.MergeBpe(self.vocab, self.pairs, self.missing, self.spells_bytes)

    def tokenize(self, word):
        return self.bpe.tokenize(word)


@pytest.fixture
def tok(register, few_probes):
    register(Joins)
    spec = support.trained("bpe").spec
    bpe = spec.model
    model = Joins(bpe.vocab, bpe.merges, (0.0,) * len(bpe.vocab), bpe.unknown, True)
    return tokkit.Tokenizer(replace(spec, model=model))


def changed(tok, **fields):
    return tokkit.Tokenizer(replace(tok.spec, model=replace(tok.spec.model, **fields)))


def status(tok, check):
    report = tokkit.check(tok, backends=["native"], formats=["tokkit"], skip=["trainers"])
    assert not report.has_failed, str(report)
    return next(result.status for result in report.results if result.check == check)


def test_check_sees_its_byte_fallback_and_its_unknown_piece(tok):
    assert status(tok, "round_trip") == "pass"
    # Without it, text gives the special id of <unk>, which only the unknown piece may.
    assert status(changed(tok, spells_bytes=False), "round_trip") == "unsupported"


def test_diff_sees_its_merges_and_scores(tok):
    model = tok.spec.model
    other = changed(tok, pairs=model.pairs[::-1], weights=(1.0, *model.weights[1:]))
    report = tokkit.diff(tok, other)
    assert {fact.kind for fact in report.vocabulary} == {"merges_reordered", "scores"}
    assert {cause.cause for cause in report.differences} == {"The merges differ."}


def test_a_golden_file_sees_its_merges(tok, tmp_path):
    quick = {"backends": ["native"], "formats": [], "skip": ["trainers"]}
    tokkit.check(tok, record=tmp_path / "golden.json", **quick)
    pairs = tok.spec.model.pairs
    other = changed(tok, pairs=(*pairs, pairs[-1]))  # the same ids for every text
    (cause,) = tokkit.check(other, against=tmp_path / "golden.json", **quick).failures
    assert cause.cause.startswith("The merges have changed")
