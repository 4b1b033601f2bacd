"""No file crashes or hangs a reader, and each fault that can be seen is a FormatError."""

import json
import random
from dataclasses import replace

import pytest

import tokkit
from support import damage
from tokkit import ConfigError, FormatError, Spec, Tokenizer
from tokkit import plugin as p

pytestmark = pytest.mark.filterwarnings("ignore::tokkit.DifferenceWarning")


@pytest.mark.parametrize("format", damage.FORMATS)
def test_damaged_files(format, tmp_path):
    outcomes = set()
    for index, sample in enumerate(damage.samples(format)):
        (folder := tmp_path / str(index)).mkdir()
        assert damage.exercise(sample, folder)
        for seed in range(120 // len(damage.samples(format))):
            rng = random.Random(seed)
            name = rng.choice([*sample.files, sample.main])
            damaged = sample.with_file(name, damage.damage(sample.files[name], rng))
            outcomes.add(damage.exercise(damaged, folder))
    assert outcomes == {True, False}


@pytest.mark.parametrize("format", damage.FORMATS)
def test_cut_files(format, tmp_path):
    """A list of lines that is cut between two of them may be a smaller, valid one."""
    sample = damage.samples(format)[0]
    data = sample.files[sample.main].rstrip(b"\n")
    step = 1 if format == "sentencepiece" else len(data) // 60 + 1
    for size in range(0, len(data), step):
        loads = damage.exercise(sample.with_file(sample.main, data[:size]), tmp_path)
        assert not loads or format in ("tiktoken", "bert", "subword-nmt"), size


@pytest.mark.parametrize("format", damage.FORMATS)
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "Git LFS"),
        (b"<!DOCTYPE html>\n<html><body>404</body></html>\n", "HTML"),
    ],
)
def test_failed_downloads(format, content, cause, tmp_path):
    sample = damage.samples(format)[0]
    with pytest.raises(FormatError, match=f"{sample.main}.*{cause}"):
        damage.load(sample.with_file(sample.main, content), tmp_path)


def test_damaged_charsmaps():
    damaged = (damage.damage_bytes(damage.CHARSMAP, random.Random(seed)) for seed in range(150))
    assert set(map(damage.exercise_charsmap, damaged)) == {True, False}


@pytest.mark.parametrize("format", ["tokkit", "huggingface", "tiktoken", "gpt2"])
def test_one_huge_id_is_refused(format, tmp_path):
    sample = damage.samples(format)[0]
    data = sample.files[sample.main]
    if format == "tiktoken":
        data += b"YWJjZA== 1100000\n"
    else:
        document = json.loads(data)
        if format == "tokkit":
            document["added_tokens"][-1]["id"] = 1_100_000
        else:
            (document if format == "gpt2" else document["model"]["vocab"])["abcd"] = 1_100_000
        data = json.dumps(document).encode()
    with pytest.raises(FormatError, match="unused"):
        damage.load(sample.with_file(sample.main, data), tmp_path)


MODEL = p.Lookup(("a",), "a")


@pytest.mark.parametrize(
    "stages",
    [
        {"normalizers": [p.Replace(p.Pattern("q"), "qq")] * 60},
        {"normalizers": [p.Replace(p.Pattern("", "oniguruma"), "x" * 5000)] * 3},
        {"normalizers": [p.Precompiled(damage.compile_charsmap({"z": "zzz"}))] * 60},
        {"splitters": [p.ByteLevel()] * 60},
        {"splitters": [p.FixedLength(1), p.Metaspace("x"), p.FixedLength(1), p.Metaspace()] * 30},
        {"decoders": [p.ReplaceDecoder(p.Pattern("q"), "qq")] * 60},
    ],
)
def test_stages_that_feed_each_other_are_refused(stages):
    with pytest.raises(ConfigError, match="lengthen text"):
        Spec(MODEL, **stages)


def test_many_harmless_replacements_are_taken():
    names = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
    spell = [
        p.Replace(p.Pattern(f"{n}+", "oniguruma"), f" {name} ") for n, name in enumerate(names)
    ]
    spec = Spec(p.Lookup(tuple(names)), normalizers=spell, splitters=[p.Whitespace()])
    assert Tokenizer(spec).encode("72") == [7, 2]


def test_an_unknown_unicode_version_is_refused_at_once():
    for stage in p.Punctuation(unicode=99), p.Split(replace(p.Pattern.named("gpt2"), unicode=99)):
        with pytest.raises(tokkit.ConfigError, match="99"):
            Spec(MODEL, splitters=[stage])


@pytest.mark.parametrize("name", ["a", "e", "zzz"])
@pytest.mark.parametrize("format", ["sentencepiece", "huggingface"])
def test_the_kind_of_error_does_not_depend_on_the_name(tmp_path, monkeypatch, name, format):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_text('{"model": {"type": "Damaged"}}')
    with pytest.raises(tokkit.FormatError, match=f"^{name}: "):
        tokkit.load(name, format=format)
