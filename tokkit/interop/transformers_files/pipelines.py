"""The stages that the keys of tokenizer_config.json switch on and off."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from tokkit.errors import ConfigError, LoadOptionError
from tokkit.interop.transformers_files.classes import TokenizerClass
from tokkit.interop.transformers_files.folder import ModelFolder
from tokkit.spec import Spec
from tokkit.stages.base import Decoder, Normalizer, Splitter, Stage
from tokkit.stages.characters import MARKER
from tokkit.stages.decoders import ByteLevelDecoder, MetaspaceDecoder, ReplaceDecoder, StripDecoder
from tokkit.stages.normalizers import (
    CleanControls,
    Lowercase,
    Prepend,
    Replace,
    SpaceIdeographs,
    StripMarks,
    UnicodeForm,
)
from tokkit.stages.pattern import Pattern
from tokkit.stages.sentencepiece.normalizers import Precompiled
from tokkit.stages.splitters import (
    ByteLevel,
    Metaspace,
    PrefixSpace,
    Punctuation,
    Split,
    Whitespace,
)

Stages = tuple[tuple[Normalizer, ...], tuple[Splitter, ...]]

_CLIP_WORD = (
    r"<\|startoftext\|>|<\|endoftext\|>|'s|'t|'re|'ve|'m|'ll|'d|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+"
)
_ORDER = (CleanControls, SpaceIdeographs, UnicodeForm, StripMarks, Lowercase, Precompiled)


def class_stages(family: str, folder: ModelFolder) -> Stages | None:
    """What BERT's class or a byte-level one builds around a bare vocabulary."""
    if family == "bert":
        lowercase = folder.get("do_lower_case", bool, True)
        steps = [
            (CleanControls(), True),
            (SpaceIdeographs(), folder.get("tokenize_chinese_chars", bool, True)),
            (UnicodeForm("nfd"), folder.get("strip_accents", bool, lowercase)),
            (StripMarks("Mn", 8), folder.get("strip_accents", bool, lowercase)),
            (Lowercase(), lowercase),
        ]
        return tuple(stage for stage, wanted in steps if wanted), (Whitespace(), Punctuation())
    if family == "clip":
        one_space = Replace(Pattern(r"\s+", "oniguruma"), " ")
        words = Split(Pattern(_CLIP_WORD, "oniguruma"), "removed", invert=True)
        return (UnicodeForm("nfc"), one_space, Lowercase()), (
            words,
            Split(Pattern.named("gpt2")),
            ByteLevel(),
        )
    prefix = (PrefixSpace(),) if folder.get("add_prefix_space", bool) else ()
    if family in ("gpt2", "roberta"):
        return (), (*prefix, Split(Pattern.named("gpt2")), ByteLevel())
    if family in ("qwen2", "qwen3.5"):
        pattern = Pattern.named("qwen2" if family == "qwen2" else "qwen35")
        return (UnicodeForm("nfc"),), (Split(pattern), *prefix, ByteLevel())
    return None


def with_class_decoding(spec: Spec, known: TokenizerClass) -> Spec:
    """CLIP's file leaves the end of each word in the text. Its class takes that out, and strips."""
    suffix = getattr(spec.model, "suffix", "")
    if known.family != "clip" or not suffix or spec.decoders != (ByteLevelDecoder(),):
        return spec
    ends = Pattern(r"\A[\s\x1c-\x1f]+|[\s\x1c-\x1f]+\z", "oniguruma")
    steps = ReplaceDecoder(Pattern(suffix), " "), ReplaceDecoder(ends, "")
    return replace(spec, decoders=(*spec.decoders, *steps))


def with_declared_stages(spec: Spec, folder: ModelFolder, known: TokenizerClass) -> Spec:
    """The pipeline stays as it is, but for the keys that the folder states and `known` heeds."""
    keys = ("add_prefix_space", "do_lower_case") if known.family == "unknown" else known.heeds
    for key in keys:
        if (value := folder.get(key, bool)) is None:
            continue
        changed = _with_setting(spec, key, value, folder, known.family)
        if known.family == "unknown" and changed != spec:
            raise ConfigError(
                f"It disagrees with {key} in tokenizer_config.json, and tokkit does not know what "
                f"{known.name} makes of that key."
            )
        spec = changed
    return spec


