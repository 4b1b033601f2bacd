"""What differs between the two generations of tokenizers."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeVar

from tokkit import Spec
from tokkit.plugin import (
    BYTE_ALPHABET,
    AddedToken,
    Aligned,
    CleanControls,
    Digits,
    Lowercase,
    MergeBpe,
    Nmt,
    Normalizer,
    Precompiled,
    Punctuation,
    Replace,
    Scripts,
    Stage,
    Strip,
    StripMarks,
    UnicodeForm,
    WordRuns,
)

AnyStage = TypeVar("AnyStage", bound=Stage)


@dataclass(frozen=True)
class Generation:
    """A release line of tokenizers, and the Unicode version of each of its tables."""

    name: str
    dialect: Literal["oniguruma", "fancy-oniguruma"]
    """How it reads the regexes of a version 1.0 file."""
    forms: int
    lowercase: int
    digits: int
    isolated_punctuation: int

    def adopt(self, stage: AnyStage) -> AnyStage:
        """`stage` with the Unicode version that this generation uses for it."""
        version = self._unicode(stage)
        versioned: Any = stage
        return stage if version is None else replace(versioned, unicode=version)

    def adopt_search(self, spec: Spec) -> Spec:
        """`spec` with this generation's search for the added tokens to which that matters."""
        has_spaces = any(spelling(spec, token)[:1].isspace() for token in spec.added_tokens)
        tokens = tuple(
            replace(token, rescans=self is NEW)
            if token.single_word or (token.rstrip and has_spaces)
            else token
            for token in spec.added_tokens
        )
        return spec if tokens == spec.added_tokens else replace(spec, added_tokens=tokens)

    def _unicode(self, stage: Stage) -> int | None:
        if isinstance(stage, Punctuation):
            return self.isolated_punctuation if stage.behavior in ("isolated", "removed") else 8
        if isinstance(stage, StripMarks):
            return 8 if stage.category == "Mn" else 9
        return {
            CleanControls: 8,
            Digits: self.digits,
            Lowercase: self.lowercase,
            Precompiled: 17,
            Scripts: 9,
            UnicodeForm: self.forms,
            WordRuns: 16,
        }.get(type(stage))


OLD = Generation("0.23", "oniguruma", forms=9, lowercase=17, digits=17, isolated_punctuation=8)
NEW = Generation(
    "1.0", "fancy-oniguruma", forms=17, lowercase=18, digits=18, isolated_punctuation=16
)

OWNERS = {"1.0": OLD, "2.0": NEW}
"""The generation whose ids a file of each version gives."""


def normalized(text: Aligned, normalizers: Iterable[Normalizer]) -> Aligned:
    for normalizer in normalizers:
        text = normalizer.normalize(text)
    return text


def spelling(spec: Spec, token: AddedToken) -> str:
    """The text that an added token matches."""
    return normalized(Aligned.of(token.content), spec.normalizers if token.normalized else ()).text


def may_drop_start(normalizer: Normalizer, marker: str) -> bool:
    """Whether the generations can disagree on which word is first, for `prepend="first"`.

    0.23 asks that the word begin at the input's first character; 1.0 takes whatever is left first.
    """
    if isinstance(normalizer, Replace):
        is_one_character = normalizer.pattern.dialect == "literal" and (
            len(normalizer.pattern.source) == 1
        )
        return not normalizer.replacement.startswith((" ", marker)) and not (
            is_one_character and normalizer.replacement
        )
    if isinstance(normalizer, Strip):
        return normalizer.left
    return isinstance(normalizer, CleanControls | Nmt | StripMarks)


def stray_piece(spec: Spec) -> str | None:
    """A piece outside the byte alphabet, which 0.23 never gives and 1.0 reads as its own bytes."""
    model = spec.model
    if not spec.is_byte_level or not isinstance(model, MergeBpe):
        return None
    added = {token.content for token in spec.added_tokens}
    reachable = (piece for piece in model.ids if model.ignore_merges or len(piece) == 1)
    alphabet = set(BYTE_ALPHABET)
    return next((p for p in reachable if not alphabet.issuperset(p) and p not in added), None)
