"""The normalizers, pre-tokenizers and decoders of a tokenizer.json, as stages."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tokkit import ConfigError
from tokkit.plugin import (
    ByteFallbackDecoder,
    ByteLevel,
    ByteLevelDecoder,
    CleanControls,
    CtcDecoder,
    Decoder,
    Digits,
    FixedLength,
    Join,
    Lowercase,
    MarkWords,
    Metaspace,
    MetaspaceDecoder,
    Nmt,
    Normalizer,
    Pattern,
    Precompiled,
    PrefixSpace,
    Prepend,
    Punctuation,
    Replace,
    ReplaceDecoder,
    Scripts,
    SpaceIdeographs,
    SpellBytes,
    Split,
    Splitter,
    Stage,
    Strip,
    StripDecoder,
    StripMarks,
    SuffixDecoder,
    UnicodeForm,
    Whitespace,
    WordPieceDecoder,
    WordRuns,
)
from tokkit_plugins.huggingface.generations import Generation
from tokkit_plugins.huggingface.read.strict_json import JsonObject, components

Readers = Mapping[str, Callable[[JsonObject], Sequence[Stage]]]

BEHAVIORS = {
    "Contiguous": "contiguous",
    "Isolated": "isolated",
    "MergedWithNext": "merged_with_next",
    "MergedWithPrevious": "merged_with_previous",
    "Removed": "removed",
}
_SCHEMES = ("always", "first", "never")
_SYNTAXES = {"fancy_regex": "fancy", "oniguruma": "fancy-oniguruma"}


def _pattern(owner: JsonObject) -> Pattern:
    where = f"pattern of the {owner.where}"
    with JsonObject(owner.take("pattern", dict), where, strict=True) as pattern:
        if "String" in pattern:
            return Pattern(pattern.take("String", str))
        regex = pattern.take("Regex", str, dict)
        if isinstance(regex, str):
            return Pattern(regex, "oniguruma")
        with JsonObject(regex, f"regex of the {owner.where}") as settings:
            return Pattern(settings.take("pattern", str), settings.choose("syntax", _SYNTAXES))


def _bert_normalizer(settings: JsonObject) -> list[Normalizer]:
    lowercase = settings.take("lowercase", bool)
    strips_accents = settings.take("strip_accents", bool, default=lowercase)
    steps = [
        (CleanControls(), settings.take("clean_text", bool)),
        (SpaceIdeographs(), settings.take("handle_chinese_chars", bool)),
        (UnicodeForm("nfd"), strips_accents),
        (StripMarks("Mn"), strips_accents),
        (Lowercase(), lowercase),
    ]
    return [stage for stage, wanted in steps if wanted]


_NORMALIZERS: Readers = {
    "BertNormalizer": _bert_normalizer,
    "ByteLevel": lambda s: [SpellBytes()],
    "Lowercase": lambda s: [Lowercase()],
    "NFC": lambda s: [UnicodeForm("nfc")],
    "NFD": lambda s: [UnicodeForm("nfd")],
    "NFKC": lambda s: [UnicodeForm("nfkc")],
    "NFKD": lambda s: [UnicodeForm("nfkd")],
    "Nmt": lambda s: [Nmt()],
    "Precompiled": lambda s: [Precompiled(s.take("precompiled_charsmap", str))],
    "Prepend": lambda s: [Prepend(s.take("prepend", str))],
    "Replace": lambda s: [Replace(_pattern(s), s.take("content", str))],
    "Strip": lambda s: [Strip(s.take("strip_left", bool), s.take("strip_right", bool))],
    "StripAccents": lambda s: [StripMarks()],
}


def _metaspace(settings: JsonObject) -> Metaspace:
    adds_space = settings.take("add_prefix_space", bool, default=True)
    scheme = settings.choose("prepend_scheme", _SCHEMES, "always" if adds_space else "never")
    if not adds_space and scheme != "never":
        raise ConfigError(
            f"The {settings.where} has add_prefix_space false, but prepend_scheme {scheme!r}."
        )
    cut = settings.take("split", bool, default=True)
    return Metaspace(settings.character("replacement"), scheme, cut)


def _byte_level(settings: JsonObject) -> list[Splitter]:
    steps = [
        (PrefixSpace(), settings.take("add_prefix_space", bool)),
        (Split(Pattern.named("gpt2")), settings.take("use_regex", bool, default=True)),
        (ByteLevel(), True),
    ]
    return [stage for stage, wanted in steps if wanted]


def _behavior(settings: JsonObject) -> Any:
    return settings.choose("behavior", BEHAVIORS, "Isolated")


_PRE_TOKENIZERS: Readers = {
    "BertPreTokenizer": lambda s: [Whitespace(), Punctuation()],
    "ByteLevel": _byte_level,
    "CharDelimiterSplit": lambda s: [Split(Pattern(s.character("delimiter")), "removed")],
    "Digits": lambda s: [Digits(s.take("individual_digits", bool, default=False))],
    "FixedLength": lambda s: [FixedLength(s.count("length", 5))],
    "Metaspace": lambda s: [_metaspace(s)],
    "Punctuation": lambda s: [Punctuation(_behavior(s))],
    "Split": lambda s: [Split(_pattern(s), _behavior(s), s.take("invert", bool, default=False))],
    "UnicodeScripts": lambda s: [Scripts()],
    "Whitespace": lambda s: [WordRuns()],
    "WhitespaceSplit": lambda s: [Whitespace()],
}


def _piece_metaspace(settings: JsonObject) -> list[Splitter]:
    marker, scheme = settings.character("replacement"), settings.choose("prepend", _SCHEMES)
    if settings.choose("whitespace_match", ("any_unicode", "only_space")) == "any_unicode":
        return [MarkWords(marker, scheme)]
    return [Metaspace(marker, scheme, cut=False)]


_PIECE_NORMALIZERS: Readers = {
    "Metaspace": _piece_metaspace,
    "PrefixSpace": lambda s: [PrefixSpace()],
}


def _metaspace_decoder(settings: JsonObject) -> list[Decoder]:
    metaspace = _metaspace(settings)
    return [MetaspaceDecoder(metaspace.marker, drop_first=metaspace.prepend != "never")]


_DECODERS: Readers = {
    "BPEDecoder": lambda s: [SuffixDecoder(s.take("suffix", str))],
    "ByteFallback": lambda s: [ByteFallbackDecoder()],
    "ByteLevel": lambda s: [ByteLevelDecoder()],
    "CTC": lambda s: [
        CtcDecoder(
            s.take("pad_token", str), s.take("word_delimiter_token", str), s.take("cleanup", bool)
        )
    ],
    "Fuse": lambda s: [Join()],
    "Metaspace": _metaspace_decoder,
    "Replace": lambda s: [ReplaceDecoder(_pattern(s), s.take("content", str))],
    "Strip": lambda s: [StripDecoder(s.character("content"), s.count("start"), s.count("stop"))],
    "WordPiece": lambda s: [WordPieceDecoder(s.take("prefix", str), s.take("cleanup", bool))],
}

_SECTIONS = {
    "normalizer": _NORMALIZERS,
    "piece_normalizer": _PIECE_NORMALIZERS,
    "pre_tokenizer": _PRE_TOKENIZERS,
    "decoder": _DECODERS,
}


def read_section(data: object, section: str, generation: Generation) -> list[Any]:
    """The stages of one section, with the Unicode versions of `generation`."""
    readers = _SECTIONS[section]
    return [
        generation.adopt(stage)
        for kind, settings in components(data, section, readers)
        for stage in readers[kind](settings)
    ]


def rejoin_metaspace(splitters: list[Splitter]) -> list[Splitter]:
    """Undo version 2.0's parting of Metaspace into a piece normalizer and a Split."""
    first = splitters[0] if splitters else None
    if not isinstance(first, Metaspace | MarkWords):
        return splitters
    if splitters[1:2] != [Split(Pattern(first.marker), "merged_with_next")]:
        return splitters
    if isinstance(first, Metaspace):
        return [Metaspace(first.marker, first.prepend), *splitters[2:]]
    if first.prepend == "always":
        return [Whitespace(), Metaspace(first.marker), *splitters[2:]]
    return splitters
