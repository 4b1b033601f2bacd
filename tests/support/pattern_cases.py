"""Patterns for the compiler: published ones, and seeded random ones."""

import shlex
from contextlib import suppress

from support.kernel_cases import BEHAVIORS
from tokkit import ConfigError, InputError
from tokkit.engine.encoding import normalize, split
from tokkit.engine.native.pipeline import compile_pipeline
from tokkit.stages.aligned import Aligned
from tokkit.stages.normalizers import Replace
from tokkit.stages.pattern import Pattern
from tokkit.stages.splitters import Split
from tokkit.text import patterns
from tokkit.text.patterns.automaton import MATCHES, NoAutomatonError
from tokkit.text.patterns.compiler import compile_pattern

PUBLISHED = {
    "bloom": r" ?[^(\s|[.,!?…。，、।۔،])]+",
    "superbpe": r"\p{N}{1,3}| ?[^\s\p{L}\p{N}]{2,}[\r\n/]*| +(?!\S)",
    "exaone": r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?(?:\p{L}\p{M}*(?: \p{L}\p{M}*)*)+"
    r"|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]?|\s*[\r\n]|\s+(?!\S)|\s+",
    "aya": r"\d{1,3}(?=(?:\d{3})*\b)",
    "clip": r"<\|startoftext\|>|<\|endoftext\|>|'s|'t|'re|'ve|'m|'ll|'d|[\p{L}]+|[\p{N}]"
    r"|[^\s\p{L}\p{N}]+",
    "falcon": "[0-9][0-9][0-9]",
}
ATOMS = shlex.split(
    r"""a a b b s s S t ß K 1 - . ^ $ \b \B \A \z \Z \s \S \w \d \n \R \h \< { ] \1 \x61 \p{Lu}
    [ab] [^a] [a-z] [ß] [\w-] []a] [a&&[^b]] [a-c--b] (?i) (?m) (?s) (?x)""",
    posix=False,
)
ATOMS += ["#", " "]
REPEATS = ["*", "+", "?", "*?", "+?", "++", "?+", "{2}", "{,2}", "{2}?", "{1,2}?", "{1,2}+"]
GROUPS = ["(", "(?:", "(?i:", "(?m:", "(?>", "(?=", "(?!", "(?<=", "(?<!"]
# So few that the parts of a pattern overlap, and the order of its ways matters.
FEW_ATOMS = ["a", "a", "b", "[ab]", ".", "[^a]", "ß"]


def random_pattern(chooser, depth=2, atoms=ATOMS):
    def item():
        nests = depth and chooser.random() < 0.3
        atom = chooser.choice(GROUPS if nests else atoms)
        atom += random_pattern(chooser, depth - 1, atoms) + ")" if nests else ""
        return atom + (chooser.choice(REPEATS) if chooser.random() < 0.3 else "")

    branches = range(chooser.choice([1, 1, 2]))
    return "|".join("".join(item() for _ in range(chooser.randint(1, 3))) for _ in branches)


def automaton_or_none(pattern, dialect):
    try:
        return compile_pattern(pattern, dialect, patterns.PEER_UNICODE, MATCHES)
    except (ConfigError, NoAutomatonError):
        return None


def assert_same_words(normalizers, splitters, texts):
    pipeline = compile_pipeline(normalizers, splitters)
    for text in texts:
        expected = [
            word.text for word in split(normalize(Aligned.of(text), normalizers), splitters)
        ]
        assert pipeline.words(text) == expected, (text, normalizers, splitters)


def exercise(data):
    """For the fuzzer: a byte that chooses the settings, a pattern, a NUL and a text."""
    settings = (data or b"\0")[0]
    source, _, text = data[1:].decode(errors="ignore").partition("\0")
    dialect, text = patterns.DIALECTS[settings % 4], text[:60]
    if not (automaton := automaton_or_none(source, dialect)):
        return
    pattern = Pattern(source, dialect)
    with suppress(InputError):  # the `regex` module may run out of time
        assert automaton.spans(text) == pattern.find_all(text)
        stage = Split(pattern, BEHAVIORS[settings // 8 % 5], bool(settings & 4))
        assert_same_words([Replace(pattern, "-")], (), [text])
        assert_same_words((), [stage], [text])