def _with_setting(spec: Spec, key: str, on: bool, folder: ModelFolder, family: str) -> Spec:
    match key:
        case "add_prefix_space":
            return with_prefix_space(spec, on, *prefix_schemes(family, folder))
        case "do_lower_case" if family == "bert" and _has(spec.normalizers, Lowercase) != on:
            # Accents go with the case, unless strip_accents, which comes next, says otherwise.
            spec = _with_setting(spec, "strip_accents", on, folder, family)
            return _switched(spec, on, Lowercase())
        case "do_lower_case":
            return _switched(spec, on, Lowercase())
        case "strip_accents":
            return _switched(spec, on, UnicodeForm("nfd"), StripMarks("Mn", 8))
        case "keep_accents":
            return _switched(spec, not on, UnicodeForm("nfkd"), StripMarks())
        case "tokenize_chinese_chars":
            return _switched(spec, on, SpaceIdeographs())
        case _:  # split_by_punct
            if _has(spec.splitters, Punctuation) == on:
                return spec
            others = [stage for stage in spec.splitters if not isinstance(stage, Punctuation)]
            return replace(spec, splitters=(Punctuation(), *others) if on else tuple(others))


def _has(stages: Sequence[Stage], kind: type) -> bool:
    return any(isinstance(stage, kind) for stage in stages)


def _switched(spec: Spec, on: bool, *step: Normalizer) -> Spec:
    """With or without the normalizers of one step, which is known by its last."""
    stages = list(spec.normalizers)
    if _has(stages, type(step[-1])) == on:
        return spec
    if on:
        later = _ORDER[_ORDER.index(type(step[-1])) + 1 :]
        at = next((at for at, stage in enumerate(stages) if isinstance(stage, later)), len(stages))
        stages[at:at] = step
    else:
        stages = [s for s in stages if s not in step and not isinstance(s, type(step[-1]))]
    return replace(spec, normalizers=tuple(stages))


Scheme = Literal["always", "first", "never"]


def prefix_schemes(family: str, folder: ModelFolder) -> tuple[Scheme, Scheme]:
    """Where a class puts `▁` with `add_prefix_space` on, and with it off."""
    if family == "llama" and not folder.get("legacy", bool):
        return "first", "never"
    return "always", "first" if family == "deberta-v2" else "never"


def with_prefix_space(
    spec: Spec, wanted: bool, on: Scheme = "always", off: Scheme = "never"
) -> Spec:
    """With or without a space before the text, in whichever way the pipeline writes spaces."""
    if spec.is_byte_level:
        return _with_byte_level_prefix(spec, wanted)
    normalizers: list[Any] = [stage for stage in spec.normalizers if stage != Prepend(MARKER)]
    schemes = {stage.prepend for stage in spec.splitters if isinstance(stage, Metaspace)}
    if wanted == (len(normalizers) < len(spec.normalizers) or bool(schemes - {off, "never"})):
        return spec
    if wanted and not schemes:
        if (escape := Replace(Pattern(" "), MARKER)) not in normalizers:
            raise LoadOptionError("add_prefix_space does not apply: its pieces do not mark spaces.")
        normalizers.insert(normalizers.index(escape), Prepend(MARKER))
    scheme = on if wanted else off
    return replace(
        spec,
        normalizers=tuple(normalizers),
        splitters=tuple(
            replace(stage, prepend=scheme) if isinstance(stage, Metaspace) else stage
            for stage in spec.splitters
        ),
        decoders=_dropping_prefix(spec.decoders, scheme != "never"),
    )


def _with_byte_level_prefix(spec: Spec, wanted: bool) -> Spec:
    if (PrefixSpace() in spec.splitters) == wanted:
        return spec
    splitters = [stage for stage in spec.splitters if stage != PrefixSpace()]
    if wanted:
        # In tokenizers one pre-tokenizer adds the space, splits as GPT-2 does and spells bytes.
        at = splitters.index(ByteLevel())
        at -= Split(Pattern.named("gpt2")) in splitters[at - 1 : at]
        splitters.insert(at, PrefixSpace())
    template = replace(spec.template, keep_prefix_space=wanted and spec.template.trim_offsets)
    return replace(spec, splitters=tuple(splitters), template=template)


def _dropping_prefix(decoders: Sequence[Decoder], drops: bool) -> tuple[Decoder, ...]:
    if _has(decoders, MetaspaceDecoder):
        return tuple(
            replace(stage, drop_first=drops) if isinstance(stage, MetaspaceDecoder) else stage
            for stage in decoders
        )
    others = tuple(stage for stage in decoders if stage != StripDecoder(left=1))
    return (*others, StripDecoder(left=1)) if drops else others
