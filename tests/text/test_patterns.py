import random
from itertools import product

import pytest
import tiktoken
from tokenizers import Regex, normalizers

import support
from support.pattern_cases import random_pattern
from support.peer_normalizers import IS_1, run_normalizer
from tokkit import ConfigError, InputError, UnsupportedError
from tokkit.text import patterns
from tokkit.text.patterns import known, matching

# The dialects that the installed tokenizers can judge, and its name for each.
SYNTAX = {"fancy": "fancy_regex", "fancy-oniguruma": "oniguruma"} if IS_1 else {"oniguruma": None}
TIKTOKEN_CL100K = (
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+"
    r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s"
)


def peer(pattern, dialect):
    """A function that replaces each match with §."""
    regex = Regex(pattern, syntax=SYNTAX[dialect]) if IS_1 else Regex(pattern)
    return run_normalizer(normalizers.Replace(regex, "§"))


def replaced(pattern, dialect, text):
    cuts = [0, *(at for span in patterns.find_all(pattern, dialect, text, 16) for at in span), None]
    return "§".join(text[start:end] for start, end in zip(cuts[::2], cuts[1::2], strict=True))


def random_texts(chooser, alphabet, count):
    return ["".join(chooser.choices(alphabet, k=chooser.randint(1, 10))) for _ in range(count)]


@pytest.mark.parametrize("target", SYNTAX)
@pytest.mark.parametrize("dialect", patterns.DIALECTS[1:])
def test_random_patterns_match_as_in_the_peer_once_converted(dialect, target):
    chooser = random.Random(0)
    texts = random_texts(chooser, "aaabbsSStßſﬆKk1A- \n\n\r<{]#", 12)
    compared = 0
    for _ in range(500):
        pattern = random_pattern(chooser)
        try:
            patterns.validate(pattern, dialect)
            converted = patterns.convert(pattern, dialect, target)
        except (ConfigError, UnsupportedError):
            continue
        try:
            run = peer(converted, target)
        except Exception:
            continue  # such as a repeated anchor: refusing is no wrong answer
        compared += 1
        for text in texts:
            assert replaced(pattern, dialect, text) == run(text), (pattern, converted, text)
    assert compared > 200


@pytest.mark.parametrize("dialect", SYNTAX)
@pytest.mark.parametrize(
    "pattern",
    [r"\w+", r"[\W]+", r"\s|\d", r"\p{L}+", r"[[:punct:]]+", r"(?i)[\p{Lu}]+", r"\p{Han}+"],
)
def test_classes_hold_the_peers_characters(pattern, dialect):
    text = "".join(map(chr, [*range(0x3500), *range(0xA000, 0xAC10), *range(0xF900, 0x12000)]))
    assert replaced(pattern, dialect, text) == peer(pattern, dialect)(text)


def repeats_with_gaps():
    parts = ["{1,3}", "{2}?", "{,}", "+?", "*+"]
    for flags, row, gap in product(["", "(?x)"], parts, [" ", "\f", "(?#c)", "#c\n"]):
        for at in range(len(row) + 1):
            yield f"{flags}a{row[:at]}{gap}{row[at:]}b?"


def classes_with_odd_starts():
    for start, rest in product(["[", "[^"], product(["]", "-", "a", "^", ""], repeat=3)):
        yield f"{start}{''.join(rest)}]"


def letters_in_groups():
    parts = ["s", "(?:s)", "(s)", "s{1}", "(?:as)", "(?:[a]s)", "(?:)", "(?:t)", ""]
    return ("(?i)" + "".join(row) + "x?" for row in product(parts, repeat=3))


@pytest.mark.parametrize("dialect", SYNTAX)
@pytest.mark.parametrize("kind", [repeats_with_gaps, classes_with_odd_starts, letters_in_groups])
def test_fine_points_of_syntax_match_as_in_the_peer_or_are_refused(kind, dialect):
    text = "aaaaab a{1, 3} a{ 2} a\fb ] - ^ _ ` -] a] ß aß ßs sß ßß ﬆ aﬆ sss st"
    compared = refused = 0
    for pattern in kind():
        try:
            run = peer(pattern, dialect)
        except Exception:
            continue
        try:
            assert replaced(pattern, dialect, text) == run(text), pattern
            compared += 1
        except ConfigError:
            refused += 1
    assert compared > 2 * refused


