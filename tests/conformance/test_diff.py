"""What `diff` says of vocabularies, how it groups, and what it finds in published models."""

import random
from dataclasses import replace
from itertools import product

import pytest

import support
import tokkit
from tokkit import plugin as p
from tokkit.conformance.causes.grouping import shrink
from tokkit.conformance.causes.locating import TIE
from tokkit.conformance.harness.spelling import Spelling
from tokkit.conformance.probes.pieces import around_changes


@pytest.fixture
def tok():
    return support.trained("bbpe")


def changed(tok, **model):
    return tokkit.Tokenizer(replace(tok.spec, model=replace(tok.spec.model, **model)))


def facts(report):
    return {fact.kind: fact.count for fact in report.vocabulary}


def test_a_tokenizer_does_not_differ_from_its_saved_copy(tok, tmp_path, few_probes):
    tok.save(tmp_path / "tokenizer.json")
    report = tokkit.diff(tok, tmp_path / "tokenizer.json")
    assert report.ok, report


def test_a_constant_offset_is_one_fact_and_hides_no_other_difference(tok):
    model = tok.spec.model
    report = tokkit.diff(tok, changed(tok, vocab=("<pad>", *model.vocab), merges=model.merges[:-1]))
    assert facts(report) == {"size": 1, "added": 1, "offset": 1500, "merges_missing": 1}
    assert sorted(cause.cause for cause in report.differences) == [
        "The merges differ.",
        "The same pieces have other ids: B's are A's + 1, as a rule.",
    ]


def test_a_merge_moved_far_is_one_merge_out_of_order(tok, few_probes):
    first, *rest = tok.spec.model.merges
    assert facts(tokkit.diff(tok, changed(tok, merges=[*rest, first]))) == {"merges_reordered": 1}


def test_a_piece_that_no_text_reaches_still_makes_a_difference(tok, few_probes):
    report = tokkit.diff(tok, changed(tok, vocab=(*tok.spec.model.vocab, "<unused>")))
    assert not report.ok
    assert not report.differences


def test_many_failing_lines_are_a_few_causes_with_counts(tok, few_probes):
    stages = p.Lowercase(), p.Replace(p.Pattern("§"), "s"), p.Replace(p.Pattern("¶"), "p")
    other = tokkit.Tokenizer(replace(tok.spec, normalizers=stages))
    lines = [
        f"line {n % 50} has {word} in it"
        for word in ("Upper", "a§b ¶", "nothing")
        for n in range(1000)
    ]
    before = {c.cause: c.count for c in tokkit.diff(tok, other).differences}
    after = tokkit.diff(tok, other, texts=lines).differences
    assert sorted(c.count - before.get(c.cause, 0) for c in after) == [1000] * 3
    assert {"§", "¶"} < {cause.minimal for cause in after}


def test_a_score_tie_is_recognised(few_probes):
    def unigram(nudge):
        return tokkit.Tokenizer(
            tokkit.Spec(p.Unigram(("<unk>", "a", "b", "ab"), (0, -2.0, -3.0, -5 + nudge), "<unk>"))
        )

    (found,) = tokkit.diff(unigram(1e-7), unigram(-1e-7), texts=["abab"]).differences
    assert (found.stage, found.cause, found.minimal) == ("model", TIE, "ab")
    (found,) = tokkit.diff(unigram(1e-2), unigram(-1e-2), texts=["abab"]).differences
    assert found.cause == "The scores differ."


def test_the_probes_show_a_moved_merge_whenever_any_short_text_does():
    chance = random.Random(0)
    every_text = ["".join(letters) for n in range(2, 7) for letters in product("abc", repeat=n)]
    shown = 0
    for _ in range(25):
        vocab, merges = [*"abc"], []
        while len(merges) < 14:
            pair = tuple(chance.choices(vocab, k=2))
            if len(piece := "".join(pair)) < 5 and piece not in vocab:
                vocab.append(piece)
                merges.append(pair)
        a = tokkit.Tokenizer(tokkit.Spec(p.MergeBpe(vocab, merges)))
        merges.insert(chance.randrange(14), merges.pop(chance.randrange(14)))
        b = changed(a, merges=merges)
        if a.encode_batch(every_text) != b.encode_batch(every_text):
            shown += 1
            probes = around_changes([Spelling(a.spec), Spelling(b.spec)], chance)
            assert any(a.encode(text) != b.encode(text) for text in probes), merges
    assert shown > 5


def test_shrinking_leaves_no_character_that_could_go():
    assert shrink("x" * 5000 + "a--b" + "y" * 5000, lambda t: "a" in t and "b" in t) == ("ab", True)
    assert shrink("anything", lambda text: True) == ("", True)
    text, is_minimal = shrink("x" * 9000, lambda text: len(text) > 8000)
    assert (len(text) > 8000, is_minimal) == (True, False)


def published(repository, model):
    from huggingface_hub import hf_hub_download

    report = tokkit.diff(*(hf_hub_download(repository, name) for name in (model, "tokenizer.json")))
    return report, {(cause.stage, cause.cause): cause for cause in report.differences}


@pytest.mark.hub
def test_one_changed_merge_of_gpt2s_50000_is_found_with_no_corpus():
    gpt2 = tokkit.load("hf://openai-community/gpt2")
    merges = list(gpt2.spec.model.merges)
    merges.append(merges.pop(merges.index(("ic", "al"))))
    (found,) = tokkit.diff(gpt2, other := changed(gpt2, merges=merges)).differences
    assert found.stage == "model"
    assert gpt2.encode(found.minimal) != other.encode(found.minimal)


def kinds(found, stage):
    return " ".join(cause for at, cause in found if at == stage)


@pytest.mark.hub
def test_t5s_two_files_disagree_in_each_way_that_the_libraries_do():
    report, found = published("google-t5/t5-small", "spiece.model")
    assert facts(report)["added"] == 100
    assert found["model", TIE].minimal == "599999"
    assert "only a space marker" in kinds(found, "offsets")
    assert "unknown token" in kinds(found, "decoder")


@pytest.mark.hub
def test_xlm_rs_two_files_disagree_in_each_way_that_the_libraries_do():
    report, found = published("FacebookAI/xlm-roberta-base", "sentencepiece.bpe.model")
    assert facts(report)["offset"] == 249_997
    assert facts(report)["control"] == 2
    for kind in "Hangul jamo", "a letter with its marks", "B loses a combining mark":
        assert kind in kinds(found, "normalizer")
    assert "\x85" in [cause.minimal for cause in report.differences if cause.stage == "splitter"]
    assert "Only B cuts this out" in kinds(found, "added_tokens")
    assert "the space beside it" in kinds(found, "offsets")
