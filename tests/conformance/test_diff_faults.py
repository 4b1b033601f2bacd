"""Faults planted in a spec are found with no corpus, and put at the right stage."""

from dataclasses import replace

import pytest

import support
import tokkit
from tokkit import plugin as p


def spec_of(algorithm):
    """With special tokens, and an added token that always matches."""
    spec = support.trained(algorithm, special_tokens=("<|end|>", "<|pad|>")).spec
    return replace(spec, added_tokens=(*spec.added_tokens, p.AddedToken(len(spec.pieces), "<br>")))


def added(content, **changes):
    return lambda spec: replace(
        spec,
        added_tokens=[
            replace(t, **changes) if t.content == content else t for t in spec.added_tokens
        ],
    )


def first(name, stage):
    return lambda spec: replace(spec, **{name: (stage, *getattr(spec, name))})


def edited(name, cls, **changes):
    """Change each stage of a class or, with no changes, take it out."""

    def plant(spec):
        stages = getattr(spec, name)
        assert any(isinstance(stage, cls) for stage in stages)
        kept = [s for s in stages if changes or not isinstance(s, cls)]
        return replace(
            spec, **{name: [replace(s, **changes) if isinstance(s, cls) else s for s in kept]}
        )

    return plant


def model(**changes):
    def plant(spec):
        values = {k: v(spec.model) if callable(v) else v for k, v in changes.items()}
        return replace(spec, model=replace(spec.model, **values))

    return plant


def template(**changes):
    return lambda spec: replace(spec, template=replace(spec.template, **changes))


def swapped(items, i, j):
    items = list(items)
    items[i], items[j] = items[j], items[i]
    return items


def longest(m):
    return max(range(len(m.vocab)), key=lambda id: (m.vocab[id].isalpha(), len(m.vocab[id])))


def with_item(items, at, value):
    return [*items[:at], value, *items[at + 1 :]]


A = p.TemplatePart("A")
FAULTS = {
    "lstrip": ("bbpe", added("<br>", lstrip=True), "added_tokens"),
    "rstrip on a special token": ("bbpe", added("<|end|>", rstrip=True), "added_tokens"),
    "single word": ("bpe", added("<br>", single_word=True), "added_tokens"),
    "no longer special": ("bbpe", added("<|pad|>", special=False), "added_tokens"),
    "lowercase": ("bbpe", first("normalizers", p.Lowercase()), "normalizer"),
    "nfc": ("unigram", first("normalizers", p.UnicodeForm("nfc")), "normalizer"),
    "strip": ("bbpe", first("normalizers", p.Strip(left=False)), "normalizer"),
    "rare replacement": (
        "bbpe",
        first("normalizers", p.Replace(p.Pattern("qzj"), "k")),
        "normalizer",
    ),
    "no dummy prefix": ("bpe", edited("normalizers", p.Prepend), "normalizer"),
    "controls kept": ("wordpiece", edited("normalizers", p.CleanControls), "normalizer"),
    "newer Unicode in cleaning": (
        "wordpiece",
        edited("normalizers", p.CleanControls, unicode=15),
        "normalizer",
    ),
    "another pattern": (
        "bbpe",
        edited("splitters", p.Split, pattern=p.Pattern.named("gpt2")),
        "splitter",
    ),
    "prefix space": ("bbpe", first("splitters", p.PrefixSpace()), "splitter"),
    "digits apart": ("wordpiece", first("splitters", p.Digits(individual=True)), "splitter"),
    "newer Unicode in punctuation": (
        "wordpiece",
        edited("splitters", p.Punctuation, unicode=9),
        "splitter",
    ),
    "merge dropped": ("bbpe", model(merges=lambda m: m.merges[:-1]), "model"),
    "merge moved": ("bpe", model(merges=lambda m: (*m.merges[1:], m.merges[0])), "model"),
    "ids swapped": ("bbpe", model(vocab=lambda m: swapped(m.vocab, 700, 701)), "model"),
    "score": ("unigram", model(scores=lambda m: with_item(m.scores, longest(m), -90.0)), "model"),
    "no byte fallback": ("bpe", model(byte_fallback=False), "model"),
    "word limit": ("wordpiece", model(max_word_length=99), "model"),
    "piece lost": (
        "wordpiece",
        model(vocab=lambda m: with_item(m.vocab, longest(m), None)),
        "model",
    ),
    "no template": ("wordpiece", template(single=(A,)), "template"),
    "start token": (
        "bbpe",
        lambda s: template(single=(p.TemplatePart(ids=(s.special_tokens["<|end|>"],)), A))(s),
        "template",
    ),
    "pair": ("wordpiece", template(pair=(A, p.TemplatePart("B"))), "template"),
    "no cleanup": ("wordpiece", edited("decoders", p.WordPieceDecoder, cleanup=False), "decoder"),
    "space kept": ("unigram", edited("decoders", p.StripDecoder), "decoder"),
    "bytes not decoded": ("bpe", edited("decoders", p.ByteFallbackDecoder), "decoder"),
    "a rare regex": (
        "bbpe",
        first("normalizers", p.Replace(p.Pattern(r"q{3}(?:z|j)\d+(?=@)", "oniguruma"), "x")),
        "normalizer",
    ),
    "trimmed": ("bbpe", template(trim_offsets=True), "offsets"),
}


def answers(tok, text):
    """All that a user can see of one text."""
    settings = {"add_special_tokens": True, "allowed_special": "all"}
    rows = tok.encode(text), tok.encode(text, **settings)
    return tok.segment(text), tok.segment(text, **settings), tok.decode_batch(rows)


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_is_found_at_its_stage(name):
    algorithm, plant, stage = FAULTS[name]
    a = tokkit.Tokenizer(spec_of(algorithm))
    b = tokkit.Tokenizer(plant(a.spec))
    report = tokkit.diff(a, b)
    assert not report.ok
    # A changed stage may shift spans where it leaves the ids alone.
    assert {found.stage for found in report.differences} - {"offsets"} == {stage} - {"offsets"}, (
        report
    )
    text = report.differences[0].minimal
    assert report.differences[0].stage == stage
    if name != "pair":
        assert answers(a, text) != answers(b, text)
    if stage in ("added_tokens", "normalizer", "splitter", "model"):
        settings = report.differences[0].settings
        for shorter in (text[:at] + text[at + 1 :] for at in range(len(text))):
            assert a.encode(shorter, **settings) == b.encode(shorter, **settings)


def test_a_unicode_version_alone_is_found():
    spec = spec_of("bbpe")
    a, b = (first("normalizers", p.UnicodeForm("nfkc", version))(spec) for version in (11, 12))
    (found,) = tokkit.diff(tokkit.Tokenizer(a), tokkit.Tokenizer(b)).differences
    assert found.stage == "normalizer"
    assert found.cause == "In the normalizer unicode_form, unicode is 11 in A and 12 in B."
    assert len(found.minimal) <= 3


def test_a_setting_that_is_a_flag_or_a_number_is_named():
    spec = spec_of("bbpe")
    b = first("normalizers", p.Strip(left=False))(spec)
    found = tokkit.diff(tokkit.Tokenizer(spec), tokkit.Tokenizer(b)).differences[0]
    assert found.cause == "Only B has the normalizer strip(left=False)."
