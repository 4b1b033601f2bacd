"""Where llama.cpp departs from the ids that a model was trained on.

Each departure is a change to the pipeline. It excuses an answer only if the changed pipeline gives
exactly that answer, and would not without it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import combinations

from tokkit import Spec, Tokenizer
from tokkit.plugin import (
    BYTE_ALPHABET,
    AddedToken,
    AddedTokenMatcher,
    Aligned,
    ByteLevel,
    CleanControls,
    Difference,
    Digits,
    Lowercase,
    MergeBpe,
    Mismatch,
    Normalizer,
    Pattern,
    Punctuation,
    Replace,
    ScoredBpe,
    SentencePieceNormalizer,
    SpaceIdeographs,
    Split,
    Splitter,
    StripMarks,
    Template,
    UnicodeForm,
    Unigram,
    Whitespace,
    WordPiece,
)
from tokkit_plugins.gguf.header import Header
from tokkit_plugins.gguf.pre import IN_LLAMA_CPP
from tokkit_plugins.gguf.reading import sentence_pieces
from tokkit_plugins.gguf.tokens import (
    PHI_3_UNSTRIPPED,
    TYPES_APART,
    Tokens,
    is_named_phi_3,
    stripping_mask,
)


def _known(name: str, cause: str, example: str) -> Difference:
    """It excuses nothing until `departures` gives it its test."""
    return Difference(
        name=f"llama-cpp-{name}",
        cause=cause,
        aspect="ids",
        library="llama.cpp b6191",
        example=example,
        explains=lambda mismatch: False,
    )


NFC = _known("no-nfc", "llama.cpp leaves out a BPE model's NFC and its lowercasing.", "e\u0301")
OTHER_SPLIT = _known(
    "other-split",
    "llama.cpp does not split text by the model's own rules where `pre` is one of "
    f"{', '.join(IN_LLAMA_CPP)}.",
    "м",
)
PATTERN = _known(
    "patterns",
    "llama.cpp approximates split patterns: only ASCII letters have a case, `\\d` and `\\b` are "
    "ASCII, and its tables are those of Unicode 15.",
    "éÉé",
)
WHOLE_WORDS = _known(
    "merges-whole-words",
    "llama.cpp applies the merges to a word that the model takes whole from its vocabulary.",
    "abc",
)
ADDED_TOKENS = _known(
    "added-tokens",
    "llama.cpp cuts out the longest added token first, not the leftmost, and strips only ASCII "
    "whitespace beside one. It also cuts out some plain tokens by their spelling, and the fillers "
    "of older files.",
    "<|im_end|>",
)
BERT = _known(
    "bert-words",
    "llama.cpp has its own BERT normalizer, which keeps the first character of each decomposition "
    "and, in older versions, always lowercases and keeps combining marks. It has no limit on a "
    "word's length, and a typed `▁` starts a word.",
    "한",
)
SCORES = _known(
    "llama-model",
    "For the `llama` model, llama.cpp goes by the scores even where they are all the same and the "
    "file has merges, and it applies no normalizer.",
    "a  b",
)
MISSING_BYTES = _known(
    "missing-bytes",
    "Where the vocabulary lacks a byte, the model merges what lay on its two sides. llama.cpp "
    "does not.",
    ".\0.",
)
SUMS = _known(
    "float64-sums",
    "llama.cpp sums Unigram's scores in float64, and sentencepiece in float32, so they break "
    "near ties differently.",
    "599999",
)
KNOWN = NFC, OTHER_SPLIT, PATTERN, WHOLE_WORDS, MISSING_BYTES, ADDED_TOKENS, BERT, SCORES, SUMS

_UNICODE = 15
_CONTROL_BY_SPELLING = """
    </s> <eos> <EOT> _<EOT> [EOS] [EOT] [PAD] <PAD> <PRE> <SUF> <MID> ▁<PRE> ▁<SUF> ▁<MID> <REPO>
    <reponame> <end_of_turn> <end_of_utterance> <turn|> <|end|> <|endoftext|> <|end_of_text|>
    <|eom_id|> <|eot_id|> <|im_end|> <|call|> <|return|> <|file_sep|> <|repo_name|> <fim-prefix>
    <fim-suffix> <fim-middle> <fim-pad> <fim-repo> <fim_prefix> <fim_suffix> <fim_middle> <fim_pad>
    <|fim_prefix|> <|fim_suffix|> <|fim_middle|> <|fim_pad|> <|fim_repo|>
