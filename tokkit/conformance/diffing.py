"""`tokkit.diff`: how two tokenizers differ, and why."""

import os
from collections.abc import Iterable, Iterator, Sequence

from tokkit.conformance.causes.describing import describe, in_report_order
from tokkit.conformance.causes.grouping import Grouper
from tokkit.conformance.diff_pair import Comparison
from tokkit.conformance.harness.sides import Source, version_of
from tokkit.conformance.harness.spec_changes import Fact, compare_specs, template_form
from tokkit.conformance.probes import families
from tokkit.conformance.probes.corpus import Sampler, batches
from tokkit.conformance.reports.report import Answer, Cause, Report, Result, Status
from tokkit.errors import InputError
from tokkit.spec import Spec
from tokkit.support import arguments
from tokkit.support.progress import Listener, Progress, listening
from tokkit.tokenizer import Tokenizer

_TRACED_PROBES = 600
_TRACED_CORPUS = 20_000
_SUBJECT = {"subject": "A and B", "scope": "pair"}
_CHECK_OF_STAGE = {"decoder": "decoding", "offsets": "offsets"}


def diff(
    a: Tokenizer | str | os.PathLike[str],
    b: Tokenizer | str | os.PathLike[str],
    *,
    texts: Iterable[str] | None = None,
    seed: int = 0,
    progress: bool | Listener = False,
) -> Report:
    """Compare two vocabularies, then what each tokenizer makes of fixtures, probes and `texts`.

    Each runs on its own backend. A known difference of a backend is named, and still counts.
    """
    if texts is not None:
        arguments.require_texts(texts)
    first, second = Source.of(a), Source.of(b)
    with listening(progress) as listener:
        comparison = Comparison(first.tokenizer, second.tokenizer)
        run = _Run(comparison, listener)
        run.probes(seed)
        if texts is not None:
            run.corpus(texts, seed)
        groups = run.grouper.finish()
    for group in groups:
        if group.verdict.cause == comparison.shift_cause:
            group.count += comparison.shifted

    sides = {"A": first.tokenizer, "B": second.tokenizer}
    opening = "\n".join(
        s.opening(name, s.tokenizer.backend) for name, s in zip("ab", (first, second), strict=True)
    )
    causes = [
        describe(
            g, sides, opening, check=_CHECK_OF_STAGE.get(g.verdict.stage or "", "ids"), **_SUBJECT
        )
        for g in groups
    ]
    specs = first.tokenizer.spec, second.tokenizer.spec
    causes += _pair_template(*specs)
    facts = compare_specs(*specs)
    return Report(
        kind="diff",
        title=f"tokkit diff {first.name} {second.name}",
        results=tuple(run.results(facts, causes)),
        differences=in_report_order(causes),
        vocabulary=tuple(facts),
        versions={
            name: f"{source.name} on {version_of(source.tokenizer)}"
            for name, source in {"A": first, "B": second}.items()
        },
        notes=tuple(run.notes),
        untraced=run.grouper.untraced,
        strict=True,
    )


class _Run:
    def __init__(self, comparison: Comparison, listener: Listener) -> None:
        self._comparison = comparison
        self._listener = listener
        self._texts = self._thorough = 0
        self.notes: list[str] = []
        self.grouper = Grouper(
            lambda text: comparison.findings([text], thorough=True),
            comparison.locate,
            comparison.excuse,
        )

    def _feed(self, texts: Sequence[str], *, thorough: bool) -> None:
        self._texts += len(texts)
        self._thorough += len(texts) * thorough
        for finding in self._comparison.findings(texts, thorough=thorough):
            self.grouper.add(finding)

    def probes(self, seed: int) -> None:
        sides = self._comparison.a, self._comparison.b
        examples = [item.example for side in sides for item in side.differences]
        found = families([side.spec for side in sides], seed, extra=examples)
        total = sum(len(family.texts) for family in found)
        for family in found:
            self.grouper.budget = _TRACED_PROBES
            self._feed(family.texts[: family.thorough], thorough=True)
            for batch in batches(family.texts[family.thorough :]):
                self._feed(batch, thorough=False)
                self._listener(Progress("Probes", self._texts, total))
        self._note("Fixtures and probes", total, self._thorough)

    def corpus(self, texts: Iterable[str], seed: int) -> None:
        sampler = Sampler(seed)
        self.grouper.budget = _TRACED_CORPUS
        for batch in sampler.read(texts):
            self._feed(batch.thorough + batch.made, thorough=True)
            self._feed(batch.rest, thorough=False)
            self._listener(Progress("Texts", sampler.texts))
        if not sampler.texts:
            raise InputError("There is no text to compare. Give some, or leave the texts out.")
        self._note("Your texts", sampler.texts, sampler.picked)

    def _note(self, what: str, total: int, thorough: int) -> None:
        self.notes.append(
            f"{what}: ids and decoded text were compared on all {total:,}; "
            f"offsets and the template on {thorough:,}."
        )

    def results(self, facts: list[Fact], causes: list[Cause]) -> Iterator[Result]:
        is_same = not any(fact.decisive for fact in facts)
        yield Result("vocabulary", status="pass" if is_same else "fail", **_SUBJECT)  # type: ignore[arg-type]
        for check in "ids", "decoding", "offsets":
            found = [cause for cause in causes if cause.check == check]
            status: Status = (
                "pass" if not found else "known" if all(c.known for c in found) else "fail"
            )
            note = ", ".join(dict.fromkeys(cause.name for cause in found if cause.name))
            texts = self._thorough if check == "offsets" else self._texts
            if check == "offsets" and self._comparison.lacks_offsets:
                status, texts, note = "unsupported", 0, self._comparison.lacks_offsets
            yield Result(check, status=status, texts=texts, note=note, **_SUBJECT)


def _pair_template(a: Spec, b: Spec) -> list[Cause]:
    """A difference that only a pair of texts would show, where both have tokens around a pair."""
    old, new = template_form(a, "pair"), template_form(b, "pair")
    has_tokens = any(part.ids for spec in (a, b) for part in spec.template.pair)
    if old == new or not has_tokens or template_form(a, "single") != template_form(b, "single"):
        return []
    cause = Cause(
        stage="template",
        cause="The template for a pair of texts differs.",
        minimal="",
        count=1,
        check="ids",
        answers=(Answer("A", text=old), Answer("B", text=new)),
        **_SUBJECT,  # type: ignore[arg-type]
    )
    return [cause]
