"""`tokkit.diff`: how two tokenizers differ, and why."""

import os
from collections.abc import Iterable, Iterator

from tokkit.conformance.causes.describing import in_report_order
from tokkit.conformance.diff_pair import Pair
from tokkit.conformance.diff_run import DiffRun
from tokkit.conformance.harness.sides import Origin, version_of
from tokkit.conformance.harness.spec_changes import Fact, compare_specs
from tokkit.conformance.reports.report import Cause, Report, Result, Where, result_of
from tokkit.support import arguments
from tokkit.support.progress import Listener, listening
from tokkit.tokenizer import Tokenizer

_CHECK_OF_STAGE = {"decoder": "decoding", "offsets": "offsets"}


def diff(
    a: Tokenizer | str | os.PathLike[str] | object,
    b: Tokenizer | str | os.PathLike[str] | object,
    *,
    texts: Iterable[str] | None = None,
    seed: int = 0,
    progress: bool | Listener = False,
) -> Report:
    """Compare two vocabularies, then what each tokenizer makes of fixtures, probes and `texts`.

    Each runs on its own backend, and another library's object runs itself. A known difference of
    a backend is named, and still counts.
    """
    if texts is not None:
        arguments.require_texts(texts)
    sides = {"A": Origin.of(a, runs_itself=True), "B": Origin.of(b, runs_itself=True)}
    first, second = sides.values()
    with listening(progress) as listener:
        run = DiffRun(Pair(first.tokenizer, second.tokenizer), listener)
        run.probe(seed)
        if texts is not None:
            run.run_corpus(texts, seed)
        causes = run.causes(sides, lambda stage: _where(_CHECK_OF_STAGE.get(stage, "ids")))
    facts = compare_specs(first.tokenizer.spec, second.tokenizer.spec)
    return Report(
        kind="diff",
        title=f"tokkit diff {first.name} {second.name}",
        results=tuple(_results(run, facts, causes)),
        differences=in_report_order(causes),
        vocabulary=tuple(facts),
        versions={name: f"{s.name} on {version_of(s.tokenizer)}" for name, s in sides.items()},
        notes=(*run.notes, *run.pair.notes),
        untraced=run.grouper.untraced,
        strict=True,
    )


def _where(check: str) -> Where:
    return Where(check=check, subject="A and B", scope="pair")


def _results(run: DiffRun, facts: list[Fact], causes: list[Cause]) -> Iterator[Result]:
    is_same = not any(fact.decisive for fact in facts)
    yield Result(status="pass" if is_same else "fail", **_where("vocabulary"))
    counts = {"ids": run.texts, "decoding": run.texts, "offsets": run.thorough}
    for check, texts in counts.items():
        if check == "offsets" and run.pair.lacks_offsets:
            yield Result(status="unsupported", note=run.pair.lacks_offsets, **_where(check))
        else:
            yield result_of([c for c in causes if c.check == check], texts, _where(check))
