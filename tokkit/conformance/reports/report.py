"""What a check, a diff or an audit found."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, TypedDict

from tokkit.conformance.harness.spec_changes import Fact
from tokkit.contracts.check import StageName
from tokkit.text.display import code_points, render_page

Status = Literal["pass", "fail", "unsupported", "known"]

JSON_VERSION = 1


class Where(TypedDict):
    """The fields that tie a cause to its result."""

    check: str
    subject: str
    scope: str


@dataclass(frozen=True)
class Result:
    """One check on one subject: a backend, a format, or the spec itself."""

    check: str
    """The check's name."""
    subject: str
    """The name of what it ran on."""
    scope: str
    """The kind of subject, such as `backend` or `format`."""
    status: Status
    """How it ended."""
    texts: int = 0
    """How many texts it read."""
    note: str = ""
    """Why it is unsupported, or the names of the known differences."""


@dataclass(frozen=True)
class Answer:
    """What one side made of a minimal input: tokens, a decoded text, or an error."""

    side: str
    """Who answered."""
    ids: tuple[int, ...] | None = None
    """The ids, if it gave tokens."""
    pieces: tuple[str, ...] | None = None
    """The piece of each id."""
    offsets: tuple[tuple[int, int], ...] | None = None
    """The span of each token, where spans are compared."""
    text: str | None = None
    """The decoded text, where that is compared."""
    error: str | None = None
    """What it raised, if it gave no answer."""
    readable: tuple[str, ...] = ()
    """The pieces as they are printed. JSON leaves this out."""


@dataclass(frozen=True, kw_only=True)
class Cause:
    """All the failing texts that have one cause."""

    stage: StageName
    """The first stage that differs."""
    cause: str
    """What is wrong, in a sentence."""
    minimal: str
    """The shortest input that was found to show it."""
    count: int
    """How many texts show it."""
    known: bool = False
    """Whether a known difference explains it."""
    name: str | None = None
    """The name of the known difference."""
    check: str
    """The check that found it."""
    subject: str
    """The name of what that ran on."""
    scope: str
    """The kind of subject, such as `backend` or `format`."""
    is_minimal: bool = True
    """False if the text could not be shrunk, or not all the way."""
    examples: tuple[str, ...] = ()
    """Other minimal inputs."""
    settings: dict[str, Any] = field(default_factory=dict)
    """The keywords that `encode` and `decode` were given."""
    decoded_ids: tuple[int, ...] | None = None
    """For a check of decoding, what was decoded: the ids of `minimal`, maybe cut short."""
    answers: tuple[Answer, ...] = ()
    """What each side made of `minimal`."""
    snippet: str = ""
    """Python that reproduces it."""


@dataclass(frozen=True)
class Advice:
    """Something that harms a model, and fails no audit."""

    name: str
    """Its kind, such as `pad-is-eos`."""
    message: str
    """What is wrong, and what to do."""
    copies: tuple[str, ...]
    """The names of the copies that it is about."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Report:
    """The outcome of `check`, `diff` or `audit`. It is true if `ok`, and prints as a table."""

    kind: Literal["check", "diff", "audit"]
    """The function that made it."""
    title: str
    """What was examined."""
    results: tuple[Result, ...] = ()
    """The status of each check on each subject."""
    differences: tuple[Cause, ...] = ()
    """Each cause that was found, with a minimal input."""
    vocabulary: tuple[Fact, ...] = ()
    """For a diff, how the two specs differ as data."""
    advice: tuple[Advice, ...] = ()
    """For an audit, what harms a model without failing the audit."""
    versions: dict[str, str] = field(default_factory=dict)
    """What ran each backend or side."""
    notes: tuple[str, ...] = ()
    """What was compared on what, and whatever else deserves a look without being a failure."""
    unseen: tuple[str, ...] = ()
    """Known differences that were declared and that no text showed."""
    untraced: int = 0
    """Differing texts beyond the budget for finding causes."""
    compared: bool = True
    """Whether two distinct implementations were compared."""
    strict: bool = False
    """Whether known differences count as failures."""
    unchecked: tuple[str, ...] = ()
    """The backends and formats that were asked for by name, and on which no check ran."""

    @property
    def failures(self) -> tuple[Cause, ...]:
        """The differences that count against `ok`."""
        return tuple(item for item in self.differences if self.strict or not item.known)

    @property
    def has_failed(self) -> bool:
        """Whether there is a failure, or a decisive difference between the vocabularies."""
        return bool(self.failures) or any(fact.decisive for fact in self.vocabulary)

    @property
    def ok(self) -> bool:
        """Whether two implementations were compared, all that was named ran, and nothing failed."""
        return self.compared and not self.unchecked and not self.has_failed

    @property
    def verdict(self) -> str:
        """The outcome in one sentence."""
        known = sum(item.known for item in self.differences)
        also = f" {plural(known, 'known difference')}." if known else ""
        if self.kind == "diff":
            if self.failures:
                return f"Different: {plural(len(self.failures), 'cause')}.{also}"
            return "Different vocabularies." if self.has_failed else "No text shows a difference."
        if self.kind == "audit":
            return self._audit_verdict(also)
        missed = f" No check ran on {' or '.join(self.unchecked)}." if self.unchecked else ""
        if self.has_failed:
            return f"Failed: {plural(len(self.failures), 'cause')}.{also}{missed}"
        if not self.compared:
            return f"Nothing was compared: that takes two distinct implementations.{missed}"
        if missed:
            return f"Incomplete.{missed}{also}"
        return f"Passed.{also}"

    def _audit_verdict(self, also: str) -> str:
        if left_out := [
            result.subject for result in self.results if result.status == "unsupported"
        ]:
            also += f" Not compared: {', '.join(left_out)}."
        if self.has_failed:
            failed = ", ".join(dict.fromkeys(cause.subject for cause in self.failures))
            return f"Other ids from: {failed}.{also}"
        if not self.compared:
            return f"No two copies were compared.{also}"
        return f"No disagreement in ids.{also}"

    def to_json(self) -> dict[str, Any]:
        """The report as JSON values."""
        exact = asdict(self, dict_factory=lambda items: {k: v for k, v in items if k != "readable"})
        report = {"format": JSON_VERSION, "ok": self.ok, "verdict": self.verdict, **exact}
        for item in report["differences"]:
            item["characters"] = code_points(item["minimal"])
        return json.loads(json.dumps(report, default=list))  # type: ignore[no-any-return]

    def to_html(self) -> str:
        """One page that needs no other file."""
        from tokkit.conformance.reports import layout

        return render_page("tokkit.conformance", "report.html", report=self, layout=layout)

    def to_junit(self) -> str:
        """JUnit XML, with a test case for each check on each subject."""
        from tokkit.conformance.reports.junit import render

        return render(self)

    def to_text(self) -> str:
        """What `print` shows."""
        from tokkit.conformance.reports.terminal import render

        return render(self).plain

    __str__ = to_text

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return f"<Report: {self.verdict} Print it for the details.>"


def result_of(causes: list[Cause], texts: int, where: Where) -> Result:
    """The result of a check that ran, and found these causes."""
    status: Status = "fail" if any(not c.known for c in causes) else "known" if causes else "pass"
    names = ", ".join(dict.fromkeys(cause.name for cause in causes if cause.name))
    return Result(status=status, texts=texts, note=names, **where)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
