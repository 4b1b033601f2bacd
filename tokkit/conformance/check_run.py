"""One check on one subject, fed with texts until its result is asked for."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from tokkit.conformance.causes.ablation import Ablation
from tokkit.conformance.causes.describing import describe
from tokkit.conformance.causes.grouping import Grouper, Verdict
from tokkit.conformance.causes.locating import Trace, locate_between
from tokkit.conformance.harness.outcomes import Raised, encode_all, outcome
from tokkit.conformance.harness.sides import excuse, reference_for
from tokkit.conformance.harness.subjects import Subject
from tokkit.conformance.reports.report import Cause, Result, Where, result_of
from tokkit.contracts.check import Check, CheckRequest, Finding
from tokkit.errors import UnsupportedError
from tokkit.text.display import quoted

_NOTED_EXAMPLES = 4


class CheckRun:
    def __init__(self, check: Check, subject: Subject, request: CheckRequest) -> None:
        self.check = check
        self.subject = subject
        self.texts = 0
        self._request = request = replace(request, cache={})
        self._refusal: str | None = None
        self._has_run = False
        self._advice: dict[str, list[str]] = defaultdict(list)
        backend = subject.name if subject.scope == "backend" else None
        self._ablation = Ablation(request.reference, backend, subject.name)
        self.grouper = Grouper(
            lambda text: self._findings([text]),
            self._locate,
            lambda finding: excuse(subject.differences, request.reference, finding),
        )

    def feed(self, texts: Sequence[str]) -> None:
        if self._refusal is not None or (self._has_run and not (texts and self.check.reads_texts)):
            return
        texts = texts if self.check.reads_texts else ()
        try:
            findings = self._findings(texts)
        except UnsupportedError as error:
            if not self._has_run:
                self._refusal = str(error)
            return
        self._has_run = True
        self.texts += len(texts)
        given = set(texts)
        for finding in findings:
            if finding.advisory:
                self._advice[finding.cause].append(finding.text)
            else:
                self.grouper.add(finding, shrinks=finding.text in given)

    def _findings(self, texts: Sequence[str]) -> list[Finding]:
        findings = outcome(lambda: list(self.check.run(replace(self._request, texts=texts))))
        if isinstance(findings, Raised):
            return [
                Finding(cause=f"The check raises {findings.name}.", stage="model", actual=findings)
            ]
        # Only wrong ids can be placed by tokkit.
        return [f if f.stage or f.aspect == "ids" else replace(f, stage="model") for f in findings]

    def _locate(self, finding: Finding) -> Verdict:
        request, text, settings = self._request, finding.text, finding.settings
        if request.format and encode_all(request.tokenizer, [text], settings) == [finding.actual]:
            # The files hold another spec, whose stages can be followed too.
            if "traced" not in request.cache:
                request.cache["traced"] = request.reference, reference_for(request.tokenizer.spec)
            return locate_between(*(Trace(tok, text, settings) for tok in request.cache["traced"]))
        return self._ablation.locate(finding)

    @property
    def advice(self) -> list[str]:
        notes = []
        for cause, texts in self._advice.items():
            examples = ", ".join(map(quoted, texts[:_NOTED_EXAMPLES]))
            notes.append(
                f"{cause}: {len(texts):,}, such as {examples}." if any(texts) else f"{cause}."
            )
        return notes

    def finish(self) -> tuple[Result, list[Cause]]:
        subject, request = self.subject, self._request
        where = Where(check=self.check.name, subject=subject.name, scope=subject.scope)
        sides = {"expected": request.reference, subject.name: request.reference}
        opening = f'{subject.opening}\nreference = tok.with_backend("reference")'
        if request.format:
            opening += "\ntok = saved"
        causes = [describe(group, sides, opening, where) for group in self.grouper.finish()]
        if not self._has_run:
            return Result(status="unsupported", note=self._refusal or "", **where), causes
        return result_of(causes, self.texts, where), causes
