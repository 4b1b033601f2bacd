import json
import warnings
from collections import Counter
from itertools import islice, repeat
from pathlib import Path

import pytest

import tokkit
from support import corpus
from tokkit.cli.app import run
from tokkit.corpus import InputWarning, Mix, WordCounts, read_mix
from tokkit.training import mix_summary

pytestmark = pytest.mark.filterwarnings("error::tokkit.errors.InputWarning")
EN = [f"line {n:05}" for n in range(1000)]  # 10 bytes each
KO = [f"한글{n:04}" for n in range(100)]  # 10 bytes too


def texts_by_group(mix):
    return Counter(group for group, _ in mix.labelled())


def test_with_no_limit_every_text_comes_once_and_in_its_groups_order():
    pairs = list(Mix({"en": iter(EN), "ko": ["", *KO]}).labelled())
    assert [text for group, text in pairs if group == "en"] == EN
    assert [text for group, text in pairs if group == "ko"] == KO


def test_weights_are_shares_of_bytes_all_along_an_endless_stream():
    mix = Mix({"a": repeat("x" * 10), "b": repeat("한" * 10)}, weights={"a": 1, "b": 3})
    lead = 0
    for group, _ in islice(mix.labelled(), 5000):
        lead += 1 if group == "a" else -1
        assert abs(lead) <= 1


def test_a_budget_is_shared_by_weight_or_else_as_evenly_as_the_groups_allow():
    groups = {"en": EN, "ko": KO}
    weighted = Mix(groups, weights={"en": 3, "ko": 1}, max_bytes=4005)
    with pytest.warns(InputWarning, match="'ko' ran out.*3,000 bytes of 'en', 1,000 bytes of 'ko'"):
        assert texts_by_group(weighted) == {"en": 300, "ko": 100}
    weighted = Mix(groups, weights={"en": 3, "ko": 1}, max_bytes=4000)
    assert texts_by_group(weighted) == {"en": 300, "ko": 100}
    assert texts_by_group(Mix(groups, max_bytes=1000)) == {"en": 50, "ko": 50}
    assert texts_by_group(Mix(groups, max_bytes=5000)) == {"en": 400, "ko": 100}


def test_groups_that_end_together_give_no_warning():
    assert len(list(Mix({"a": KO, "b": KO}, weights={"a": 1, "b": 1}))) == 200


def test_texts_too_long_for_the_budget_are_named():
    with pytest.warns(InputWarning, match="too long.*0 bytes of 'code'"):
        list(Mix({"en": EN, "code": ["x" * 5000]}, max_bytes=1000))


def test_the_seed_decides_the_order():
    first, again, other = (list(Mix({"en": EN, "ko": KO}, seed=seed)) for seed in (1, 1, 2))
    assert first == again != other


def test_iterators_are_not_read_on_from_the_middle():
    mix = Mix({"en": iter(EN)}, max_bytes=100)
    assert list(mix) == EN[:10]
    with pytest.raises(tokkit.InputError, match="read already"):
        list(mix)


@pytest.mark.parametrize(
    ("groups", "options", "cause"),
    [
        ([EN], {}, "takes a mapping"),
        ({"en": "en.txt"}, {}, "'en'.*not one str"),
        ({"en": {"a": 2}}, {}, "not a mapping"),
        ({"en": EN, "ko": [""]}, {}, "'ko' is empty"),
        ({"en": ["a", None]}, {}, "'en': Text 1 must be a str"),
        ({"en": EN, "ko": KO}, {"weights": {"en": 1}}, "'ko' has no weight"),
        ({"en": EN}, {"weights": {"eng": 1}}, "'eng'"),
        ({"en": EN}, {"weights": {"en": 0}}, "above 0"),
        ({"en": EN}, {"weights": {"en": float("nan")}}, "above 0"),
        ({"en": EN}, {"max_bytes": 0}, "max_bytes"),
        ({"en": EN}, {"seed": None}, "seed"),
    ],
)
def test_a_wrong_mix_is_refused(groups, options, cause):
    with pytest.raises(tokkit.TokkitError, match=cause):
        list(Mix(groups, **options))


@pytest.mark.parametrize(
    ("algorithm", "backend"),
    [
        *((name, "native") for name in ("bpe", "bbpe", "unigram", "wordpiece", "word", "char")),
        ("bbpe", "reference"),
        ("bbpe", "huggingface"),
        ("bpe", "sentencepiece"),
    ],
)
def test_every_algorithm_trains_on_a_mix_and_measures_each_group(library, algorithm, backend):
    groups = {"prose": [text for text in corpus() if text.isascii()][:60], "ko": KO}
    options = {"backend": backend, "vocab_size": None if algorithm in ("word", "char") else 400}
    events = []
    streams = Mix({name: iter(texts) for name, texts in groups.items()})
    tok = tokkit.train(algorithm, streams, progress=events.append, **options)
    assert tok.spec == tokkit.train(algorithm, list(Mix(groups)), **options).spec
    (summary,) = (event.summary for event in events if event.summary)
    for name, texts in groups.items():
        size, found = len("".join(texts).encode()), summary.groups[name]
        assert (found.bytes, found.share) == (size, size / summary.bytes)
        assert found.bytes_per_token == size / len(tok.encode_flat(texts)[0])


