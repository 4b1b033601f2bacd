"""Finds the stage at which a backend departs from a spec, when only its ids can be seen.

What the wrong tokens spell settles most cases. For the rest, the backend is given the spec with
its early stages taken out: if it then agrees, the fault was in one of those.
"""

from dataclasses import replace
from functools import cache
from itertools import accumulate

from tokkit.conformance.causes.grouping import Verdict
from tokkit.conformance.causes.locating import REWRITTEN, TIE, Trace, is_tie, rewriting
from tokkit.conformance.harness.outcomes import Raised, encode_all, outcome
from tokkit.conformance.harness.sides import reference_for
from tokkit.conformance.harness.spelling import Spelling
from tokkit.contracts.check import Finding
from tokkit.errors import UnsupportedError
from tokkit.stages.splitters import ByteLevel
from tokkit.tokenizer import Tokenizer


class Ablation:
    """Places one backend's wrong ids. Without a `backend`, it goes by the tokens alone."""

    def __init__(self, reference: Tokenizer, backend: str | None, name: str) -> None:
        self._reference = reference
        self._spec = reference.spec
        self._spelling = Spelling(self._spec)
        self._backend = backend
        self._name = name
        self._without = cache(self._load_without)

    def locate(self, finding: Finding) -> Verdict:
        spec, expected, actual = self._spec, finding.expected, finding.actual
        if isinstance(actual, Raised):
            return Verdict("model", f"{self._name} raises {actual.name}.")
        if isinstance(expected, Raised):
            return Verdict("model", f"{self._name} takes a text that the spec refuses.")
        if not all(0 <= id < len(spec.pieces) and spec.pieces[id] is not None for id in actual):
            return Verdict("model", f"{self._name} gives an id that is not in the vocabulary.")
        left, right = ([spec.pieces[id] or "" for id in ids] for ids in (expected, actual))
        added = {token.content for token in spec.added_tokens} - {self._spelling.unknown}
        if [p for p in left if p in added] != [p for p in right if p in added]:
            return Verdict("added_tokens", "Other added tokens are matched.")
        if is_tie([spec], left, right):
            return Verdict("model", TIE)
        trace = Trace(self._reference, finding.text, finding.settings)
        if trace.added and self._agrees_between_added_tokens(finding, trace):
            return Verdict("added_tokens", "The text next to an added token is treated otherwise.")
        return self._by_spelling(
            trace, *([p for p in ps if p not in added] for ps in (left, right))
        )

    def _agrees_between_added_tokens(self, finding: Finding, trace: Trace) -> bool:
        parts = [finding.text[slice(*part.span(0, len(part)))] for part in trace.stretches if part]
        return self._agrees(0, parts) is not False

    def _by_spelling(self, trace: Trace, left: list[str], right: list[str]) -> Verdict:
        spelling, spec = self._spelling, self._spec
        parts = [[spelling.data(spelling.bare(piece)) for piece in side] for side in (left, right)]
        wanted, got = (b"".join(side).decode(errors="replace") for side in parts)
        has_unknown = spelling.unknown in (*left, *right)
        how = rewriting(wanted, got, "The spec", self._name)
        normalizer = Verdict("normalizer", how or REWRITTEN)
        cuts = Verdict("splitter", "The text is cut into words at other places.")
        if has_unknown:
            normalizer = Verdict("normalizer", "The text is normalized differently.")

        if spec.normalizers and self._agrees(1, [trace.normalized]):
            return normalizer
        if wanted == got and not has_unknown:
            edges = set(accumulate(len(spelling.data(word)) for word in trace.words))
            if not edges <= set(accumulate(map(len, parts[1]))):
                return cuts
        words = [spelling.data(word).decode(errors="replace") for word in trace.words]
        if spec.splitters and self._agrees(2, words if spec.is_byte_level else trace.words):
            return cuts
        if wanted == got or has_unknown:
            return Verdict("model", "The same word gives other pieces.")
        if "".join(wanted.split()) == "".join(got.split()) and spec.splitters:
            return Verdict("splitter", "Spaces are added, dropped or marked differently.")
        if how is None and len(left) == len(right):
            return Verdict("model", "A piece is given another id.")
        return normalizer

    def _agrees(self, depth: int, texts: list[str]) -> bool | None:
        """Whether the backend is right with no normalizers (1) or splitters either (2)."""
        pair = self._without(depth)
        try:
            return pair and encode_all(pair[0], texts) == encode_all(pair[1], texts)
        except UnsupportedError:
            return None

    def _load_without(self, depth: int) -> tuple[Tokenizer, Tokenizer] | None:
        if self._backend is None:
            return None
        spec = replace(self._spec, normalizers=()) if depth else self._spec
        if depth > 1:
            spec = replace(spec, splitters=(ByteLevel(),) if spec.is_byte_level else ())
        try:
            tokenizer = outcome(Tokenizer.quietly, spec, self._backend)
        except UnsupportedError:
            return None
        return None if isinstance(tokenizer, Raised) else (reference_for(spec), tokenizer)
