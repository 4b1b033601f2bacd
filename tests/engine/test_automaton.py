"""The automaton finds the matches that its twin, the `regex` module and the owning library find."""

import os
import random
import subprocess
import sys
import warnings
from itertools import product

import pytest
import tiktoken
from tokenizers import Regex, normalizers

import tokkit
from support import kernel_cases as cases
from support.pattern_cases import (
    ATOMS,
    FEW_ATOMS,
    PUBLISHED,
    assert_same_words,
    automaton_or_none,
    random_pattern,
)
from support.peer_normalizers import IS_1, run_normalizer
from tokkit.engine.native.pipeline import compile_pipeline, stages_in_python
from tokkit.engine.native.scanners import leading_scanner
from tokkit.interop.splits import named_splits
from tokkit.stages import splitters as s
from tokkit.stages.bpe import RankBpe
from tokkit.stages.byte_pieces import BYTE_ALPHABET
from tokkit.stages.decoders import ByteLevelDecoder, CtcDecoder
from tokkit.stages.normalizers import Replace
from tokkit.stages.pattern import Pattern
from tokkit.text.patterns import KNOWN
from tokkit.text.patterns.known import DEEPSEEK_CHAIN
from tokkit.vocab import explain

CASES = int(os.environ.get("TOKKIT_NATIVE_CASES", 120))
CUTS = list(product(cases.BEHAVIORS, [False, True]))


def random_cases(dialect, count):
    """Patterns that compile, each with its automaton and some texts."""
    rng = random.Random(dialect)
    while count:
        atoms, letters = rng.choice([(ATOMS, "aaabbsSStßſKk1A- \n\n\r<]#"), (FEW_ATOMS, "aaabbß")])
        source = random_pattern(rng, 2, atoms)
        if automaton := automaton_or_none(source, dialect):
            count -= 1
            texts = ["".join(rng.choices(letters, k=size)) for size in (1, 2, 3, 5, 9, 9, 40)]
            yield Pattern(source, dialect), automaton, texts


def replaced(text, spans):
    cuts = [0, *(at for span in spans for at in span), None]
    return "§".join(text[start:end] for start, end in zip(cuts[::2], cuts[1::2], strict=True))


def test_random_patterns_match_as_in_tokenizers():
    compared = 0
    for pattern, automaton, texts in random_cases("fancy" if IS_1 else "oniguruma", 2 * CASES):
        try:
            regex = Regex(pattern.source, **({"syntax": "fancy_regex"} if IS_1 else {}))
        except Exception:
            continue  # such as a repeated anchor: refusing is no wrong answer
        compared += 1
        peer = run_normalizer(normalizers.Replace(regex, "§"))
        pipeline = compile_pipeline([Replace(pattern, "§")], [])
        for text in texts:
            spans = automaton.spans(text)
            assert spans == pattern.find_all(text), (pattern, text)
            assert pipeline.words(text) == [replaced(text, spans)] == [peer(text)], (pattern, text)
    assert compared > CASES


def test_random_patterns_match_as_in_tiktoken():
    compared = 0
    for pattern, automaton, texts in random_cases("fancy", CASES):
        pipeline = compile_pipeline([], [s.Split(pattern, "removed", invert=True)])
        for text in texts:
            assert automaton.spans(text) == pattern.find_all(text), (pattern, text)
        text = texts[-1]
        words = [text[start:end] for start, end in automaton.spans(text)]
        if not all(words):
            continue  # tiktoken panics on an empty match
        # Any other word than these would come out in parts.
        tokens = dict.fromkeys(
            [*(bytes([byte]) for byte in text.encode()), *map(str.encode, words)]
        )
        ranks = {token: rank for rank, token in enumerate(tokens)}
        try:
            peer = tiktoken.Encoding(
                "", pat_str=pattern.source, mergeable_ranks=ranks, special_tokens={}
            )
        except ValueError:
            continue
        compared += 1
        found = [token.decode() for token in peer.decode_tokens_bytes(peer.encode_ordinary(text))]
        assert pipeline.words(text) == words == found, (pattern, text)
    assert compared > CASES // 2


