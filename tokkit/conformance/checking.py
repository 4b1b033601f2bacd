"""`tokkit.check`: one spec, on every backend and in every format, held to one answer."""

import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from tokkit.conformance import golden
from tokkit.conformance.causes.describing import in_report_order
from tokkit.conformance.check_run import CheckRun
from tokkit.conformance.checks.builtin import IN_REPORT_ORDER
from tokkit.conformance.harness.outcomes import Raised, encode_all
from tokkit.conformance.harness.sides import Origin, implementation, reference_for, version_of
from tokkit.conformance.harness.subjects import Subject, in_format, on_backend, too_broad
from tokkit.conformance.probes.feeding import TextRun
from tokkit.conformance.reports.layout import own_first
from tokkit.conformance.reports.report import Answer, Cause, Report, Result, Where
from tokkit.contracts.check import Check, CheckRequest
from tokkit.contracts.registry import registry
from tokkit.errors import ConfigError, unknown_name
from tokkit.support import arguments
from tokkit.support.progress import Listener, Progress, listening
from tokkit.support.temporary import scratch_folder
from tokkit.support.version import __version__
from tokkit.tokenizer import Tokenizer

_JUDGED_AFTER_FAILURE = 2_000_000  # characters that the slow reference reads once a check failed


def check(
    tok: Tokenizer | str | os.PathLike[str] | object,
    *,
    texts: Iterable[str] | None = None,
    backends: Iterable[str] | None = None,
    formats: Iterable[str] | None = None,
    skip: Iterable[str] = (),
    strict: bool = False,
    record: str | os.PathLike[str] | None = None,
    against: str | os.PathLike[str] | None = None,
    seed: int = 0,
    progress: bool | Listener = False,
) -> Report:
    """Run every check on the fixtures, on probes drawn from the spec, and on `texts`.

    `backends` and `formats` default to all that can hold the tokenizer; one that is named must be
    checked, or the report is not `ok`. `skip` names checks to leave out. With `strict`, a known
    difference fails too. `record` writes a golden file, and `against` verifies one.
    """
    source = Origin.of(tok)
    if texts is not None:
        arguments.require_texts(texts)
    skipped = chosen("check", skip)
    checks = [item for item in all_checks() if item.name not in skipped]
    named = None if backends is None else chosen("backend", backends)
    saved_as = chosen("format", formats)
    pinned = None if against is None else golden.read(against)
    recorder = None if record is None else golden.Recorder(source.tokenizer, record)
    with scratch_folder() as folder, listening(progress) as listener:
        suite = Suite(source, checks, named, saved_as, folder, listener)
        probes = suite.run_probes([source.tokenizer.spec], suite.differences, seed)
        if recorder:
            recorder.add(probes)
            texts = None if texts is None else recorder.passing(texts)
        if texts is not None:
            suite.run_corpus(texts, seed)
        if pinned:
            suite.add(*golden.verify(pinned, source))
        report = suite.report(strict)
    if recorder:
        recorder.write()
    missed = unchecked([report], named or (), () if formats is None else saved_as)
    return replace(report, unchecked=missed)


def unchecked(
    reports: Iterable[Report], backends: Iterable[str], formats: Iterable[str]
) -> tuple[str, ...]:
    """Those of the backends and formats on which no check ran, in any of the reports."""
    results = [result for report in reports for result in report.results]
    ran = {(r.scope, r.subject) for r in results if r.status != "unsupported"}
    ran.add(("backend", "reference"))  # it judges the others
    named = [*(("backend", name) for name in backends), *(("format", name) for name in formats)]
    return tuple(f"the {name} {scope}" for scope, name in named if (scope, name) not in ran)


def all_checks() -> list[Check]:
    """The built-in checks in their order, then those of plugins by name."""
    order = {cls.name: at for at, cls in enumerate(IN_REPORT_ORDER)}
    return sorted(registry.items("check"), key=lambda item: order.get(item.name, len(order)))


def chosen(kind: str, names: Iterable[str] | None) -> list[str]:
    """`names`, each once and known to the registry; all of that kind for None."""
    known = [item.name for item in registry.items(kind)]
    if isinstance(names, str) or not isinstance(names, Iterable | None):
        raise ConfigError(f"Expected a list of {kind} names, not {names!r}.")
    given = known if names is None else list(names)
    for name in given:
        if name not in known:
            registry.get(kind, name)
            raise ConfigError(unknown_name(kind, name, known))
    return list(dict.fromkeys(given))


