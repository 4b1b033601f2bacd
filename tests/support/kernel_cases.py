"""Seeded random stages and texts, made to collide, on which the kernel must equal its twins."""

from functools import cache

from tokkit import Spec
from tokkit.engine.encoding import normalize, split
from tokkit.stages import decoders as d
from tokkit.stages import normalizers as n
from tokkit.stages import splitters as s
from tokkit.stages.added_tokens import AddedToken
from tokkit.stages.aligned import Aligned
from tokkit.stages.bpe import MergeBpe, RankBpe
from tokkit.stages.byte_pieces import BYTE_ALPHABET, BYTE_PIECES
from tokkit.stages.lookup import Lookup
from tokkit.stages.pattern import Pattern
from tokkit.stages.sentencepiece.decoders import SentencePieceDecoder
from tokkit.stages.sentencepiece.models import ScoredBpe, SentencePieceLookup
from tokkit.stages.sentencepiece.normalizers import Precompiled, SentencePieceNormalizer
from tokkit.stages.sentencepiece.pieces import PieceTypes
from tokkit.stages.template import Template, TemplatePart
from tokkit.stages.unigram import Unigram
from tokkit.stages.wordpiece import WordPiece

PATTERNS = ("gpt2", "cl100k", "o200k", "llama3", "qwen2", "qwen35", "tekken", "kimi")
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


@cache
def charsmap():
    """sentencepiece's default rules."""
    import sentencepiece
    from sentencepiece import sentencepiece_model_pb2

    normalizer = sentencepiece.SentencePieceNormalizer(rule_name="nmt_nfkc_cf")
    spec = sentencepiece_model_pb2.NormalizerSpec.FromString(
        normalizer.serialized_normalizer_spec()
    )
    return spec.precompiled_charsmap


def flags(rng, count):
    return [rng.random() < 0.5 for _ in range(count)]


def sentencepiece_normalizer(rng):
    symbols = tuple(rng.sample(["ab", "É", " a", "ﬁ ", "<s>", " "], rng.randint(0, 2)))
    return SentencePieceNormalizer(rng.choice([charsmap(), b""]), symbols, *flags(rng, 4))


def random_normalizer(rng):
    if rng.random() < 0.2:
        return rng.choice([Precompiled(charsmap()), sentencepiece_normalizer(rng)])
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


def random_decoder(rng):
    return rng.choice(
        [
            d.Join(rng.choice(["", "", " "])),
            d.ByteLevelDecoder(),
            d.ReplaceDecoder(random_pattern(rng), rng.choice(["", " "])),
            d.MetaspaceDecoder(drop_first=rng.random() < 0.7),
            d.WordPieceDecoder(cleanup=rng.random() < 0.7),
            d.SuffixDecoder(rng.choice(["</w>", "a"])),
            d.StripDecoder(rng.choice(" ▁a"), rng.randint(0, 2), rng.randint(0, 2)),
            d.ByteFallbackDecoder(),
            d.CtcDecoder(),
            SentencePieceDecoder(
                "<unk>", byte_fallback=True, strip=rng.choice(["none", "first", "leading"])
            ),
        ]
    )


def random_merges(rng, words, alphabet, prefix="", suffix=""):
    """Pieces and merges from joining random neighbours in `words`, at times out of order."""
    pieces, merges = dict.fromkeys(alphabet), []
    for word in rng.choices(words, k=40):
        word = word[rng.randrange(len(word)) :][:12]
        parts = [word[0], *(prefix + char for char in word[1:])]
        parts[-1] += suffix
        pieces |= dict.fromkeys(part for part in parts if rng.random() < 0.9)
        for _ in range(rng.randrange(len(parts))):
            at = rng.randrange(len(parts) - 1)
            left, right = parts[at : at + 2]
            parts[at : at + 2] = [left + right[len(prefix) :]]
            pieces |= dict.fromkeys([left, right, parts[at]])
            merges.append((left, right))
    if rng.random() < 0.3:
        rng.shuffle(merges)
    return list(pieces), tuple(merges)