def test_random_patterns_in_every_behavior_and_after_other_splitters(each_path):
    for at, (pattern, _, texts) in enumerate(random_cases("fancy-oniguruma", CASES)):
        split = s.Split(pattern, *CUTS[at % len(CUTS)])
        assert_same_words((), [split], texts)
        assert_same_words((), [s.Split(Pattern("b"), "removed"), split], ["".join(texts)])


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_patterns(name, each_path):
    rng, pattern = random.Random(name), Pattern(PUBLISHED[name], "oniguruma")
    texts = [cases.random_text(rng) for _ in range(CASES)]
    for split in (s.Split(pattern), s.Split(pattern, *rng.choice(CUTS))):
        assert not stages_in_python((), [split])
        assert_same_words((), [split], [*texts, "".join(texts) * 3])


@pytest.mark.parametrize(
    "source", [r"(?:..)+$|.", r"\w+!|\w\w?", r"(?<!가)가{3}(?=(?:가{3})*!)", ""]
)
def test_a_match_may_depend_on_text_many_stretches_away(source, each_path):
    pattern = Pattern(source, "fancy")
    texts = [
        char * size + "!" for char, size in [("가", 4098), ("a", 4095), ("a", 4096), ("𝐀", 2049)]
    ]
    assert_same_words([Replace(pattern, "-")], (), texts)
    assert_same_words((), [s.Whitespace(), s.Split(pattern)], ["a b ".join(texts)])


@pytest.mark.parametrize(
    ("source", "words"),
    [("a*b|a", 10**6), ("a(?=a*b)", 1), ("(a|aa)+b", 1), ("a(?=(?:aa)*$)", 10**6), ("(?>a+)a", 1)],
)
def test_text_that_takes_a_backtracking_engine_hours(source, words):
    pipeline = compile_pipeline((), [s.Split(Pattern(source, "fancy"))])
    assert len(pipeline.words("a" * 10**6)) == words


@pytest.mark.parametrize(
    "source", [r"(?<=^|\s)#\w*", r"(?<!^|a|\n)#", r"(?<=\b|#)a", r"(?<!\A|$)", r"(?<=a|b|#)."]
)
def test_a_look_behind_may_choose_among_anchors_and_characters(source):
    rng, stage = random.Random(0), Replace(Pattern(source, "oniguruma"), "§")
    assert not stages_in_python([stage], ())
    pipeline = compile_pipeline([stage], ())
    texts = ["".join(rng.choices("ab# \n", k=rng.randint(1, 6))) for _ in range(CASES)]
    assert_same_words([stage], (), texts)
    if not IS_1:
        peer = normalizers.Replace(Regex(source), "§").normalize_str
        assert [pipeline.words(text) for text in texts] == [[peer(text)] for text in texts]


@pytest.mark.parametrize("dialect", ["literal", "fancy"])
def test_matches_come_in_several_blocks(dialect, each_path):
    pattern, texts = Pattern("a", dialect), ["a" * 256, "a" * 257, "aab" * 1500]
    for replacement in ("a", "é", ""):
        assert_same_words([Replace(pattern, replacement)], (), [text + "b" for text in texts])
    for cut in CUTS:
        assert_same_words((), [s.Split(pattern, *cut)], texts)


