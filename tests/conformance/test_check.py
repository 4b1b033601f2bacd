"""What `check` counts as a pass, known differences, corpora and golden files."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest

import known_differences
import support
import tokkit
from support import faulty
from tokkit import plugin as p
from tokkit.cli.app import run
from tokkit.conformance import golden
from tokkit.conformance.probes import feeding

QUICK = {"backends": ["faulty", "reference"], "formats": [], "skip": ["trainers"]}


@pytest.fixture
def tok():
    return support.trained("bbpe", special_tokens=("<|end|>",))


@pytest.mark.parametrize("algorithm", ["bpe", "bbpe", "wordpiece", "unigram", "word", "char"])
def test_each_default_tokenizer_passes_on_every_backend_and_format(algorithm):
    report = tokkit.check(support.trained(algorithm))
    assert report.ok, report
    assert not [name for name in report.unseen if "decoder-rules" in name]
    assert sum(r.check == "ids" and r.status != "unsupported" for r in report.results) > 1


def test_a_typed_byte_piece_of_unknown_characters_passes(few_probes):
    hangul = [" ".join(re.findall("[가-힣]+", text)) for text in support.corpus()]
    tok = tokkit.train("unigram", hangul, vocab_size=800)
    assert not {"<", "0", "x", ">"} & tok.vocab.keys()
    report = tokkit.check(tok, texts=["<0xAC>", "é<0x41><0x42>é <0x4>"], skip=["trainers"])
    assert report.ok, report


@pytest.mark.parametrize("backends", [[], ["reference"], ["native"], ["native", "native"]])
def test_a_run_that_compared_nothing_is_not_a_pass(tok, backends, few_probes):
    report = tokkit.check(tok, backends=backends, formats=[])
    assert not report.ok
    assert not report.differences
    assert "Nothing was compared" in str(report)


def test_one_implementation_under_two_names_is_not_a_comparison(
    tok, register, monkeypatch, few_probes
):
    register(faulty.backend(monkeypatch, implementation="reference"))
    assert not tokkit.check(tok, **QUICK).ok


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"texts": "one text"}, tokkit.InputError, "iterable of str"),
        ({"texts": ["a", b"b"]}, tokkit.InputError, "Text 1 must be a str"),
        ({"texts": ["\ud800"]}, tokkit.InputError, "lone surrogate"),
        ({"backends": ["natve"]}, tokkit.ConfigError, "Did you mean 'native'"),
        ({"backends": "native"}, tokkit.ConfigError, "a list of backend names"),
        ({"skip": ["droped"]}, tokkit.ConfigError, "Did you mean 'dropped'"),
    ],
)
def test_a_mistake_is_named(tok, keywords, error, message, few_probes):
    with pytest.raises(error, match=message):
        tokkit.check(tok, **{"backends": ["native"], "formats": [], **keywords})


@pytest.mark.parametrize("kind", [tuple, np.array])
def test_a_backend_whose_rows_are_not_lists_is_told_so(
    tok, kind, register, monkeypatch, few_probes
):
    def encode_batch(self, request):
        return list(map(kind, self.real.encode_batch(request)))

    register(faulty.backend(monkeypatch, encode_batch=encode_batch))
    monkeypatch.setattr(feeding, "HEAD_CHARACTERS", 0)
    checked = tokkit.check(tok, texts=["one two"] * 100, **QUICK)
    for report in checked, tokkit.diff(tok, tok.with_backend("faulty")):
        assert not report.ok
        assert "The ids of a text must be a list" in str(report)


def drops_section_signs(mismatch):
    tok = tokkit.Tokenizer(mismatch.spec)
    return mismatch.actual == tok.encode(mismatch.text.replace("§", ""))


SECTION_SIGN = p.Difference(
    name="section-sign",
    cause="It drops section signs.",
    aspect="ids",
    library="faulty 1",
    example="§",
    explains=drops_section_signs,
)


def dropping(characters, *differences):
    table = dict.fromkeys(map(ord, characters))
    return {"retype": lambda self, text: text.translate(table), "differences": differences}


@pytest.mark.usefixtures("few_probes")
class TestKnownDifferences:
    def test_one_passes_check_but_not_strict_or_diff(self, tok, register, monkeypatch):
        register(faulty.backend(monkeypatch, **dropping("§", SECTION_SIGN)))
        report = tokkit.check(tok, **QUICK)
        assert report.ok
        assert [(c.known, c.name, c.minimal) for c in report.differences] == [
            (True, "section-sign", "§")
        ]
        assert not tokkit.check(tok, strict=True, **QUICK).ok
        with pytest.warns(tokkit.DifferenceWarning):
            report = tokkit.diff(tok, tok.with_backend("faulty"))
        assert not report.ok
        assert [(c.name, c.stage) for c in report.differences] == [("section-sign", "normalizer")]

    def test_it_hides_no_other_fault_in_the_same_text(self, tok, register, monkeypatch):
        register(faulty.backend(monkeypatch, **dropping("§¶", SECTION_SIGN)))
        report = tokkit.check(tok, texts=["see §¶4"], **QUICK)
        assert [cause.minimal for cause in report.failures] == ["¶"]

    def test_one_that_excuses_anything_fails_and_excuses_nothing(self, tok, register, monkeypatch):
        broad = replace(SECTION_SIGN, explains=lambda mismatch: True)
        register(faulty.backend(monkeypatch, **dropping("§", broad)))
        report = tokkit.check(tok, texts=["§"], **QUICK)
        assert {cause.check for cause in report.failures} == {"known_differences", "ids"}

    def test_one_that_no_longer_occurs_is_flagged(self, tok, register, monkeypatch):
        register(faulty.backend(monkeypatch, differences=[SECTION_SIGN]))
        report = tokkit.check(tok, **QUICK)
        assert report.unseen == ("section-sign (faulty backend)",)
        assert "no text showed: section-sign" in str(report)


def test_the_page_of_known_differences_is_current():
    page = (support.ROOT / "docs/reference/known-differences.md").read_text(encoding="utf-8")
    assert page == known_differences.page(), "Run the command at the top of the page."


def test_a_corpus_streams_and_its_last_line_is_compared(tok, register, monkeypatch, few_probes):
    monkeypatch.setattr(feeding, "BATCH_CHARACTERS", 500 * 26)  # a line counts as 10 + 16
    monkeypatch.setattr(feeding, "HEAD_CHARACTERS", 500)
    register(faulty.backend(monkeypatch, retype=lambda self, text: text.replace("19 99", "")))
    read, read_at_event = [], []

    def lines():
        for number in range(2_000):
            read.append(number)
            yield f"line {number // 100:02} {number % 100:02}"

    report = tokkit.check(
        tok,
        texts=lines(),
        backends=["native", "faulty"],
        formats=[],
        progress=lambda event: event.task == "Texts" and read_at_event.append(len(read)),
    )
    assert read_at_event == [500, 1_000, 1_500, 2_000]
    assert [(c.subject, c.minimal, c.count) for c in report.differences] == [("faulty", "19 99", 1)]
    assert "the ids of native, faulty were compared" in report.notes[1]


def without_merge(tok, at):
    merges = list(tok.spec.model.merges)
    del merges[at]
    return tokkit.Tokenizer(replace(tok.spec, model=replace(tok.spec.model, merges=merges)))


@pytest.mark.usefixtures("few_probes")
class TestGoldenFiles:
    def check(self, tok, **keywords):
        skip = ["reachable", "streaming", "trainers"]
        return tokkit.check(
            tok, backends=["native", "reference"], formats=[], skip=skip, **keywords
        )

    @pytest.fixture
    def path(self, tok, tmp_path):
        self.check(tok, texts=["my own § text"], record=tmp_path / "golden.json")
        return tmp_path / "golden.json"

    def test_it_holds_ids_backend_and_version_and_verifies(self, tok, path):
        data = json.loads(path.read_text())
        assert (data["backend"], data["tokkit"]) == ("native", tokkit.__version__)
        assert ["plain", "my own § text", tok.encode("my own § text")] in data["cases"]
        assert self.check(tok.with_backend("reference"), against=path).ok

    def test_a_changed_stage_fails_and_is_named(self, tok, path):
        lowered = tokkit.Tokenizer(replace(tok.spec, normalizers=[p.Lowercase()]))
        (found,) = self.check(lowered, against=path).differences
        assert (found.check, found.stage) == ("golden", "normalizer")

    def test_a_changed_merge_fails_even_if_no_recorded_text_has_it(self, tok, path):
        (found,) = self.check(without_merge(tok, -1), against=path).differences
        assert (found.check, found.stage) == ("golden", "model")

    def test_an_upgrade_that_changes_ids_fails(self, tok, path, register, monkeypatch):
        register(faulty.backend(monkeypatch, **dropping("§")))
        (found,) = self.check(tok.with_backend("faulty"), against=path).differences
        assert found.minimal == "my own § text"
        assert "the backend that has changed" in found.cause

    def test_another_file_is_never_written_over(self, tok, tmp_path):
        tok.save(tmp_path / "my.tokkit")
        with pytest.raises(tokkit.ConfigError, match="not a golden file"):
            self.check(tok, record=tmp_path / "my.tokkit")

    @pytest.mark.parametrize(
        ("changes", "message"),
        [
            ({"format": 2}, "newer tokkit"),
            ({"kind": 1}, "not a golden"),
            ({"cases": []}, "no case"),
        ],
    )
    def test_a_newer_or_damaged_file_is_refused(self, changes, message, tmp_path):
        data = json.loads((support.FIXTURES / "formats" / "golden-1.json").read_text())
        (tmp_path / "golden.json").write_text(json.dumps(data | changes))
        with pytest.raises(tokkit.FormatError, match=message):
            golden.read(tmp_path / "golden.json")

    def test_version_1_still_verifies(self):
        samples = support.FIXTURES / "formats"
        report = self.check(samples / "tokkit-1.tokkit", against=samples / "golden-1.json")
        assert [r.status for r in report.results if r.check == "golden"] == ["pass"]


def test_decoders_that_a_format_cannot_hold_are_a_known_difference(few_probes):
    spec = support.trained("wordpiece").spec
    tok = tokkit.Tokenizer(replace(spec, decoders=[p.WordPieceDecoder(cleanup=False)]))
    report = tokkit.check(
        tok, backends=["native", "reference"], formats=["bert"], skip=["trainers"]
    )
    assert report.ok, report
    assert [cause.name for cause in report.differences] == ["decoders-not-stored"]


def test_the_installed_owner_may_have_differences_of_its_own(tok, register, few_probes):
    def encode_batch(texts):
        return tok.encode_batch([text.replace("§", "") for text in texts])

    format = faulty.FaultyFormat(owner=p.Owner(library="other 2", encode_batch=encode_batch))
    format.owner_differences = lambda request: [SECTION_SIGN]
    register(format)
    report = tokkit.check(tok, backends=["native", "reference"], formats=["faulty"])
    assert report.ok
    assert [(c.check, c.name) for c in report.differences] == [("owner", "section-sign")]


@pytest.mark.parametrize(
    ("keywords", "missed"),
    [
        ({"formats": iter(["tokkit", "bert"])}, "the bert format"),
        ({"formats": ["tokkit"], "skip": ["trainers", "save_load"]}, "the tokkit format"),
        ({"backends": ["native", "reference", "sentencepiece"]}, "the sentencepiece backend"),
    ],
)
def test_a_named_subject_that_was_not_checked_is_no_pass(keywords, missed, few_probes):
    usual = {"backends": ["native", "reference"], "formats": [], "skip": ["trainers"]}
    report = tokkit.check(support.trained("bbpe"), **usual | keywords)
    assert (report.ok, report.has_failed, report.unchecked) == (False, False, (missed,))
    assert report.verdict == f"Incomplete. No check ran on {missed}."
    assert 'errors="1"' in report.to_junit()


def test_the_command_exits_with_2_for_a_named_backend_that_refuses(tmp_path, capsys, few_probes):
    support.trained("bbpe").save(path := tmp_path / "a.tokkit")
    backends = [f"--backend={name}" for name in ("native", "reference", "sentencepiece")]
    assert run(["check", str(path), "--skip=trainers", *backends]) == 2
    assert "No check ran on the sentencepiece backend." in capsys.readouterr().err
