"""`tokkit.diff`: how two tokenizers differ, and why."""

import os
from collections.abc import Iterable, Iterator

from tokkit.conformance.causes.describing import describe, in_report_order
from tokkit.conformance.causes.grouping import Grouper
from tokkit.conformance.diff_pair import Pair
from tokkit.conformance.harness.sides import Origin, version_of
from tokkit.conformance.harness.spec_changes import Fact, compare_specs, template_form
from tokkit.conformance.probes.feeding import TextRun
from tokkit.conformance.reports.report import Answer, Cause, Report, Result, Where, result_of
from tokkit.spec import Spec
from tokkit.support import arguments
from tokkit.support.progress import Listener, listening
from tokkit.tokenizer import Tokenizer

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
    first, second = Origin.of(a), Origin.of(b)
    specs = first.tokenizer.spec, second.tokenizer.spec
    with listening(progress) as listener:
        pair = Pair(first.tokenizer, second.tokenizer)
        run = _Run(pair, listener)
        run.run_probes(specs, [*pair.a.differences, *pair.b.differences], seed)
        if texts is not None:
            run.run_corpus(texts, seed)
        groups = run.grouper.finish()
    for group in groups:
        if group.verdict == pair.shift_verdict:
            group.count += pair.shifted

    sides = {"A": first.tokenizer, "B": second.tokenizer}
    opening = "\n".join(
        s.opening(name, s.tokenizer.backend) for name, s in zip("ab", (first, second), strict=True)
    )
    causes = [
        describe(g, sides, opening, _where(_CHECK_OF_STAGE.get(g.verdict.stage or "", "ids")))
        for g in groups
    ]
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


def _where(check: str) -> Where:
    return Where(check=check, subject="A and B", scope="pair")


class _Run(TextRun):
    traced_probes = 600
    traced_corpus = 20_000

    def __init__(self, pair: Pair, listener: Listener) -> None:
        super().__init__(listener)
        self._pair = pair
        self._texts = self._thorough = 0
        self.grouper = Grouper(
            lambda text: pair.findings([text], thorough=True), pair.locate, pair.excuse
        )

    def allow(self, budget: int) -> None:
        self.grouper.budget = budget

    def feed(self, texts: list[str], *, thorough: bool) -> None:
        self._texts += len(texts)
        self._thorough += len(texts) * thorough
        for finding in self._pair.findings(texts, thorough=thorough):
            self.grouper.add(finding)

    def coverage(self, total: int, thorough: int) -> str:
        return (
            f"ids and decoded text were compared on all {total:,}; "
            f"offsets and the template on {thorough:,}."
        )

    def results(self, facts: list[Fact], causes: list[Cause]) -> Iterator[Result]:
        is_same = not any(fact.decisive for fact in facts)
        yield Result(status="pass" if is_same else "fail", **_where("vocabulary"))
        counts = {"ids": self._texts, "decoding": self._texts, "offsets": self._thorough}
        for check, texts in counts.items():
            if check == "offsets" and self._pair.lacks_offsets:
                yield Result(status="unsupported", note=self._pair.lacks_offsets, **_where(check))
            else:
                yield result_of([c for c in causes if c.check == check], texts, _where(check))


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
        answers=(Answer("A", text=old), Answer("B", text=new)),
        **_where("ids"),
    )
    return [cause]
