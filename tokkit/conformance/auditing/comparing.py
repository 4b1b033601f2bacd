"""Holds every copy to the first, and puts the report together."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace

from tokkit.conformance.auditing.advice import advise
from tokkit.conformance.auditing.copies import Copy, Holdings, open_copies
from tokkit.conformance.causes.describing import in_report_order
from tokkit.conformance.diff_pair import Pair
from tokkit.conformance.diff_run import DiffRun
from tokkit.conformance.harness.live import live_in
from tokkit.conformance.harness.outcomes import TEMPLATE, Keywords
from tokkit.conformance.harness.sides import version_of
from tokkit.conformance.harness.spec_changes import compare_specs, usual_shift
from tokkit.conformance.probes.feeding import TextRun
from tokkit.conformance.reports.report import Cause, Report, Result, Where, result_of
from tokkit.errors import ConfigError, UnsupportedError
from tokkit.support import arguments
from tokkit.support.progress import Listener, listening


def audit(
    source: str | os.PathLike[str],
    *,
    texts: Iterable[str] | None = None,
    seed: int = 0,
    progress: bool | Listener = False,
) -> Report:
    """Compare the ids of every copy of the tokenizer in a folder, a file or `hf://org/name`.

    Only a disagreement in ids fails. What else harms a model is in the report's `advice`.
    """
    if not isinstance(source, str | os.PathLike):
        raise ConfigError(
            f"audit takes a folder, a file or hf://org/name, not {type(source).__name__}. "
            "For tokenizers that are already open, use tokkit.diff."
        )
    if texts is not None:
        arguments.require_texts(texts)
    found = open_copies(source)
    with listening(progress) as listener:
        runs = [_Comparison(c.judge or found.copies[0], c, listener) for c in found.copies[1:]]
        for run in runs:
            run.probe(seed)
        together = _Together(runs, listener)
        if texts is not None and runs:
            together.run_corpus(texts, seed)
        causes = [run.finish() for run in runs]
    return _report(found, runs, causes, together.notes)


def _where(name: str) -> Where:
    return Where(check="ids", subject=name, scope="copy")


class _Copies(Pair):
    """Two copies, compared by their ids, on what both are meant to hold."""

    def __init__(self, a: Copy, b: Copy) -> None:
        super().__init__(a.origin.tokenizer, b.origin.tokenizer, ids_only=True)
        self._is_bare = a.is_bare or b.is_bare
        # A file's format may have no place for the template of a pair.
        self.has_pairs = not (self._is_bare or b.judge) and bool(live_in(b.origin.tokenizer))
        old, new = ({token.content for token in copy.spec.added_tokens} for copy in (a, b))
        self._one_sided = old ^ new
        if self._is_bare:
            self.notes.append(
                f"{(b if b.is_bare else a).name} holds no added tokens or template, and no "
                "settings supply them, so those were not compared."
            )
        if (a.may_shift or b.may_shift) and (shift := usual_shift(a.spec, b.spec)):
            self.by_piece = True
            self.notes.append(
                f"The ids of {b.name} are those of {a.name} {shift:+}, as a class may move them, "
                "so only their pieces were compared."
            )

    def comparable(self, texts: Sequence[str], settings: Keywords) -> Sequence[str]:
        texts = super().comparable(texts, settings)
        if not self._is_bare:
            return texts
        if settings is TEMPLATE:
            return []
        return [text for text in texts if not any(map(text.__contains__, self._one_sided))]


class _Comparison(DiffRun):
    traced_probes = 200

    def __init__(self, a: Copy, b: Copy, listener: Listener) -> None:
        super().__init__(_Copies(a, b), listener)
        self.a, self.b = a, b
        self.refusal = ""
        """Why a side gave up part of the way."""
        is_live = live_in(a.origin.tokenizer) or live_in(b.origin.tokenizer)
        self.is_same = not is_live and a.spec.fingerprint == b.spec.fingerprint

    def probe(self, seed: int) -> None:
        if not self.is_same:
            super().probe(seed)

    def feed(self, texts: list[str], *, thorough: bool) -> None:
        if not (self.is_same or self.refusal):
            try:
                super().feed(texts, thorough=thorough)
            except UnsupportedError as error:
                self.refusal = str(error)

    def finish(self) -> list[Cause]:
        sides = {f"A: {self.a.name}": self.a.origin, f"B: {self.b.name}": self.b.origin}
        try:
            return list(in_report_order(self.causes(sides, lambda stage: _where(self.b.name))))
        except UnsupportedError as error:
            self.refusal = str(error)
            return []

    def result(self, causes: list[Cause]) -> Result:
        if self.refusal and not causes:
            return Result(status="unsupported", note=self.refusal, **_where(self.b.name))
        return result_of(causes, self.texts, _where(self.b.name))

    @property
    def summary(self) -> str:
        if self.refusal:
            return f"The comparison of {self.b.name} stopped early: {self.refusal}"
        if self.is_same:
            return f"{self.b.name} holds the very same tokenizer as {self.a.name}."
        return f"{self.b.name} was compared with {self.a.name} on {self.texts:,} texts."


class _Together(TextRun):
    """Reads the user's texts once, for all the comparisons."""

    traced_corpus = DiffRun.traced_corpus

    def __init__(self, runs: Sequence[_Comparison], listener: Listener) -> None:
        super().__init__(listener)
        self._runs = runs

    def allow(self, budget: int) -> None:
        for run in self._runs:
            run.allow(budget)

    def feed(self, texts: list[str], *, thorough: bool) -> None:
        for run in self._runs:
            run.feed(texts, thorough=thorough)

    def coverage(self, total: int, thorough: int) -> str:
        return f"ids were compared on all {total:,}, and with the template on {thorough:,}."


def _counts(run: _Comparison, found: Holdings) -> bool:
    """A file that agrees with itself says nothing of another copy that would not open."""
    return not run.refusal and not (found.broken and run.a.file == run.b.file)


def _report(
    found: Holdings, runs: list[_Comparison], causes: list[list[Cause]], notes: list[str]
) -> Report:
    results = [run.result(own) for run, own in zip(runs, causes, strict=True)]
    for name, reason in (found.broken | found.unavailable).items():
        results.append(Result(status="unsupported", note=reason, **_where(name)))
    facts = [
        replace(fact, summary=f"{run.a.name} (A), {run.b.name} (B). {fact.summary}", decisive=False)
        for run in runs
        for fact in compare_specs(run.a.spec, run.b.spec)
        if fact.decisive and not (run.a.is_bare or run.b.is_bare)
    ]
    held = [copy for copy in found.copies if copy.judge is None]
    return Report(
        kind="audit",
        title=f"tokkit audit {found.source}",
        results=tuple(results),
        differences=tuple(cause for own in causes for cause in own),
        vocabulary=tuple(facts),
        advice=tuple(advise(held, found.folder)),
        versions={copy.name: version_of(copy.origin.tokenizer) for copy in held},
        notes=(
            *dict.fromkeys(note for run in runs for note in (run.summary, *run.pair.notes)),
            *notes,
            *found.notes,
        ),
        untraced=sum(run.grouper.untraced for run in runs),
        compared=any(_counts(run, found) for run in runs),
        strict=True,
    )