MEMORY = """
import re
from pathlib import Path
from tokkit.engine.native.pipeline import compile_pipeline
from tokkit.stages.normalizers import Replace
from tokkit.stages.pattern import Pattern
from tokkit.stages.splitters import Split

text = " " * 8_000_000
for pattern in (Pattern(" "), Pattern(" ", "fancy")):
    assert compile_pipeline([Replace(pattern, "")], ()).words(text) == []
    assert compile_pipeline((), [Split(pattern, "removed")]).words(text) == []
print(re.search(r"VmHWM:\\s+(\\d+)", Path("/proc/self/status").read_text())[1])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_does_not_grow_with_the_matches():
    def peak_megabytes(program):
        return int(subprocess.check_output([sys.executable, "-c", program])) / 1000

    # A list of the matches would take 128.
    assert peak_megabytes(MEMORY) - peak_megabytes(MEMORY.replace('" " *', '"" *')) < 64


def test_deepseeks_chain_is_one_scanner(each_path):
    assert leading_scanner(named_splits("deepseek"))[1] == 3
    sources = [source.replace("\r", r"\r").replace("\n", r"\n") for source in DEEPSEEK_CHAIN]
    chain = [s.Split(Pattern(source, "oniguruma")) for source in sources]
    assert leading_scanner(chain)[1] == 3
    assert leading_scanner([*chain[:2], s.Split(chain[2].pattern, "contiguous")]) is None
    rng = random.Random(0)
    few = [*"ab.é  \n1中あ\x01\u0301’・\u3040\u3099\u200b\u3000"]
    atoms = [cases.ATOMS, cases.ATOMS[:49], few]
    assert_same_words(
        (), chain, [cases.random_text(rng, rng.choice(atoms)) for _ in range(15 * CASES)]
    )


def byte_tokenizer(*splitters, decoder=None, backend="native"):
    spec = tokkit.Spec(
        RankBpe(list(BYTE_ALPHABET)),
        splitters=(*splitters, s.ByteLevel()),
        decoders=(decoder or ByteLevelDecoder(),),
    )
    return tokkit.Tokenizer(spec, backend=backend)


def test_falcons_chain_stays_in_the_kernel(each_path):
    threes = s.Split(Pattern(PUBLISHED["falcon"], "oniguruma"))
    gpt2 = s.Split(Pattern.named("gpt2"))
    chain = [s.Punctuation("contiguous"), gpt2, s.ByteLevel(), s.Digits(), threes]
    assert not stages_in_python((), chain)
    rng = random.Random(0)
    assert_same_words((), chain, [cases.random_text(rng) for _ in range(CASES)])


@pytest.mark.parametrize("name", KNOWN)
def test_a_known_pattern_stays_in_the_kernel_when_it_is_changed(name):
    pattern = Pattern(KNOWN[name] + "|x", "oniguruma")
    assert byte_tokenizer(s.Split(pattern)).runs_in_kernel
    rng = random.Random(name)
    assert_same_words((), [s.Split(pattern)], [cases.random_text(rng) for _ in range(CASES)])


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (r"(a)\1", "backreference"),
        (r"(.)\1{2,}", "backreference"),
        ("(?<=ab)a", "looks behind"),
        ("(?:a*b*)+c", "can match nothing"),
        ("(?:ab){3000}", "unroll"),
        (".{20}a", "too many states"),
        ("|".join(chr(0x4E00 + at) * 2 for at in range(300)), "kinds of character"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_what_cannot_be_compiled_runs_warns_once_and_shows(source, reason):
    split, text = s.Split(Pattern(source, "fancy")), "b" * 20 + "aabac一一"
    with warnings.catch_warnings(record=True, action="always") as caught:
        tok = byte_tokenizer(split)
        assert tok.decode(tok.encode(text)) == text
        assert_same_words((), [split], [text])
        assert not tok.runs_in_kernel
    assert [reason in str(warning.message) for warning in caught] == [True]
    explanation = explain(tok, "a")
    assert reason in str(explanation)
    assert reason in explanation.to_html()


def test_other_stages_in_python_show_too():
    assert "kernel" not in str(explain(byte_tokenizer(), "a"))
    assert "does not run the splitter scripts" in str(explain(byte_tokenizer(s.Scripts()), "a"))
    assert not byte_tokenizer(decoder=CtcDecoder()).runs_in_kernel
    assert not byte_tokenizer(backend="reference").runs_in_kernel