class Suite(TextRun):
    """The runs of every check on every subject."""

    traced_probes = 1_500
    traced_corpus = 10_000

    def __init__(
        self,
        source: Origin,
        checks: Sequence[Check],
        backends: Collection[str] | None,
        formats: Collection[str],
        folder: Path,
        listener: Listener,
    ) -> None:
        super().__init__(listener)
        self._source = source
        self._results: list[Result] = []
        self._causes: list[Cause] = []
        self._untraced = 0
        self._left_to_judge = _JUDGED_AFTER_FAILURE
        self._reference = reference = reference_for(source.tokenizer.spec)
        names = own_first(chosen("backend", backends))
        self._subjects = [on_backend(source, reference, name) for name in names]
        self._running = {s.name: s.request.tokenizer for s in self._subjects if s.request}
        if any(item.scope == "format" for item in checks):
            self._subjects += [in_format(source, reference, name, folder) for name in formats]
        native = self._running.get("native") or Tokenizer.quietly(reference.spec, "native")
        whole = CheckRequest(tokenizer=native, reference=reference)
        self._subjects.append(Subject("spec", "spec", source.opening("tok", "native"), whole))

        self._runs: list[CheckRun] = []
        self._checks = checks
        for subject in self._subjects:
            self._admit(subject)
        self.differences = [item for subject in self._subjects for item in subject.differences]
        self._ids = {r.subject.name: r for r in self._runs if r.check.name == "ids"}
        # The reference is too slow for a corpus, unless it is asked for or nothing else is there.
        self._bulk = {n: t for n, t in self._running.items() if implementation(t) != "reference"}
        is_asked_for = "reference" in (backends or ())
        if is_asked_for or len(set(map(implementation, self._bulk.values()))) < 2:
            self._bulk["reference"] = Tokenizer.quietly(reference.spec, "reference")

    def _admit(self, subject: Subject) -> None:
        checks = [item for item in self._checks if item.scope == subject.scope]
        if subject.request is None:
            if subject.error and checks:
                cause = f"The {subject.scope} raises {subject.error.name} for this tokenizer."
                self._fail(subject, checks.pop(0).name, cause, subject.error)
            note = subject.refusal or "It raised an error."
            self._results += [
                Result(item.name, subject.name, subject.scope, "unsupported", note=note)
                for item in checks
            ]
        else:
            for difference in too_broad(subject.differences, self._reference):
                subject.differences.remove(difference)
                cause = f"The known difference {difference.name} would excuse any answer."
                self._fail(subject, "known_differences", cause)
            is_judge = subject.request.tokenizer is self._reference
            wanted = [item for item in checks if not (item.compares and is_judge)]
            self._runs += [CheckRun(item, subject, subject.request) for item in wanted]

    def _fail(self, subject: Subject, check: str, cause: str, error: Raised | None = None) -> None:
        where = Where(check=check, subject=subject.name, scope=subject.scope)
        failure = Cause(
            stage="model",
            cause=cause,
            minimal="",
            count=1,
            is_minimal=False,
            answers=(Answer(subject.name, error=repr(error)),) if error else (),
            snippet=f"import tokkit\n{subject.opening}" if error else "",
            **where,
        )
        self.add(Result(status="fail", **where), [failure])

    def add(self, result: Result, causes: list[Cause], notes: Iterable[str] = ()) -> None:
        self._results.append(result)
        self._causes += causes
        self.notes += notes

    def coverage(self, total: int, thorough: int) -> str:
        if thorough == total:
            return f"every check ran on all {total:,}."
        rest = f"the ids of {', '.join(self._bulk)} were compared" if self._ids else "none ran"
        return f"every check ran on {thorough:,}; on the other {total - thorough:,}, {rest}."

    def allow(self, budget: int) -> None:
        for run in self._runs:
            run.grouper.budget = budget

    def feed(self, texts: list[str], *, thorough: bool) -> None:
        if thorough:
            for run in self._runs:
                run.feed(texts)
        else:
            self._compare_ids(texts)

    def _compare_ids(self, texts: list[str]) -> None:
        """Compare backends with each other, and let the reference judge where they disagree."""
        runs = [self._ids[name] for name in self._bulk if name in self._ids]
        if not runs:
            return
        disputed: set[int] = set()
        answers = (encode_all(tokenizer, texts) for tokenizer in self._bulk.values())
        first = next(answers)
        for rows in answers:
            if rows != first:
                disputed.update(at for at, row in enumerate(rows) if row != first[at])
        judged = []
        for at in sorted(disputed):
            if any(run.grouper.has_failed for run in runs):
                self._left_to_judge -= len(texts[at])
            if self._left_to_judge < 0:
                self._untraced += 1
            else:
                judged.append(texts[at])
        for run in runs:
            run.feed(judged)
            run.texts += len(texts) - len(judged)

    def report(self, strict: bool) -> Report:
        for at, run in enumerate(self._runs):
            self.listener(Progress("Shrinking", at, len(self._runs)))
            self.add(*run.finish(), run.advice)
        order = {item.name: at for at, item in enumerate(self._checks)}
        places = {(s.scope, s.name): at for at, s in enumerate(self._subjects)}
        self._results.sort(
            key=lambda r: (order.get(r.check, len(order)), places.get((r.scope, r.subject), 0))
        )
        compared = {r.subject for r in self._results if r.check == "ids" and r.texts}
        ran = [tok for name, tok in self._running.items() if name in {*compared, "reference"}]
        return Report(
            kind="check",
            title=f"tokkit check {self._source.name}",
            results=tuple(self._results),
            differences=in_report_order(self._causes),
            versions={"tokkit": __version__}
            | {name: version_of(tok) for name, tok in self._running.items()},
            notes=tuple(self.notes),
            unseen=tuple(dict.fromkeys(self._unseen())),
            untraced=self._untraced + sum(run.grouper.untraced for run in self._runs),
            compared=len(set(map(implementation, ran))) > 1,
            strict=strict,
        )

    def _unseen(self) -> list[str]:
        """The declared differences that some check was in a position to see, and did not."""
        seen = {(cause.scope, cause.subject, cause.name) for cause in self._causes}
        ran = {(r.scope, r.subject, r.check) for r in self._results if r.status != "unsupported"}
        seeing = {"ids": ("ids", "owner"), "offsets": ("offsets",), "decoded": ("decoding",)}
        return [
            f"{item.name} ({subject.name} {subject.scope})"
            for subject in self._subjects
            for item in subject.differences
            if (subject.scope, subject.name, item.name) not in seen
            and any((subject.scope, subject.name, check) in ran for check in seeing[item.aspect])
        ]
