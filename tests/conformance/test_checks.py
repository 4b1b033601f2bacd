"""Every check fails on a tokenizer that is broken in its way."""

from dataclasses import replace

import pytest

import support
import tokkit
from support import faulty
from tokkit import plugin as p
from tokkit.conformance.checking import all_checks

pytestmark = pytest.mark.usefixtures("few_probes")


@pytest.fixture
def tok():
    return support.trained("bbpe", special_tokens=("<|end|>",))


def failed(report):
    return {(r.check, r.subject) for r in report.results if r.status == "fail"}


def check_faulty(tok, **keywords):
    return tokkit.check(
        tok, backends=["faulty", "reference"], formats=[], skip=["trainers"], **keywords
    )


def moved_spans(move):
    def segment_batch(self, request):
        return [move(row) for row in self.real.segment_batch(request)]

    return {"segment_batch": segment_batch}


class ForgetfulStream(p.Stream):
    def __init__(self, runner):
        self.runner = runner

    def push(self, id):
        return self.runner.decode_batch(p.DecodeRequest(rows=[[id]]))[0]

    def finish(self):
        return ""


def stripped(self, request):
    return [text.strip() for text in self.real.decode_batch(request)]


def all_allowed(self, request):
    return replace(request, allowed_special=frozenset(self.spec.special_tokens))


def cut_in_batches(self, request):
    rows = self.real.encode_batch(request)
    return rows if len(rows) == 1 else [row[:8] for row in rows]


BROKEN_BACKENDS = {
    "ids": ({"retype": lambda self, text: text.replace("\0", "")}, "normalizer", "\0"),
    "offsets": (moved_spans(lambda row: [(t, start, start) for t, start, _ in row]), "offsets", 1),
    "offset_order": (moved_spans(lambda row: [(t, a, b + 1) for t, a, b in row]), "offsets", 1),
    "decoding": ({"decode_batch": stripped}, "decoder", 1),
    "round_trip": ({"decode_batch": stripped}, "decoder", 1),
    "batch": ({"encode_batch": cut_in_batches}, "model", None),
    "streaming": ({"stream": lambda self, request: ForgetfulStream(self)}, "decoder", 1),
    "special_text": ({"_request": all_allowed}, "added_tokens", "<|end|>"),
}


@pytest.mark.parametrize("name", BROKEN_BACKENDS)
def test_a_broken_backend_fails(name, tok, register, monkeypatch):
    members, stage, minimal = BROKEN_BACKENDS[name]
    register(faulty.backend(monkeypatch, **members))
    report = check_faulty(tok)
    assert not report.ok
    assert (name, "faulty") in failed(report)
    assert {subject for _, subject in failed(report)} == {"faulty"}
    found = next(cause for cause in report.differences if cause.check == name)
    assert found.stage == stage
    assert minimal in (None, found.minimal, len(found.minimal))


def test_the_unbroken_wrapper_passes(tok, register, monkeypatch):
    register(faulty.backend(monkeypatch))
    assert check_faulty(tok).ok


def test_pickling_fails_for_a_backend_that_does_not_pickle(tok, register):
    backend = faulty.FaultyBackend()
    backend.callback = lambda: None
    register(backend)
    assert failed(check_faulty(tok)) == {("pickling", "faulty")}


def without_last_merge(spec):
    return replace(spec, model=replace(spec.model, merges=spec.model.merges[:-1]))


def test_save_load_fails_for_a_format_that_loses_a_stage(register):
    register(faulty.FaultyFormat(lambda spec: replace(spec, normalizers=spec.normalizers[:-1])))
    tok = support.trained("bbpe", lowercase=True)
    report = tokkit.check(tok, backends=["native", "reference"], formats=["faulty"])
    assert failed(report) == {("save_load", "faulty")}
    assert [(c.stage, len(c.minimal)) for c in report.differences] == [("normalizer", 1)]


def test_owner_fails_for_a_library_that_reads_the_file_otherwise(tok, register):
    owner = p.Owner(library="other", encode_batch=lambda ts: tok.encode_batch(map(str.lower, ts)))
    register(faulty.FaultyFormat(owner=owner))
    report = tokkit.check(tok, backends=["native", "reference"], formats=["faulty"])
    assert failed(report) == {("owner", "faulty")}
    assert report.differences[0].stage == "normalizer"


def check_spec(spec):
    return tokkit.check(tokkit.Tokenizer(spec), backends=["native", "reference"], formats=[])


def test_dropped_fails_when_a_byte_has_no_piece(tok):
    vocab = [None if piece == p.BYTE_ALPHABET[0] else piece for piece in tok.spec.model.vocab]
    report = check_spec(replace(tok.spec, model=replace(tok.spec.model, vocab=vocab)))
    assert [(c.check, c.stage, c.minimal) for c in report.differences] == [
        ("dropped", "model", "\0")
    ]


def test_dropped_fails_when_a_pattern_misses_text(tok):
    words = p.Split(p.Pattern(r"[^,]+", "oniguruma"), "removed", invert=True)
    report = check_spec(replace(tok.spec, splitters=(words, p.ByteLevel())))
    assert [(c.check, c.stage, c.minimal) for c in report.differences] == [
        ("dropped", "splitter", ",")
    ]


