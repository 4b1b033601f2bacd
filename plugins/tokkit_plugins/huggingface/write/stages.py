"""Stages as the components of a version 1.0 tokenizer.json."""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from tokkit import Spec, UnsupportedError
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
    Metaspace,
    MetaspaceDecoder,
    Nmt,
    Normalizer,
    Pattern,
    Precompiled,
    PrefixSpace,
    Prepend,
    Punctuation,
    RejoinDecoder,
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
    TemplatePart,
    UnicodeForm,
    Whitespace,
    WordPieceDecoder,
    WordRuns,
)
from tokkit_plugins.huggingface.generations import Generation
from tokkit_plugins.huggingface.read.stages import BEHAVIORS
from tokkit_plugins.huggingface.read.strict_json import MEMBERS

Component = dict[str, Any]

_BEHAVIOR_NAMES = {behavior: name for name, behavior in BEHAVIORS.items()}


def refuse(what: str) -> NoReturn:
    raise UnsupportedError(
        f"tokenizer.json and the tokenizers library cannot hold {what}. "
        "Use the native backend, and save as .tokkit."
    )


def _component(kind: str, **settings: Any) -> Component:
    return {"type": kind, **settings}


def _sequence(section: str, members: list[Component]) -> Component | None:
    if len(members) > 1:
        return _component("Sequence", **{MEMBERS[section]: members})
    return members[0] if members else None


def _pattern(pattern: Pattern, generation: Generation) -> dict[str, str]:
    if pattern.dialect == "literal":
        return {"String": pattern.source}
    return {"Regex": pattern.in_dialect(generation.dialect).source}


def _metaspace(marker: str, scheme: str, cut: bool) -> Component:
    return _component("Metaspace", replacement=marker, prepend_scheme=scheme, split=cut)


def _byte_level(*, space: bool = False, trim: bool = False, regex: bool = False) -> Component:
    return _component("ByteLevel", add_prefix_space=space, trim_offsets=trim, use_regex=regex)


def _replace(stage: Any, generation: Generation) -> Component:
    pattern = _pattern(stage.pattern, generation)
    return _component("Replace", pattern=pattern, content=stage.replacement)


def _split(stage: Split, generation: Generation) -> Component:
    pattern, behavior = _pattern(stage.pattern, generation), _BEHAVIOR_NAMES[stage.behavior]
    return _component("Split", pattern=pattern, behavior=behavior, invert=stage.invert)


# By exact type: a plugin's subclass may behave otherwise.
_WRITERS: dict[type[Stage], Callable[[Any, Generation], Component]] = {
    Lowercase: lambda s, g: _component("Lowercase"),
    Nmt: lambda s, g: _component("Nmt"),
    Precompiled: lambda s, g: _component(
        "Precompiled", precompiled_charsmap=s.to_json()["charsmap"]
    ),
    Prepend: lambda s, g: _component("Prepend", prepend=s.prefix),
    Replace: _replace,
    SpellBytes: lambda s, g: _component("ByteLevel"),
    Strip: lambda s, g: _component("Strip", strip_left=s.left, strip_right=s.right),
    StripMarks: lambda s, g: _component("StripAccents"),
    UnicodeForm: lambda s, g: _component(s.form.upper()),
    Digits: lambda s, g: _component("Digits", individual_digits=s.individual),
    FixedLength: lambda s, g: _component("FixedLength", length=s.length),
    Metaspace: lambda s, g: _metaspace(s.marker, s.prepend, s.cut),
    PrefixSpace: lambda s, g: _metaspace(" ", "always", False),
    Punctuation: lambda s, g: _component("Punctuation", behavior=_BEHAVIOR_NAMES[s.behavior]),
    Scripts: lambda s, g: _component("UnicodeScripts"),
    Split: _split,
    Whitespace: lambda s, g: _component("WhitespaceSplit"),
    WordRuns: lambda s, g: _component("Whitespace"),
    ByteFallbackDecoder: lambda s, g: _component("ByteFallback"),
    ByteLevelDecoder: lambda s, g: _byte_level(),
    CtcDecoder: lambda s, g: _component(
        "CTC", pad_token=s.pad, word_delimiter_token=s.word_delimiter, cleanup=s.cleanup
    ),
    Join: lambda s, g: (
        refuse(f"a decoder that joins with {s.separator!r}") if s.separator else _component("Fuse")
    ),
    MetaspaceDecoder: lambda s, g: _metaspace(
        s.marker, "always" if s.drop_first else "never", True
    ),
    ReplaceDecoder: _replace,
    StripDecoder: lambda s, g: _component("Strip", content=s.char, start=s.left, stop=s.right),
    SuffixDecoder: lambda s, g: _component("BPEDecoder", suffix=s.suffix),
    WordPieceDecoder: lambda s, g: _component("WordPiece", prefix=s.prefix, cleanup=s.cleanup),
}


