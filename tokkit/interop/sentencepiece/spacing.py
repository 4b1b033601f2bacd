"""A spec's normalizers and splitters as sentencepiece's one normalizer."""

import re
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NoReturn

from tokkit.contracts.difference import Mismatch
from tokkit.engine.encoding import added_spellings
from tokkit.errors import UnsupportedError
from tokkit.interop.sentencepiece import differences
from tokkit.interop.sentencepiece.charsmaps import TABULATED, charsmap_of, normalized
from tokkit.interop.sentencepiece.differences import Found
from tokkit.spec import Spec
from tokkit.stages.added_tokens import AddedTokenMatcher
from tokkit.stages.base import Normalizer, Splitter, Stage
from tokkit.stages.characters import MARKER, WHITESPACE
from tokkit.stages.lookup import Lookup
from tokkit.stages.normalizers import Lowercase, Nmt, Prepend, Replace, Strip
from tokkit.stages.pattern import Pattern
from tokkit.stages.rejoining import is_prefix_remover
from tokkit.stages.sentencepiece.normalizers import Precompiled, SentencePieceNormalizer
from tokkit.stages.space_runs import cuts_before_space_runs
from tokkit.stages.splitters import Digits, FixedLength, Metaspace, Whitespace
from tokkit.stages.typed_marker import ESCAPE_MARKER, STAND_IN

TYPED_MARKER = "\u2003"
"""Stands for a typed `▁` inside a word. It is free, as all whitespace has become U+0020."""

SURPLUS_SPACES = r"(?<![^ ]) +"
LAST_SPACES = rf"(?<![ {MARKER}])[ {MARKER}]+\z"
ESCAPE = Replace(Pattern(" "), MARKER)
_TO_SPACE = tuple((char, " ") for char in WHITESPACE)
_UNUSUAL_SPACING = re.compile(rf"{MARKER}|\A\s|\s\Z|\s\s|[^\S ]")


def refuse(reason: str) -> NoReturn:
    raise UnsupportedError(f"sentencepiece cannot hold this tokenizer: {reason}.")


@dataclass
class Spacing:
    """The normalizer, and the cuts that the vocabulary must make, as sentencepiece makes none."""

    normalizer: SentencePieceNormalizer
    cuts: list[Splitter] = field(default_factory=list)
    found: Found = field(default_factory=list)
    rewrites: bool = False
    """Whether the spec changes more than spaces."""


def spacing_of(spec: Spec) -> Spacing:
    # Its tokens match after normalizing, which is a difference of its own.
    rest = [stage for stage in spec.normalizers if not is_prefix_remover(stage)]
    escapes_marker = rest[:1] == [ESCAPE_MARKER]
    if escapes_marker:
        del rest[0]
    tabulated: list[Normalizer] = []
    while rest and isinstance(rest[0], TABULATED):
        tabulated.append(rest.pop(0))
    first = rest[0] if rest and not tabulated else None
    precompiled = first if isinstance(first, Precompiled) else None
    rewriters = [rest.pop(0)] if precompiled else tabulated

    swaps: tuple[tuple[str, str], ...] = ()
    if isinstance(spec.model, Lookup):
        is_words = spec.splitters == (Whitespace(),)
        if rest or precompiled or not (is_words or spec.splitters == (FixedLength(1),)):
            refuse("it looks up only words between whitespace, or single characters")
        swaps = (*_TO_SPACE, (MARKER, TYPED_MARKER)) if is_words else ()
        spacing = Spacing(
            SentencePieceNormalizer(
                add_dummy_prefix=is_words,
                remove_extra_whitespaces=is_words,
                escape_whitespaces=is_words,
            )
        )
    elif len(rest) == 1 and isinstance(rest[0], SentencePieceNormalizer) and not spec.splitters:
        if not rewriters and not escapes_marker:
            return Spacing(rest[0])
        if rest[0].charsmap or rest[0].user_defined:
            refuse("it has one table of normalization rules, and nothing can come before it")
        spacing = Spacing(rest[0])
    else:
        spacing = _marked(spec, [*rest, *spec.splitters], rewriters)
        swaps = _TO_SPACE if Whitespace() in spec.splitters else ()

    if escapes_marker:
        if precompiled or MARKER in dict(swaps) or Nmt() in tabulated:
            refuse("it has one table of normalization rules, and that has a rule for ▁ already")
        swaps += ((MARKER, STAND_IN),)
    charsmap = precompiled.charsmap if precompiled else charsmap_of(tuple(tabulated), swaps)
    spacing.normalizer = replace(spacing.normalizer, charsmap=charsmap)
    spacing.rewrites = bool(rewriters)
    if not all(isinstance(stage, Lowercase) for stage in rewriters):
        known = differences.CHARSMAP if precompiled else differences.RULE_TABLE
        stages = [ESCAPE_MARKER, *rewriters] if escapes_marker else rewriters
        spacing.found.append((known, partial(rewrites_otherwise, spec, stages, spacing.normalizer)))
    return spacing