@pytest.mark.parametrize("pattern", [r"(?x)\d{1, 3}", r"(?x)\d{ 2 } ?", "(?x)a+ ?", "[]-a]+"])
def test_fine_points_of_syntax_match_as_in_tiktoken(pattern):
    text = "1234567 aaa ]-a ^_` 1{1,3}"
    words = [
        text[start:end].encode() for start, end in patterns.find_all(pattern, "fancy", text, 16)
    ]
    parts = {text[start:end].encode() for start, end in product(range(len(text) + 1), repeat=2)}
    ranks = {part: rank for rank, part in enumerate(sorted(parts - {b""}))}
    encoding = tiktoken.Encoding("parts", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
    assert encoding.decode_tokens_bytes(encoding.encode_ordinary(text)) == words


def test_oniguruma_joins_letters_across_groups_before_it_folds_them():
    assert patterns.find_all("(?i)(?:s)(?:s)", "oniguruma", "aß", 16) == [(1, 2)]


def test_classes_follow_the_unicode_version():
    found = [patterns.find_all(r"\p{L}", "fancy", "\U00010940", version) for version in (16, 17)]
    assert found == [[], [(0, 1)]]


def test_literals():
    assert patterns.find_all("a.", "literal", "ab a.a.", 16) == [(3, 5), (5, 7)]
    assert patterns.find_all("", "literal", "ab", 16) == [(0, 0), (1, 1), (2, 2)]
    assert patterns.convert("a.(", "literal", "fancy") == r"a\.\("
    with pytest.raises(UnsupportedError, match="more than one fixed text"):
        patterns.convert("a+", "fancy", "literal")


@pytest.mark.parametrize("name", patterns.KNOWN)
def test_every_spelling_of_a_known_pattern_is_recognised_and_matches_alike(name):
    chooser = random.Random(1)
    texts = random_texts(chooser, ["'", "'", "s", "ſ", "LL", "re", *"aA가\u030111/!  \n\r\t"], 400)
    row = known._ROWS[name]
    for index in range(max(map(len, row))):
        spelling = "|".join(part[index % len(part)] for part in row)
        assert patterns.known_name(spelling, "fancy") == name
        for text in texts:
            expected = patterns.find_all(patterns.KNOWN[name], "oniguruma", text, 16)
            assert patterns.find_all(spelling, "fancy", text, 16) == expected, (spelling, text)
            assert sum(end - start for start, end in expected) == len(text)


def test_cl100k_is_known_only_in_tiktokens_dialect():
    assert patterns.known_name(TIKTOKEN_CL100K, "fancy") == "cl100k"
    assert patterns.known_name(TIKTOKEN_CL100K, "oniguruma") is None
    assert patterns.find_all(TIKTOKEN_CL100K, "oniguruma", "1234567", 16) == [(0, 7)]
    assert "{1,3}+" not in patterns.convert(TIKTOKEN_CL100K, "fancy", "oniguruma")


def test_words_equal_tiktokens():
    for text in filter(None, support.hard_texts()):
        spans = patterns.find_all(TIKTOKEN_CL100K, "fancy", text, 16)
        words = [text[start:end].encode() for start, end in spans]
        tokens = dict.fromkeys([*(bytes([byte]) for byte in range(256)), *words])
        ranks = {token: rank for rank, token in enumerate(tokens)}
        encoding = tiktoken.Encoding(
            "words", pat_str=TIKTOKEN_CL100K, mergeable_ranks=ranks, special_tokens={}
        )
        assert encoding.encode_ordinary(text) == [ranks[word] for word in words]


@pytest.mark.parametrize(
    ("pattern", "problem"),
    [
        ("(a", "never closed"),
        ("[a", "never closed"),
        ("a)", "closes nothing"),
        ("*a", "nothing to repeat"),
        ("a\\", "ends too early"),
        (r"\p{Klingon}", "Klingon} is unknown"),
        (r"a\Kb", r"\\K is not supported"),
        ("(a)(?(1)b|c)", "conditional"),
        ("(|a)*", "match nothing first"),
        ("(?:ab){1}?", "a repeat after a group's"),
        ("(?i)(?:as)s", "letters that fold together"),
        ("((a{1000}){1000}){1000}", "unroll"),
        ("a{" + "9" * 5000 + "}", "repeat count"),
        ("(" * 5000, "nests deeper"),
        ("[" * 5000, "nests deeper"),
        ("a" + "*" * 5000, "nests deeper"),
        (r"\p{L}" * 3000, "too many large classes"),
        ("[^a]" * 3000, "too many large classes"),
        (r"(a)\1\p{L}{20000}", "unroll"),
        ("a" * 60_000, "longer than"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_run_is_refused_by_name(pattern, problem):
    with pytest.raises(ConfigError, match=problem):
        patterns.validate(pattern, "oniguruma")


@pytest.mark.parametrize("pattern", ["(a|aa)+$", "(a|aa)+$|"])
@pytest.mark.parametrize("text", ["a" * 80 + "b", ("a" * 21 + "b") * 20_000], ids=["once", "often"])
def test_runaway_backtracking_is_stopped(pattern, text, monkeypatch):
    monkeypatch.setattr(matching, "SECONDS_PER_TEXT", 0.1)
    monkeypatch.setattr(matching, "SECONDS_PER_CHARACTER", 0)
    with pytest.raises(InputError, match="backtracks too much"):
        patterns.find_all(pattern + "|b", "fancy", text, 16)


@pytest.mark.parametrize("pattern", [r"\w+", r"\w*", r"(?<!a)b", r"\w+\d"])
def test_other_threads_time_is_not_counted(pattern, monkeypatch):
    text = "ab bc " * 4000
    expected = patterns.find_all(pattern, "fancy", text, 16)
    # The process's clock runs out again and again, while this thread's stands still.
    monkeypatch.setattr(matching, "SECONDS_PER_TEXT", 1e-5)
    monkeypatch.setattr(matching, "SECONDS_PER_CHARACTER", 0)
    monkeypatch.setattr(matching.time, "thread_time", lambda: 0.0)
    assert patterns.find_all(pattern, "fancy", text, 16) == expected
