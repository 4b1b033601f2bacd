"""The conformance suite as pytest cases, for the authors of plugins."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

from tokkit.conformance.checking import all_checks, check, chosen, unchecked
from tokkit.conformance.reports.report import Report
from tokkit.conformance.reports.terminal import describe
from tokkit.tokenizer import Tokenizer

Maker = Callable[[], Tokenizer]


@dataclass(frozen=True)
class Case:
    """One check of one tokenizer on one subject. Calling it passes, fails or skips the test."""

    report: Callable[[], Report]
    check: str | None = None
    """None stands for the run as a whole: all else passed, and something was compared."""
    subject: str = ""
    scope: str = ""

    def __call__(self) -> None:
        import pytest

        report = self.report()
        if self.check is None:
            if not report.ok:
                pytest.fail(str(report), pytrace=False)
            return
        where = self.check, self.subject, self.scope
        results = [r for r in report.results if (r.check, r.subject, r.scope) == where]
        causes = [c for c in report.differences if (c.check, c.subject, c.scope) == where]
        if failures := [cause for cause in causes if cause in report.failures]:
            lines = [line for at, c in enumerate(failures, 1) for line in describe(c, at)]
            pytest.fail("\n".join(line.plain for line in lines), pytrace=False)
        if not results or results[0].status == "unsupported":
            pytest.skip(results[0].note if results else "The reference defines this result.")
        if causes:
            pytest.xfail(f"known: {results[0].note}")


def cases(
    tokenizers: Mapping[str, Tokenizer | Maker],
    backends: Iterable[str] | None,
    formats: Iterable[str] | None,
    *,
    texts: Iterable[str] | None = None,
    strict: bool = False,
) -> dict[str, Case]:
    """Each case by its test id. A tokenizer is made and checked when its first case runs."""
    subjects = {
        "backend": chosen("backend", backends),
        "format": chosen("format", formats),
        "spec": ["spec"],
    }
    named = None if backends is None else [*subjects["backend"], "reference"]
    kept = texts if texts is None or isinstance(texts, str) else list(texts)
    run = partial(check, texts=kept, backends=named, formats=subjects["format"], strict=strict)
    found = {}
    for name, given in tokenizers.items():
        whole = Case(cache(partial(_checked, run, given)))
        for item in all_checks():
            for subject in subjects[item.scope]:
                case = replace(whole, check=item.name, subject=subject, scope=item.scope)
                found[f"{name}-{subject}-{item.name}"] = case
        found[f"{name}-report"] = whole
    return found


def _checked(run: Callable[[Tokenizer], Report], given: Tokenizer | Maker) -> Report:
    # A subject need not take every tokenizer. `require_checked` sees that it takes one.
    return replace(run(given() if callable(given) else given), unchecked=())


def require_checked(
    found: Iterable[Case], backends: Iterable[str], formats: Iterable[str], advice: str
) -> None:
    """Fail the test if one of these backends or formats took none of the cases' tokenizers."""
    import pytest

    reports = [case.report() for case in found if case.check is None]
    if missed := unchecked(reports, backends, formats):
        pytest.fail(f"No tokenizer was taken by {' or '.join(missed)}. {advice}", pytrace=False)


def parametrize_with_checks(
    tokenizers: Mapping[str, Tokenizer | Maker],
    *,
    backends: Iterable[str] | None = None,
    formats: Iterable[str] | None = None,
    texts: Iterable[str] | None = None,
    strict: bool = False,
) -> Any:
    """A pytest mark that gives a test each conformance case as its argument `case`, to call.

    `tokenizers` maps a name to a tokenizer, or to a function that makes it when first needed.
    """
    import pytest

    backends = None if backends is None else chosen("backend", backends)
    formats = None if formats is None else chosen("format", formats)
    found = cases(tokenizers, backends, formats, texts=texts, strict=strict)
    tests: dict[str, Callable[[], None]] = {**found}
    if backends or formats:
        advice = "Add a tokenizer that it can hold."
        tests["all-named-were-checked"] = partial(
            require_checked, found.values(), backends or (), formats or (), advice
        )
    return pytest.mark.parametrize("case", tests.values(), ids=list(tests))