def _marked(spec: Spec, stages: list[Stage], rewriters: list[Normalizer]) -> Spacing:
    """The pipelines that write spaces as `▁` for a subword model."""
    prefix = escapes = tidies = skips_prefix = False
    cuts: list[Splitter] = []
    for stage in stages:
        if stage == Prepend(MARKER) and not prefix:
            prefix = True
        elif stage == ESCAPE:
            escapes = True
        elif isinstance(stage, Strip | Whitespace) or _collapses_spaces(stage):
            tidies = True
        elif isinstance(stage, Metaspace) and stage.marker == MARKER:
            escapes = True
            if stage.prepend != "never" and not prefix:
                prefix = skips_prefix = True
            if stage.cut or Whitespace() in stages:
                cuts.append(Metaspace(prepend="never"))
        elif escapes and (isinstance(stage, Digits) or cuts_before_space_runs(stage)):
            cuts.append(stage)
        else:
            refuse(f"it has no counterpart of the {stage.kind} stage here")
    after_words = stages[stages.index(Whitespace()) + 1 :] if Whitespace() in stages else None
    marks_words = after_words is None or after_words[:1] in ([Metaspace()], [Metaspace(cut=False)])
    if prefix > escapes or not marks_words:
        refuse("it marks each space as ▁, and this tokenizer does not")

    def has_unusual_spacing(mismatch: Mismatch) -> bool:
        texts = stretches(spec, mismatch)
        return len(texts) > 1 or any(
            _UNUSUAL_SPACING.search(normalized(text, rewriters)) for text in texts
        )

    def lacks_prefix(mismatch: Mismatch) -> bool:
        is_whole = stretches(spec, mismatch) == [mismatch.text]
        return not is_whole or normalized(mismatch.text, rewriters).startswith((" ", MARKER))

    spacing = Spacing(
        SentencePieceNormalizer(
            add_dummy_prefix=prefix, remove_extra_whitespaces=tidies, escape_whitespaces=escapes
        ),
        cuts,
    )
    if tidies:
        spacing.found.append((differences.SPACES, has_unusual_spacing))
    if skips_prefix and Whitespace() not in stages:
        spacing.found.append((differences.LEADING_SPACE, lacks_prefix))
    return spacing


def _collapses_spaces(stage: Stage) -> bool:
    return (
        isinstance(stage, Replace)
        and stage.pattern.source in (" {2,}", SURPLUS_SPACES, LAST_SPACES)
        and stage.pattern.dialect != "literal"
        and stage.replacement in ((" ", MARKER) if stage.pattern.source == " {2,}" else ("",))
    )


def stretches(spec: Spec, mismatch: Mismatch) -> list[str]:
    """The parts of the text between its added tokens."""
    matcher = AddedTokenMatcher(added_spellings(spec, mismatch.allowed_special, normalized=False))
    return [mismatch.text[a:b] for token, a, b in matcher.split(mismatch.text) if token is None]


def rewrites_otherwise(
    spec: Spec, rewriters: list[Normalizer], normalizer: SentencePieceNormalizer, mismatch: Mismatch
) -> bool:
    """Whether `rewriters` and the rules of `normalizer` part on the text, or leave none of it."""
    for text in stretches(spec, mismatch):
        parts = [part for _, _, part in normalizer.replacements(text)]
        if normalized(text, rewriters) != "".join(parts) or not any(parts):
            return True
        if normalizer.remove_extra_whitespaces and any("  " in part for part in parts):
            return True
    return False
