"""Seeded random stages and texts, made to collide, on which the kernel must equal its twins."""

from tokkit.stages import normalizers as n
from tokkit.stages import splitters as s
from tokkit.stages.pattern import Pattern

PATTERNS = ("gpt2", "cl100k", "o200k", "llama3", "qwen2")
BEHAVIORS = ("isolated", "removed", "merged_with_previous", "merged_with_next", "contiguous")
ATOMS = [
    *"aaabbcstdmlrevABSTL   ''\n\r\t/.,-$019▁<>",
    *("  ", "'s", "'LL", "'re", "'ſ", "\r\n", "ab", "abc", " a", "the ", "<s>", "<0x41>", "##"),
    *"\0\x01\x0b\x1c\x7f\x85\xa0\xad\u200b\u200d\u2028\u3000\ufeff\ufffd\ue000",
    *"éÉİßΣǅʰªжЖ½²٣가각한中あｶﾞﬁ㍿ﷺ’。Ġ𓀀😀🇰🇷𝐀𠀀",
    *"\u0301\u0323\u0302\u0344\u0f73\u0f74\u093c\u094d\u0915\u093f\u0600\u3099\u0b47\u0b3e",
    *"\u1100\u1161\u11a8\u2e43\U00010940\U0001f16c\U0001d165",
]


def random_text(rng, atoms=ATOMS):
    """Mostly short; a text draws on few atoms, so that runs and repeats are common."""
    chosen = rng.sample(atoms, min(len(atoms), rng.choice([2, 4, 8, 40])))
    return "".join(rng.choices(chosen, k=rng.choice([0, 1, 2, 3, 5, 8, 13, 30, 70, 200])))


def random_pattern(rng):
    if rng.random() < 0.4:
        return Pattern(rng.choice([" ", "a", "ab", "▁", "  ", "가", ""]))
    regexes = [" {2,}", r"\s+", r"\p{N}{1,3}", "[ab]", "a*", "a|bc", r"\p{L}+?", "(?=a)"]
    return Pattern(rng.choice(regexes), "oniguruma")


def random_normalizer(rng):
    return rng.choice(
        [
            *(n.UnicodeForm(form, rng.choice([9, 17])) for form in ("nfc", "nfd", "nfkc", "nfkd")),
            n.Lowercase(),
            n.StripMarks(rng.choice(["M", "Mn"])),
            n.CleanControls(),
            n.SpaceIdeographs(),
            n.Nmt(),
            n.Strip(rng.random() < 0.7, rng.random() < 0.7),
            n.Prepend(rng.choice(["▁", "", "a "])),
            n.Replace(random_pattern(rng), rng.choice(["", " ", "▁", "\u0301b"])),
            n.Replace(Pattern(" "), "▁"),
            n.SpellBytes(),
        ]
    )


def random_splitter(rng):
    prepend = rng.choice(["always", "first", "never"])
    return rng.choice(
        [
            s.Split(Pattern.named(rng.choice(PATTERNS))),
            s.Split(Pattern.named(rng.choice(PATTERNS)), rng.choice(BEHAVIORS), rng.random() < 0.5),
            s.Split(random_pattern(rng), rng.choice(BEHAVIORS), rng.random() < 0.5),
            s.Whitespace(),
            s.WordRuns(),
            s.Punctuation(rng.choice(BEHAVIORS)),
            s.Digits(rng.random() < 0.5),
            s.FixedLength(rng.randint(1, 4)),
            s.Metaspace(rng.choice("▁▁▁a é😀"), prepend, rng.random() < 0.7),
            s.PrefixSpace(),
            s.ByteLevel(),
            rng.choice([s.MarkWords(prepend=prepend), s.Scripts()]),
        ]
    )


def some(make, rng, most):
    return tuple(make(rng) for _ in range(rng.randint(0, most)))
