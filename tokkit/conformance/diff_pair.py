"""Compares what two tokenizers make of texts, by piece, and says why they differ."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from tokkit.conformance.causes.ablation import Ablation
from tokkit.conformance.causes.grouping import Verdict
from tokkit.conformance.causes.locating import Trace, locate_between, stage_cause
from tokkit.conformance.checks.agreement import span_findings, spans, with_special
from tokkit.conformance.harness.live import live_in
from tokkit.conformance.harness.outcomes import (
    PLAIN,
    SPECIAL,
    TEMPLATE,
    Keywords,
    Raised,
    decode_all,
    disagreements,
    encode_all,
    keywords,
    outcome,
    printing,
)
from tokkit.conformance.harness.sides import excuse, reference_for
from tokkit.conformance.harness.spec_changes import (
    changed_settings,
    piece_ids,
    template_form,
    usual_shift,
)
from tokkit.conformance.harness.subjects import too_broad
from tokkit.contracts.check import Finding, StageName
from tokkit.contracts.difference import Difference
from tokkit.errors import UnsupportedError
from tokkit.support.caching import cached_property
from tokkit.tokenizer import Tokenizer

Alike = tuple[str, list[int], list[int]]
"""A text that both sides cut into the same pieces, and the ids of each."""


class Side:
    """One of the two tokenizers, and the spec's own answers to hold its backend to."""

    def __init__(self, name: str, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self.spec = tokenizer.spec
        self.reference = reference_for(self.spec)
        live = live_in(tokenizer)
        self.matches_special = live.matches_special if live else None
        self._undecoded: set[int] = set()
        if live and not live.decodes_special:
            unknown = self.spec.model.unknown_piece
            self._undecoded = {id for t, id in self.spec.special_tokens.items() if t != unknown}
        if live:
            self.ablation = Ablation(self.reference, None, name)
        else:
            self.ablation = Ablation(self.reference, tokenizer.backend, f"{name}'s backend")
        declared = tokenizer.runner.differences
        broad = too_broad(declared, self.reference)
        self.differences = [item for item in declared if item not in broad]

    def can_run(self, texts: Sequence[str], settings: Keywords) -> Sequence[str]:
        """An object may have no switch for special tokens. These texts do not need it."""
        if self.matches_special in (None, "allowed_special" in settings):
            return texts
        doubtful = with_special(texts, self.tokenizer)
        plain, special = (encode_all(self._native, doubtful, mode) for mode in (PLAIN, SPECIAL))
        needy = {finding.text for finding in disagreements(doubtful, plain, special, cause="")}
        return [text for text in texts if text not in needy]

    def can_decode(self, ids: list[int]) -> bool:
        """Whether it can keep every special token of `ids` in the text."""
        return not self._undecoded or self._undecoded.isdisjoint(ids)

    @cached_property
    def _native(self) -> Tokenizer:
        return Tokenizer.quietly(self.spec, "native")

    def own_answer(self, finding: Finding) -> Any:
        """What the spec says, where `finding` holds what backends said."""
        text, settings = finding.text, finding.settings
        if finding.aspect == "offsets":
            return outcome(lambda: spans(self.reference.segment(text, **settings)))
        (ids,) = encode_all(self.reference, [text], settings)
        if finding.aspect == "ids" or isinstance(ids, Raised):
            return ids
        return decode_all(self.reference, [ids], settings)[0]


class Pair:
    has_pairs = True
    """Whether the templates for a pair of texts are compared."""
    by_piece = False
    """Whether the same pieces count as the same, whatever their ids."""

    def __init__(self, a: Tokenizer, b: Tokenizer, *, ids_only: bool = False) -> None:
        self.a, self.b = Side("A", a), Side("B", b)
        self._ids_only = ids_only
        self.notes: list[str] = []
        if {self.a.matches_special, self.b.matches_special} == {True, False}:
            self.notes.append(
                "One side always matches special tokens and the other never does, so texts that "
                "spell one of both were left out."
            )
        self.lacks_offsets: str | None = None
        ids = piece_ids(b.spec)
        self._id_in_b = {id: ids.get(piece, -1) for piece, id in piece_ids(a.spec).items()}
        self._ids_agree = all(old == new for old, new in self._id_in_b.items())
        self._shift = usual_shift(a.spec, b.spec)
        self.shifted = 0
        """Texts that differ only by the id offset, and for which no finding was made."""
        by = f"{'-' if self._shift < 0 else '+'} {abs(self._shift)}"
        self._shift_cause = f"The same pieces have other ids: B's are A's {by}, as a rule."
        self.shift_verdict = Verdict("model", self._shift_cause)
        self._located = lru_cache(1 << 14)(self._locate_in_specs)

    def findings(self, texts: Sequence[str], *, thorough: bool) -> Iterator[Finding]:
        """Differences in ids and decoded text; if `thorough`, in the template and offsets too."""
        special = with_special(texts, self.a.tokenizer, self.b.tokenizer)
        modes = (PLAIN, texts), (SPECIAL, special), (TEMPLATE, texts if thorough else [])
        failed: set[tuple[str, str | None]] = set()
        for settings, chosen in modes:
            chosen = self.comparable([t for t in chosen if (t, "ids") not in failed], settings)
            try:
                found = list(self._in_mode(chosen, settings, thorough))
            except UnsupportedError:
                if settings is PLAIN:
                    raise
                continue
            yield from (f for f in found if (f.text, f.aspect or f.cause) not in failed)
            failed.update((f.text, f.aspect or f.cause) for f in found)

    def comparable(self, texts: Sequence[str], settings: Keywords) -> Sequence[str]:
        return self.a.can_run(self.b.can_run(texts, settings), settings)

    def _in_mode(
        self, texts: Sequence[str], settings: Keywords, thorough: bool
    ) -> Iterator[Finding]:
        alike: list[Alike] = []
        rows = (encode_all(side.tokenizer, texts, settings) for side in (self.a, self.b))
        snippet = printing(f"{{0}}.encode(text{keywords(settings)})", "ab")
        for text, old, new in zip(texts, *rows, strict=True):
            if self._ids_only and old == new:
                continue
            has_error = isinstance(old, Raised) or isinstance(new, Raised)
            same_pieces = new == (old if has_error or self._ids_agree else self._as_in_b(old))
            if same_pieces and not has_error:
                alike.append((text, old, new))
            if same_pieces and (old == new or self.by_piece):
                continue
            if same_pieces and self._shift and not thorough:
                self.shifted += 1  # nearly every text is, so a finding for each would be slow
                continue
            stage, cause = self._renumbering(old, new) if same_pieces else (None, "")
            if settings is TEMPLATE and not same_pieces:
                stage, cause = "template", self._template_cause
            yield Finding(
                cause=cause,
                stage=stage,
                text=text,
                expected=old,
                actual=new,
                aspect=None if same_pieces else "ids",
                settings=settings,
                snippet=snippet,
            )
        if self._ids_only:
            return
        decoded = list(self._decoded(alike, settings))
        yield from decoded
        if thorough:
            failed = {finding.text for finding in decoded}
            rest = [pair for pair in alike if pair[0] not in failed]
            yield from self._decoded(rest, {**settings, "skip_special_tokens": True})
        if thorough and settings is not TEMPLATE and self.lacks_offsets is None:
            try:
                yield from self._offsets(alike, settings)
            except UnsupportedError as error:
                self.lacks_offsets = str(error)

    def _as_in_b(self, ids: list[int]) -> list[int | None]:
        return list(map(self._id_in_b.get, ids))

    def _renumbering(self, old: list[int], new: list[int]) -> tuple[StageName, str]:
        if self._shift:
            return "model", self._shift_cause
        odd = [x for x, y in zip(old, new, strict=True) if x != y]
        is_added = any(token.id == odd[0] for token in self.a.spec.added_tokens)
        if is_added and self.a.spec.pieces[odd[0]] != self.a.spec.model.unknown_piece:
            return "added_tokens", "An added token has another id."
        return "model", "The same pieces have other ids."

    @cached_property
    def _template_cause(self) -> str:
        old, new = (template_form(side.spec, "single") for side in (self.a, self.b))
        if old == new:
            return "The template is applied differently."
        return f"The template is {old} in A and {new} in B."

    def _decoded(self, alike: list[Alike], settings: Keywords) -> Iterator[Finding]:
        skips = settings.get("skip_special_tokens")
        if not skips:
            alike = [
                (t, x, y) for t, x, y in alike if self.a.can_decode(x) and self.b.can_decode(y)
            ]
        old = decode_all(self.a.tokenizer, [row for _, row, _ in alike], settings)
        new = decode_all(self.b.tokenizer, [row for _, _, row in alike], settings)
        skip = ", skip_special_tokens=True" if skips else ""
        call = f"{{0}}.decode({{0}}.encode(text{keywords(settings)}){skip})"
        texts, ids = [text for text, _, _ in alike], {text: row for text, row, _ in alike}
        snippet = printing(f"ascii({call})", "ab")
        for found in disagreements(texts, old, new, cause="", settings=settings, snippet=snippet):
            stage, cause = self._decoder_cause(ids[found.text], found)
            yield replace(found, cause=cause, stage=stage, aspect="decoded")

    def _decoder_cause(self, ids: list[int], found: Finding) -> tuple[StageName, str]:
        a, b, old, new = self.a.spec, self.b.spec, found.expected, found.actual
        pieces = {a.pieces[id] for id in ids}
        if self._decoder_edit:
            return "decoder", self._decoder_edit
        one_sided = a.special_tokens.keys() ^ b.special_tokens.keys()
        if found.settings.get("skip_special_tokens") and not pieces.isdisjoint(one_sided):
            return "added_tokens", "A token is special on one side only, so only it skips it."
        if self.a.spec.model.unknown_piece in pieces:
            return "decoder", "The unknown token is decoded differently."
        if not pieces.isdisjoint(a.special_tokens):
            return "decoder", "A special token, or the text beside it, is decoded differently."
        are_texts = isinstance(old, str) and isinstance(new, str)
        if are_texts and old.replace(" ", "") == new.replace(" ", ""):
            return "decoder", "Spaces are decoded differently."
        return "decoder", "The same pieces decode to another text."

    @cached_property
    def _decoder_edit(self) -> str | None:
        a, b = self.a.spec, self.b.spec
        return stage_cause("decoder", a, b, a.decoders, b.decoders)

    @cached_property
    def _trimming_edit(self) -> list[str]:
        templates = (replace(side.spec.template, single=(), pair=()) for side in (self.a, self.b))
        return [f"In the template, {change}." for change in changed_settings(*templates)[:1]]

    def _offsets(self, alike: list[Alike], settings: Keywords) -> Iterator[Finding]:
        for text, _, _ in alike:
            found = span_findings(text, {"a": self.a.tokenizer, "b": self.b.tokenizer}, settings)
            if found and self._trimming_edit:
                found = [replace(found[0], cause=self._trimming_edit[0])]
            yield from found

    def _departures(self, finding: Finding) -> list[tuple[Side, Finding]] | None:
        """Each backend's departure from its spec; None if the two specs themselves disagree."""
        old, new = (side.own_answer(finding) for side in (self.a, self.b))
        mapped = self._as_in_b(old) if finding.aspect == "ids" and isinstance(old, list) else old
        if mapped != new:
            return None
        answers = (self.a, old, finding.expected), (self.b, new, finding.actual)
        return [
            (side, replace(finding, expected=own, actual=given))
            for side, own, given in answers
            if own != given
        ]

    def excuse(self, finding: Finding) -> Difference | None:
        """The known difference of a backend that accounts for all of a finding."""
        declared = (*self.a.differences, *self.b.differences)
        if not any(item.aspect == finding.aspect for item in declared):
            return None
        departures = self._departures(finding) or ()
        known = [excuse(side.differences, side.reference, found) for side, found in departures]
        return known[0] if known and all(known) else None

    def locate(self, finding: Finding) -> Verdict:
        if departures := self._departures(finding):
            side, departure = departures[0]
            return side.ablation.locate(departure)
        return self._located(finding.text, tuple(finding.settings.items()))

    def _locate_in_specs(self, text: str, settings: tuple[tuple[str, Any], ...]) -> Verdict:
        a, b = (Trace(s.reference, text, dict(settings)) for s in (self.a, self.b))
        return locate_between(a, b)