def test_what_a_normalizer_removes_is_noted_and_passes():
    report = check_spec(support.trained("wordpiece").spec)
    assert report.ok
    assert any("normalizers remove" in note for note in report.notes)


def test_reachable_fails_for_a_piece_that_no_merge_makes(tok):
    report = check_spec(without_last_merge(tok.spec))
    assert failed(report) == {("reachable", "spec")}
    lost = tok.vocab["".join(tok.spec.model.merges[-1])]
    assert tok.decode([lost]) in report.differences[0].minimal


def test_round_trip_fails_for_a_spec_with_the_wrong_decoder(tok):
    report = check_spec(replace(tok.spec, decoders=(p.Join(),)))
    assert failed(report) == {("round_trip", "native"), ("round_trip", "reference")}


def test_trainers_fails_when_a_trainer_breaks_ties_otherwise(tok, monkeypatch):
    if not pytest.importorskip("tokenizers").__version__.startswith("0."):
        pytest.skip("tokenizers 1.0 has no trainers")

    def train(*arguments, backend="native", **options):
        ties = {"tie_break": "subword_nmt"} if backend == "native" else {}
        return tokkit.train(*arguments, backend=backend, **options, **ties)

    monkeypatch.setattr("tokkit.conformance.checks.trainers.train", train)
    report = tokkit.check(tok, backends=["native", "reference"], formats=[])
    assert failed(report) == {("trainers", "spec")}
    assert "Merge " in report.differences[0].cause


def test_no_built_in_check_lacks_a_broken_tokenizer():
    built_in = {c.name for c in all_checks() if type(c).__module__.startswith("tokkit.conformance")}
    others = "pickling", "save_load", "owner", "dropped", "reachable", "trainers"
    assert built_in == {*BROKEN_BACKENDS, *others}


def with_spec(rewrite):
    return {"rewrite": lambda self, spec: rewrite(spec)}


def no_splits(spec):
    return replace(spec, splitters=[s for s in spec.splitters if not isinstance(s, p.Punctuation)])


def finer_splits(spec):
    finer = [p.FixedLength(3) if isinstance(s, p.Split) else s for s in spec.splitters]
    return replace(spec, splitters=finer)


def stripping(spec):
    return replace(spec, added_tokens=[replace(t, rstrip=True) for t in spec.added_tokens])


STAGES = {
    "skips the normalizers": ("bbpe", lambda s: replace(s, normalizers=()), "normalizer"),
    "skips a splitter": ("wordpiece", no_splits, "splitter"),
    "cuts finer": ("bbpe", finer_splits, "splitter"),
    "stops merging": (
        "bbpe",
        lambda s: replace(s, model=replace(s.model, merges=s.model.merges[:50])),
        "model",
    ),
    "skips the template": ("wordpiece", lambda s: replace(s, template=p.Template()), "template"),
    "swallows spaces": ("bbpe", stripping, "added_tokens"),
}


@pytest.mark.parametrize("name", STAGES)
def test_a_backend_seen_only_by_its_ids_is_put_at_the_right_stage(name, register, monkeypatch):
    algorithm, rewrite, stage = STAGES[name]
    register(faulty.backend(monkeypatch, **with_spec(rewrite)))
    tok = support.trained(algorithm, special_tokens=("<|end|>",), lowercase=True)
    report = check_faulty(tok, texts=["<|end|> next"])
    assert {cause.stage for cause in report.differences if cause.check == "ids"} == {stage}, report


def test_a_backend_that_crashes_on_one_text_is_reported_with_it(tok, register, monkeypatch):
    register(faulty.backend(monkeypatch, retype=lambda self, text: text * (1 // ("§" not in text))))
    report = check_faulty(tok, texts=["see § 4"])
    (found,) = [cause for cause in report.differences if cause.check == "ids"]
    assert found.minimal == "§"
    assert "ZeroDivisionError" in found.answers[1].error


def test_a_backend_that_crashes_on_loading_fails_and_the_rest_run(tok, register, monkeypatch):
    register(faulty.backend(monkeypatch, rewrite=lambda self, spec: {}["oops"]))
    report = tokkit.check(tok, backends=["native", "reference", "faulty"], formats=[])
    assert failed(report) == {("ids", "faulty")}
    assert "KeyError" in report.differences[0].cause


def test_a_check_from_a_plugin_gets_shrinking_and_grouping(tok, register):
    class DigitsAreCheap(p.Check):
        name = "digits_are_cheap"
        scope = "spec"

        def run(self, request):
            for text in request.texts:
                if "77" in text:
                    yield p.Finding(cause="Sevens.", stage="model", text=text)

    class Plugin:
        @p.hookimpl
        def tokkit_checks(self):
            return [DigitsAreCheap()]

    register(Plugin())
    keywords = {
        "texts": ["in 1977", "room 770"],
        "backends": ["native", "reference"],
        "formats": [],
    }
    (found,) = tokkit.check(tok, **keywords).differences
    assert (found.check, found.minimal, found.count) == ("digits_are_cheap", "77", 2)
    assert not tokkit.check(tok, skip=["digits_are_cheap"], **keywords).differences