"""
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_CASE_CLASSES = (
    (r"[\p{L}&&[^a-z]]", r"[\p{L}&&[^A-Z]]"),
    (r"[\p{L}\p{M}&&[^a-z]]", r"[\p{L}\p{M}&&[^A-Z]]"),
    (r"[\p{L}\p{M}]", r"[\p{L}\p{M}]"),
)
"""What stands for the two, by the version and the pattern."""
_ASCII_SPELLINGS = {
    "(?i:'s|'t|'re|'ve|'m|'ll|'d)": "(?:'[sS]|'[tT]|'[rR][eE]|'[vV][eE]|'[mM]|'[lL][lL]|'[dD])",
    r"\d": "[0-9]",
    r"\b": "(?![0-9A-Za-z_])",  # it follows a digit
}
_MARKER_IN_WORD = Pattern(r"(?<=[\p{L}\p{N}])▁(?=[\p{L}\p{N}])", "oniguruma")
_LEFT_OUT = UnicodeForm("nfc"), Lowercase()
_MERGED_ANYWAY = "gpt-4o", "llama4", "glm4"
_ASCII_SPACES = " \t\n\v\f\r"

Parts = list[str | int]
"""Added tokens as ids, and the text between them."""


@dataclass(frozen=True)
class _Pipeline:
    spec: Spec
    """With no added tokens."""
    cut: Callable[[str], Parts]


Change = Callable[[_Pipeline], _Pipeline]


def departures(spec: Spec, header: Header) -> list[Difference]:
    """Those that can apply to `spec`, which was read from `header`."""
    changes = list(_changes(spec, Tokens(header)))
    matcher = AddedTokenMatcher({token.content: token for token in spec.added_tokens})
    bare = replace(spec, added_tokens=(), template=Template())
    exact = _Pipeline(bare, partial(_leftmost_first, matcher))

    @cache
    def encoder(chosen: tuple[int, ...]) -> Callable[[str], list[int]]:
        pipeline = exact
        for at in chosen:
            pipeline = changes[at][1](pipeline)
        encode = Tokenizer(pipeline.spec).encode
        return lambda text: [
            id
            for part in pipeline.cut(text)
            for id in (encode(part) if isinstance(part, str) else [part])
        ]

    def explains(difference: Difference, mismatch: Mismatch) -> bool:
        """Versions differ in which changes they make, so the fewest that give the answer count."""
        if mismatch.aspect != "ids" or mismatch.actual == mismatch.expected:
            return False
        for size in range(1, len(changes) + 1):
            for chosen in combinations(range(len(changes)), size):
                kinds = {changes[at][0] for at in chosen}
                if len(kinds) == size and encoder(chosen)(mismatch.text) == mismatch.actual:
                    return difference in kinds
        return False

    kinds = dict.fromkeys(difference for difference, _ in changes)
    return [replace(item, explains=partial(explains, item)) for item in kinds]


def _changes(spec: Spec, tokens: Tokens) -> Iterator[tuple[Difference, Change]]:
    def setting(**stages: object) -> Change:
        return lambda old: replace(old, spec=replace(old.spec, **stages))  # type: ignore[arg-type]

    header, model = tokens.header, spec.model
    yield ADDED_TOKENS, partial(replace, cut=partial(_longest_first, _their_tokens(tokens)))
    if isinstance(model, WordPiece):
        unlimited = replace(model, max_word_length=1 << 28)
        splitters = Whitespace(), Punctuation(unicode=_UNICODE)
        lowers = header.setting("normalizer.lowercase", bool, default=True)
        strips = header.setting("normalizer.strip_accents", bool, default=lowers)
        for normalizer in _BertNormalizer(), _BertNormalizer(lowers, strips, drops_marks=strips):
            normalizers = normalizer, SpaceIdeographs(), Replace(_MARKER_IN_WORD, " ")
            yield BERT, setting(model=unlimited, normalizers=normalizers, splitters=splitters)
    elif isinstance(model, Unigram):
        yield SUMS, setting(model=replace(model, sentencepiece=None))
    elif header.model == "llama":
        prefix = header.setting("add_space_prefix", bool, default=True)
        plain = SentencePieceNormalizer(add_dummy_prefix=prefix, remove_extra_whitespaces=False)
        scored = model if isinstance(model, ScoredBpe) else sentence_pieces(tokens).model
        yield SCORES, setting(model=scored, normalizers=(plain,))
    elif (kept := tuple(n for n in spec.normalizers if n not in _LEFT_OUT)) != spec.normalizers:
        yield NFC, setting(normalizers=kept)
    if ByteLevel() in spec.splitters:
        splits = {PATTERN: spec.splitters}
        if theirs := IN_LLAMA_CPP.get(header.pre):
            splits[OTHER_SPLIT] = theirs.splitters
        for difference, steps in splits.items():
            chains = [tuple(_approximate(s, *cases) for s in steps) for cases in _CASE_CLASSES]
            yield from ((difference, setting(splitters=chain)) for chain in dict.fromkeys(chains))
        if missing := sorted((ord(c), ord(c)) for c in BYTE_ALPHABET if c not in model.ids):
            drop = Split(Pattern.any_of(tuple(missing)), "removed")
            yield MISSING_BYTES, lambda old: setting(splitters=(*old.spec.splitters, drop))(old)
    if isinstance(model, MergeBpe) and model.ignore_merges and header.pre in _MERGED_ANYWAY:
        yield WHOLE_WORDS, setting(model=replace(model, ignore_merges=False))


@dataclass(frozen=True)
class _BertNormalizer(Normalizer):
    kind = "llama_cpp_bert"
    lowers: bool = True
    decomposes: bool = True
    drops_marks: bool = False

    def normalize(self, text: Aligned) -> Aligned:
        return text.map(self._rewrite)

    def _rewrite(self, char: str) -> str:
        if char.isspace() and char not in "\x1c\x1d\x1e\x1f":
            return " "
        one = Aligned.of(char)
        if self.decomposes:
            one = UnicodeForm("nfd", _UNICODE).normalize(one)[:1]
        one = CleanControls(_UNICODE).normalize(one)
        if self.drops_marks:
            one = StripMarks("M", _UNICODE).normalize(one)
        return (Lowercase(_UNICODE).normalize(one) if self.lowers else one).text[:1]


def _approximate(splitter: Splitter, upper: str, lower: str) -> Splitter:
    if isinstance(splitter, Digits | Punctuation):
        return replace(splitter, unicode=_UNICODE)
    if not isinstance(splitter, Split):
        return splitter
    source = splitter.pattern.source
    for case in _UPPER, _LOWER:  # Kimi's, which have neither cases nor marks there
        source = source.replace(f"{case[:-1]}&&", r"[\p{L}&&")
    for exact, theirs in {_UPPER: upper, _LOWER: lower, **_ASCII_SPELLINGS}.items():
        source = source.replace(exact, theirs)
    return replace(splitter, pattern=Pattern(source, "oniguruma", _UNICODE))


def _leftmost_first(matcher: AddedTokenMatcher, text: str) -> Parts:
    return [text[start:end] if id is None else id for id, start, end in matcher.split(text)]


def _their_tokens(tokens: Tokens) -> list[AddedToken]:
    """What llama.cpp cuts out of a text, in the order that it does."""
    spellings, mask = set(_CONTROL_BY_SPELLING.split()), stripping_mask(tokens.header)
    strips = is_named_phi_3(tokens.header)
    found = [
        AddedToken(id, piece, lstrip=piece == mask, rstrip=strips and piece not in PHI_3_UNSTRIPPED)
        for id, (piece, kind) in enumerate(zip(tokens.stored, tokens.stored_types, strict=True))
        if kind in TYPES_APART or piece in spellings
    ]
    return sorted(found, key=lambda token: -len(token.content.encode()))


def _longest_first(tokens: list[AddedToken], text: str) -> Parts:
    parts: Parts = [text]
    for token in tokens:
        if token.content in text:
            parts = [new for part in parts for new in _cut_out(token, part)]
    return parts


def _cut_out(token: AddedToken, part: str | int) -> Iterator[str | int]:
    while isinstance(part, str) and token.content in part:
        before, _, part = part.partition(token.content)
        yield before.rstrip(_ASCII_SPACES) if token.lstrip else before
        yield token.id
        part = part.lstrip(_ASCII_SPACES) if token.rstrip else part
    yield part
