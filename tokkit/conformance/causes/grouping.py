"""Turns many failing texts into a few causes, each with a minimal input."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import NamedTuple

from tokkit.conformance.harness.outcomes import Raised, outcome
from tokkit.contracts.check import Finding, StageName
from tokkit.contracts.difference import Difference

_WORD = re.compile(r"\s*\S+|\s+")
_LONGEST_TRACED = 40  # a longer stretch is shrunk first, as it may hold several causes
_EXAMPLES = 4
_SHRINK_WORK = 1_000_000  # characters tried for one text; only a long minimal input hits it


class Verdict(NamedTuple):
    """What failures of one cause have in common."""

    stage: StageName | None
    cause: str
    known: str | None = None


@dataclass
class Group:
    verdict: Verdict
    count: int = 0
    findings: list[Finding] = field(default_factory=list)
    """The first few found; after `Grouper.finish`, these shrunk."""
    is_minimal: bool = True


class Grouper:
    """Collects the findings of one comparison.

    `rerun` gives the findings for one text, `locate` tells why ids differ, and `excuse` finds the
    known difference that explains a finding. Tracing is slow, so it has a `budget` of distinct
    words; failures beyond it are only counted, in `untraced`.
    """

    def __init__(
        self,
        rerun: Callable[[str], Iterable[Finding]],
        locate: Callable[[Finding], Verdict],
        excuse: Callable[[Finding], Difference | None],
    ) -> None:
        self._rerun = rerun
        self._locator = locate
        self._excuse = excuse
        self._groups: dict[Verdict, Group] = {}
        self._judged = lru_cache(1 << 16)(self._judge)
        self._traced = lru_cache(1 << 16)(self._trace)
        self.budget = 0
        self.untraced = 0

    @property
    def has_failed(self) -> bool:
        return any(verdict.known is None for verdict in self._groups)

    def add(self, finding: Finding, *, shrinks: bool = True) -> None:
        verdict = self._verdict(finding)
        if verdict.known or verdict.stage:
            self._count(verdict, finding, shrinks)
        elif self.budget <= 0 and self.has_failed:
            self.untraced += 1
        else:
            found = self._causes_in(finding.text) if shrinks else {}
            for verdict, part in (found or {self._locate(finding): finding}).items():
                self._count(verdict, part, bool(found))

    def _count(self, verdict: Verdict, finding: Finding, shrinks: bool) -> None:
        group = self._groups.setdefault(verdict, Group(verdict, is_minimal=shrinks))
        group.count += 1
        if len(group.findings) < _EXAMPLES and finding not in group.findings:
            group.findings.append(finding)

    def _locate(self, finding: Finding) -> Verdict:
        verdict: Verdict | Raised = outcome(self._locator, finding)
        if isinstance(verdict, Raised):
            return Verdict("model", f"The ids differ, and a stage raises {verdict.name}.")
        return verdict

    def _verdict(self, finding: Finding) -> Verdict:
        known = self._excuse(finding)
        if known is None:
            return Verdict(finding.stage, finding.cause)
        return Verdict(finding.stage, known.cause, known.name)

    def _judge(self, text: str) -> dict[Verdict, Finding]:
        return {self._verdict(f): f for f in self._rerun(text) if f.text == text and not f.advisory}

    def _wrong_ids(self, text: str) -> Finding | None:
        """The finding for `text` that is neither excused nor placed by its check."""
        found = self._judged(text).items()
        return next((f for verdict, f in found if not verdict.stage and not verdict.known), None)

    def _trace(self, text: str) -> tuple[Verdict, Finding] | None:
        if len(text) > _LONGEST_TRACED and self._wrong_ids(text):
            self.budget -= 20
            text, _ = shrink(text, self._wrong_ids)
        finding = self._wrong_ids(text)
        if finding is None:
            return None
        self.budget -= 1
        return self._locate(finding), finding

    def _causes_in(self, text: str) -> dict[Verdict, Finding]:
        """Trace each word that fails alone, then what is left, so that no cause hides another."""
        words = _WORD.findall(text)
        if len(text) <= 4 or len(words) > 10_000:
            words = [text]
        traced = [self._traced(word) for word in words]
        rest = "".join(word for word, found in zip(words, traced, strict=True) if not found)
        if len(words) > 1 and rest:
            traced.append(self._traced(rest))
        return dict(found for found in reversed(traced) if found)

    def finish(self) -> list[Group]:
        """Shrink the examples of each cause."""
        for group in list(self._groups.values()):
            if group.is_minimal:
                self._shrink(group)
        groups = list(self._groups.values())
        for group in groups:
            if group.verdict.stage is None:
                stage = self._locate(group.findings[0]).stage
                group.verdict = group.verdict._replace(stage=stage)
        return groups

    def _showing(self, verdict: Verdict, text: str) -> Finding | None:
        """The finding for `text`, if it has this cause."""
        if verdict in self._judged(text):
            return self._judged(text)[verdict]
        finding = self._wrong_ids(text)
        return finding if finding and self._locate(finding) == verdict else None

    def _shrink(self, group: Group) -> None:
        verdict = group.verdict
        shrunk: dict[str, Finding] = {}
        for finding in group.findings:
            if self._showing(verdict, finding.text) is None:
                continue  # it fails only among other texts
            text, group.is_minimal = shrink(finding.text, partial(self._showing, verdict))
            shrunk[text] = self._showing(verdict, text) or finding
            if not group.is_minimal:
                break
        if not shrunk:
            group.is_minimal = False
            return
        group.findings = list(shrunk.values())
        if group.is_minimal and self._wrong_ids(group.findings[0].text) and not verdict.known:
            # Lead with an input of which no part fails for any reason.
            group.findings.sort(key=lambda f: shrink(f.text, self._wrong_ids)[0] != f.text)


def shrink(text: str, fails: Callable[[str], object]) -> tuple[str, bool]:
    """The shortest failing text found, and whether no single character can be taken from it."""
    work = _SHRINK_WORK + 8 * len(text)
    size = max(len(text) // 2, 1)
    while text:
        before, at = text, 0
        while at < len(text):
            candidate = text[:at] + text[at + size :]
            work -= len(candidate)
            if work < 0:
                return text, False
            if fails(candidate):
                text = candidate
            else:
                at += size
        if size == 1 and text == before:
            break
        size = max(min(size, len(text)) // 2, 1)
    return text, True