def random_model(rng, words, byte_level):
    kind = rng.choice(["merges", "merges", "ranks", "wordpiece", "lookup", *["scored"] * 4])
    marks = kind == "wordpiece" or (kind == "merges" and rng.random() < 0.3)
    prefix = rng.choice(["##", ""]) if marks else ""
    suffix = rng.choice(["</w>", ""]) if marks and kind == "merges" else ""
    separate = bool(suffix) and rng.random() < 0.5
    alphabet = [
        "<unk>",
        "<s>",
        "</w>",
        *(BYTE_ALPHABET if byte_level and rng.random() < 0.8 else ""),
    ]
    has_bytes = rng.random() < 0.4
    alphabet += BYTE_PIECES if has_bytes else ()
    vocab, merges = random_merges(rng, words, alphabet, prefix, "" if separate else suffix)
    unknown = rng.choice(["<unk>", "<unk>", None])
    if kind == "merges":
        return MergeBpe(vocab, merges, unknown, *flags(rng, 3), prefix, suffix, separate)
    if kind == "ranks":
        return RankBpe(rng.sample(vocab, len(vocab)))
    if kind == "wordpiece":
        return WordPiece(vocab, "<unk>", prefix, rng.choice([100, 5]))
    if kind == "lookup":
        return Lookup(vocab, unknown)

    # Few distinct scores make ties; large ones make sentencepiece rescale its sum.
    scale = rng.choice([1, 0.1, 0.1, 3000.3])
    scores = [-scale * rng.randint(1, 6) for _ in vocab]
    if rng.random() < 0.3:
        return Unigram(vocab, scores, unknown, *flags(rng, 2))
    free = [at for at, piece in enumerate(vocab) if at and piece not in BYTE_PIECES]
    typed = rng.sample(free, min(len(free), rng.choice([0, 3, 9])))
    types = PieceTypes(typed[::3], typed[1::3], typed[2::3])
    settings = vocab, scores, "<unk>", has_bytes
    if rng.random() < 0.15:
        return SentencePieceLookup(*settings, types, rng.choice(["word", "char"]))
    return rng.choice([ScoredBpe(*settings, types), Unigram(*settings, False, types)])


def random_stages(rng):
    shape = rng.random()
    if shape < 0.2:
        return (), (s.Split(Pattern.named(rng.choice(PATTERNS))), s.ByteLevel())
    if shape < 0.35:
        return (sentencepiece_normalizer(rng),), ()
    if shape < 0.5:
        return (), (s.Metaspace(prepend="first", cut=False),)
    return some(random_normalizer, rng, 3), some(random_splitter, rng, 3)


def random_case(rng):
    """A spec, and texts in which its pieces and added tokens occur."""
    atoms = [" ", "a", *rng.sample(ATOMS, rng.choice([2, 6, 30]))]
    texts = [random_text(rng, atoms) for _ in range(10)]
    normalizers, splitters = random_stages(rng)
    normal = (normalize(Aligned.of(text[:60]), normalizers) for text in texts)
    words = [word.text for text in normal for word in split(text, splitters)] or ["a"]
    model = random_model(rng, words, s.ByteLevel() in splitters)
    contents = ["<s>", " ", "  ", "a ", rng.choice(atoms), *rng.sample(model.vocab, 3)]
    added = [
        AddedToken(model.ids.get(content, len(model.vocab) + 2 * at), content, *flags(rng, 6))
        for at, content in enumerate(dict.fromkeys(rng.sample(contents, rng.choice([0, 0, 1, 4]))))
    ]
    parts = [TemplatePart("A"), TemplatePart(ids=(1,)), TemplatePart(ids=(0, 2))]
    template = Template(
        rng.choices(parts, k=rng.randint(0, 3)),
        trim_offsets=rng.random() < 0.3,
        keep_prefix_space=rng.random() < 0.5,
    )
    spec = Spec(
        model,
        added_tokens=added,
        normalizers=normalizers,
        splitters=splitters,
        template=template,
        decoders=some(random_decoder, rng, 3),
    )
    atoms += [token.content for token in added]
    return spec, [*texts, *(random_text(rng, atoms) for _ in range(3)), random_text(rng)]
