"""Training options: the shared ones, the stages that they stand for, and reading a caller's."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import Any, Literal, get_args, get_origin

from tokkit.contracts.algorithm import Algorithm, Options, WordPipeline
from tokkit.errors import ConfigError, UnsupportedError, unknown_name
from tokkit.interop.splits import SPLIT_NAMES
from tokkit.records import field_types
from tokkit.stages.base import Decoder, Normalizer, Splitter
from tokkit.stages.decoders import ByteFallbackDecoder, Join, ReplaceDecoder, StripDecoder
from tokkit.stages.normalizers import Lowercase, Prepend, UnicodeForm
from tokkit.stages.pattern import Pattern
from tokkit.stages.space_runs import before_space_runs
from tokkit.stages.splitters import Metaspace, Split
from tokkit.stages.typed_marker import ESCAPE_MARKER, RESTORE_MARKER
from tokkit.support.limits import MAX_VOCAB_SIZE

TieBreak = Literal["lowest_id", "first_seen", "sentencepiece", "subword_nmt"]


@dataclass(frozen=True, kw_only=True)
class MarkedSpaceOptions(Options):
    """The options of algorithms that work on characters, with `▁` for a space."""

    split: Literal["script", "whitespace"] = "script"
    """Under "script" a piece holds one script. "whitespace" allows any mixture."""
    byte_fallback: bool = True
    """Whether a character outside the alphabet becomes byte pieces, or else `<unk>`."""
    character_coverage: float = 0.9995
    """The alphabet is the commonest characters that make up this share of the text."""
    split_digits: bool = False
    """Whether each digit stays a token of its own."""
    escape_marker: bool = True
    """Whether a typed `▁` comes back from `decode`. If not, it is a space."""
    sentencepiece_rules: bool = False
    """As by that library's defaults, no piece holds two spaces, and a modifier letter is a sign."""

    def validate(self) -> None:
        super().validate()
        if not 0 < self.character_coverage <= 1:
            raise ConfigError(
                f"character_coverage must be above 0 and at most 1, not {self.character_coverage}."
            )


@dataclass(frozen=True, kw_only=True)
class MergeOptions(Options):
    """The options of algorithms that learn a list of merges."""

    merges: int | None = None
    """Stop after this many merges, in place of `vocab_size`."""
    tie_break: TieBreak = "lowest_id"
    """Which of several equally common pairs is merged first."""

    def validate(self) -> None:
        super().validate()
        if self.merges is not None and not 0 <= self.merges < MAX_VOCAB_SIZE:
            raise ConfigError(
                f"merges must be from 0 to {MAX_VOCAB_SIZE - 1:,}, not {self.merges}."
            )


def chosen_normalizers(options: Options) -> tuple[Normalizer, ...]:
    """The normalizers that the `normalize` and `lowercase` options ask for."""
    form = () if options.normalize is None else (UnicodeForm(options.normalize),)
    return (*form, Lowercase()) if options.lowercase else form


def marked_spaces(
    options: Options, *, byte_fallback: bool
) -> tuple[tuple[Normalizer, ...], tuple[Splitter, ...], tuple[Decoder, ...]]:
    """The normalizers, splitters and decoders with which `▁` marks spaces and nothing is lost.

    The first `▁` comes from `Prepend`, which adds one even before a space, as sentencepiece does.
    """
    escapes = not isinstance(options, MarkedSpaceOptions) or options.escape_marker
    keeps_runs = isinstance(options, MarkedSpaceOptions) and not options.sentencepiece_rules
    return (
        (*([ESCAPE_MARKER] if escapes else []), *chosen_normalizers(options), Prepend("▁")),
        (
            Metaspace(prepend="never", cut=not keeps_runs),
            *([before_space_runs()] if keeps_runs else []),
        ),
        (
            ReplaceDecoder(Pattern("▁"), " "),
            *([ByteFallbackDecoder()] if byte_fallback else []),
            Join(),
            StripDecoder(left=1),
            *([RESTORE_MARKER] if escapes else []),
        ),
    )


def parse_options(algorithm: Algorithm, given: Mapping[str, Any]) -> Options:
    """The algorithm's options, with defaults for those not given."""
    valid = [*field_types(algorithm.options), "progress", "threads"]
    for name in given:
        if name not in valid:
            raise ConfigError(unknown_name(f"{algorithm.name} option", name, valid))
    return algorithm.options.from_json(given, what=f"{algorithm.name} option")


def pipeline_of(algorithm: Algorithm, options: Options) -> WordPipeline:
    pipeline = algorithm.pipeline(options)
    if pipeline is None:
        raise UnsupportedError(
            f"The {algorithm.name} algorithm does not train on word counts. Give it the texts."
        )
    return pipeline.cutting_tokens(options)


def with_recorded_options(
    algorithm: Algorithm, given: Mapping[str, Any], recorded: WordPipeline
) -> dict[str, Any]:
    """`given`, and the fewest other options under which the algorithm has this pipeline.

    If there are none, `given` alone: the counts are then refused where they are used.
    """
    tokens = {"whole_tokens": recorded.whole_tokens, "allowed_special": recorded.allowed_special}
    given = {name: held for name, held in tokens.items() if held} | dict(given)
    usual = pipeline_of(algorithm, parse_options(algorithm, given))
    if usual == recorded:
        return dict(given)

    def pipeline_with(more: Mapping[str, Any]) -> WordPipeline | None:
        with suppress(ConfigError):  # these options do not go together
            return pipeline_of(algorithm, parse_options(algorithm, {**given, **more}))
        return None

    choices = []
    for name, hint in field_types(algorithm.options).items():
        settings = [{name: value} for value in _values(hint, recorded) if name not in given]
        choices.append([{}, *(s for s in settings if pipeline_with(s) not in (usual, None))])
    candidates = (
        {name: value for setting in settings for name, value in setting.items()}
        for settings in product(*choices)
    )
    fitting = (more for more in sorted(candidates, key=len) if pipeline_with(more) == recorded)
    return {**given, **next(fitting, {})}


def unrecorded_options(algorithm: Algorithm, given: Mapping[str, Any]) -> list[str]:
    """Those that are not defaults, yet leave the words as they are, so that counts lose them."""
    options, names = parse_options(algorithm, given), []
    for name in options.to_json(defaults=False):
        with suppress(ConfigError):  # the others cannot do without it
            without = parse_options(algorithm, {k: v for k, v in given.items() if k != name})
            if pipeline_of(algorithm, without) == pipeline_of(algorithm, options):
                names.append(name)
    return names


def _values(hint: Any, recorded: WordPipeline) -> list[Any]:
    """What an option of this type may have been. A string may name a split, or spell one."""
    if hint is bool:
        return [False, True]
    if hint is str:
        splits = (stage for stage in recorded.splitters if isinstance(stage, Split))
        return [*SPLIT_NAMES, *(stage.pattern.source for stage in splits)]
    if get_origin(hint) is Literal:
        return list(get_args(hint))
    return [value for member in get_args(hint) for value in _values(member, recorded)]