def _write(stage: Stage, generation: Generation) -> Component:
    if type(stage) not in _WRITERS:
        refuse(f"the stage {stage.kind!r}")
    return _WRITERS[type(stage)](stage, generation)


def _take(stages: list[Any], generation: Generation, *wanted: Stage) -> bool:
    """Remove `wanted` from the front of `stages`, if it is there."""
    is_there = list(map(generation.adopt, stages[: len(wanted)])) == [
        generation.adopt(stage) for stage in wanted
    ]
    if is_there:
        del stages[: len(wanted)]
    return is_there


def write_normalizers(
    normalizers: Sequence[Normalizer], generation: Generation
) -> Component | None:
    left, members = list(normalizers), []
    while left:
        cleans = _take(left, generation, CleanControls())
        spaces = _take(left, generation, SpaceIdeographs())
        strips = left[1:2] == [StripMarks("Mn", 8)] and _take(
            left, generation, UnicodeForm("nfd"), StripMarks("Mn")
        )
        if cleans or spaces or strips:
            bert = _component("BertNormalizer", clean_text=cleans, handle_chinese_chars=spaces)
            lowercases = _take(left, generation, Lowercase())
            members.append(bert | {"strip_accents": strips, "lowercase": lowercases})
            continue
        stage = left.pop(0)
        if type(stage) is StripMarks and stage != StripMarks():
            stage = Replace(stage.as_pattern(), "")
        members.append(_write(stage, generation))
    return _sequence("normalizer", members)


def write_splitters(splitters: Sequence[Splitter], generation: Generation) -> Component | None:
    left, members = [_as_it_runs(splitter, generation) for splitter in splitters], []
    space, gpt2 = PrefixSpace(), Split(Pattern.named("gpt2"))
    while left:
        if _take(left, generation, Whitespace(), Punctuation()):
            members.append(_component("BertPreTokenizer"))
            continue
        for before in ((space, gpt2), (space,), (gpt2,), ()):
            if _take(left, generation, *before, ByteLevel()):
                members.append(_byte_level(space=space in before, regex=gpt2 in before))
                break
        else:
            members.append(_write(left.pop(0), generation))
    return _sequence("pre_tokenizer", members)


def _as_it_runs(splitter: Splitter, generation: Generation) -> Splitter:
    """Where the library has another Unicode version of a class, the class is spelled out."""
    if isinstance(splitter, Punctuation | Digits) and generation.adopt(splitter) != splitter:
        return splitter.as_split()
    if type(splitter) is Split and splitter.pattern.name == "gpt2":
        return Split(Pattern.named("gpt2"), splitter.behavior, splitter.invert)
    return splitter


def write_decoders(decoders: Sequence[Decoder], generation: Generation) -> Component | None:
    if tuple(decoders) == (Join(" "),):
        return None
    if decoders and type(first := decoders[0]) is RejoinDecoder:
        decoders = first.as_replacements(decoders[1:])
    members = [_write(decoder, generation) for decoder in decoders]
    return _sequence("decoder", members) or _component("Sequence", decoders=[])


def _as_roberta(spec: Spec) -> Component | None:
    """Under a general template, a second text's later windows would get the type 1.

    transformers' Unigram tokenizers of this shape, such as XLM-R, do have a general template.
    """
    template = spec.template
    ids = [token for part in template.single for token in part.ids]
    if len(ids) != 2 or template.more_trims or spec.model.kind == "unigram":
        return None
    start, end = (TemplatePart(ids=(token,)) for token in ids)
    single = (start, TemplatePart("A"), end)
    if (template.single, template.pair) != (single, (*single, end, TemplatePart("B"), end)):
        return None
    cls, sep = ([spec.pieces[token], token] for token in ids)
    trims = {"trim_offsets": template.trim_offsets, "add_prefix_space": template.keep_prefix_space}
    return _component("RobertaProcessing", sep=sep, cls=cls, **trims)


def write_template(spec: Spec) -> Component | None:
    if roberta := _as_roberta(spec):
        return roberta
    template, special_tokens = spec.template, {}

    def item(part: TemplatePart) -> Component:
        if part.sequence:
            return {"Sequence": {"id": part.sequence, "type_id": part.type_id}}
        tokens = [spec.pieces[token] for token in part.ids]
        name = tokens[0] if len(tokens) == 1 else str(tokens)
        special_tokens[name] = {"id": name, "ids": list(part.ids), "tokens": tokens}
        return {"SpecialToken": {"id": name, "type_id": part.type_id}}

    members = [_byte_level(space=keeps_space, trim=True) for keeps_space in template.trims]
    plain = type(template)()
    if (template.single, template.pair) != (plain.single, plain.pair):
        single, pair = list(map(item, template.single)), list(map(item, template.pair))
        members.append(
            _component(
                "TemplateProcessing", single=single, pair=pair, special_tokens=special_tokens
            )
        )
    return _sequence("post_processor", members)