def test_the_sample_is_bounded_and_spans_the_group(monkeypatch):
    monkeypatch.setattr(mix_summary, "SAMPLE_BYTES", 1000)
    sample = mix_summary._Sample()
    for text in EN:
        sample.add(text)
    assert (sample.kept, sample.bytes) == (EN[::16], 10_000)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = Path("my [data]")
    (data / "code").mkdir(parents=True)
    (data / "en.txt").write_text("\n".join(EN))
    (data / "ko.jsonl").write_text("\n".join(json.dumps({"body": t}) for t in KO))
    for n in range(9):
        (data / "code" / f"{n}.py").write_text(f"def f{n}():\n    return {n}\n")
    (data / "mix.toml").write_text(
        '[groups.en]\npaths = "en.txt"\n[groups.ko]\npaths = ["ko.jsonl"]\nfield = "body"\n'
        '[groups.code]\npaths = "code/*.py"\nwhole_file = true\n'
    )
    return data


def test_each_group_of_a_file_has_its_own_reader(folder):
    groups = read_mix(folder / "mix.toml").groups
    assert (list(groups["en"]), list(groups["ko"])) == (EN, KO)
    assert next(iter(groups["code"])) == "def f0():\n    return 0\n"


def test_under_a_budget_the_seed_picks_the_files(folder):
    def taken(seed):
        group = '[groups.code]\npaths = "."\nwhole_file = true'
        (folder / "code/mix.toml").write_text(f"max_bytes = 70\nseed = {seed}\n{group}")
        with warnings.catch_warnings(action="ignore"):
            return set(read_mix(folder / "code/mix.toml"))

    assert taken(0) == taken(0) != taken(1)
    assert all(text.startswith("def") for seed in range(9) for text in taken(seed))


def test_the_commands_take_a_mix(folder, capsys):
    file, mix = ["--mix", str(folder / "mix.toml")], read_mix(folder / "mix.toml")
    assert run(["train", "bbpe", *file, "--vocab-size", "270", "-o", "t.tokkit"]) == 0
    assert "ko: 8.9% (1,000 bytes)" in capsys.readouterr().out
    assert tokkit.load("t.tokkit").spec == tokkit.train("bbpe", mix, vocab_size=270).spec
    assert run(["count", "bbpe", *file, "-o", "t.counts"]) == 0
    assert WordCounts.load("t.counts") == WordCounts.from_texts("bbpe", mix)
    ratios = ["--set", 'ratios={"en": 1, "ko": 1.2, "code": 1}']
    assert run(["train", "parity_bpe", *file, *ratios, "--sweep", "260,270"]) == 0
    capsys.readouterr()
    assert run(["compare", "t.tokkit", *file, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert [row["text"] for row in found["rows"]] == ["en", "ko", "code"]
    assert found["spreads"][0]["worst"] == "code"


def test_the_commands_take_parallel_text(folder, capsys):
    parallel = {"en": ["line one"], "ko": ["한글 한글 한글"], "code": ["return"]}
    for name, (text,) in parallel.items():
        Path(f"{name}.txt").write_text(text, encoding="utf-8")
    Path("dev.toml").write_text("".join(f'groups.{n}.paths = "{n}.txt"\n' for n in parallel))
    line = ["train", "parity_bpe", "--mix", str(folder / "mix.toml"), "--parallel", "dev.toml"]
    assert run([*line, "--set", "merges=9", "-o", "t.tokkit", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["groups"]["ko"]["texts"] == 100
    mix = read_mix(folder / "mix.toml")
    expected = tokkit.train("parity_bpe", mix, merges=9, parallel=parallel)
    assert tokkit.load("t.tokkit").spec == expected.spec
    assert run(["compare", "t.tokkit", "--parallel", "dev.toml"]) == 0
    assert "by tokens on parallel text" in capsys.readouterr().out


GROUP = '[groups.en]\npaths = "en.txt"\n'


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (GROUP, "train bbpe -o t.tokkit", "Name the files"),
        (GROUP, "train bbpe en.txt --mix m.toml -o t.tokkit", "either files or a mix"),
        (GROUP, "train bbpe --mix m.toml --whole-file -o t.tokkit", "in each group"),
        (GROUP, "train bbpe --mix m.toml --engine ray -o t.tokkit", "one process"),
        (GROUP, "train bbpe --mix m.toml --parallel m.toml -o t.tokkit", "takes no parallel"),
        (GROUP, "count bbpe --mix m.toml -o en.txt", "part of the input"),
        (GROUP, "count parity_bpe --mix m.toml -o t.counts", "lose the groups"),
        (GROUP, "compare t.tokkit --mix m.toml --text en.txt", "one way"),
        (GROUP + "weight = 1", "train parity_bpe --mix m.toml --parallel m.toml", "read whole"),
        (GROUP + "wieght = 1", "", "'weight'"),
        (GROUP + "seed = 1", "", "above the first group"),
        (GROUP + "weight = 0", "", "above 0"),
        ('[en]\npaths = "en.txt"', "", "[groups.en]"),
        ('[groups.en]\npaths = "no.txt"', "", "no.txt"),
        ('[groups.en]\npaths = "data\\x.txt"', "", "single quotes"),
    ],
)
def test_a_wrong_file_or_flag_is_refused(folder, monkeypatch, capsys, content, line, cause):
    monkeypatch.chdir(folder)
    Path("m.toml").write_text(content)
    assert run((line or "train bbpe --mix m.toml -o t.tokkit").split()) == 2
    assert cause in capsys.readouterr().err
