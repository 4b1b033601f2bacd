"""What the terminal and the page lay out alike: the matrix, aligned tokens and remarks."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import accumulate, pairwise

from tokkit.conformance.reports.report import Answer, Cause, Report, Result, plural

Cell = tuple[str, str]
"""A piece as it is printed, and its id or span."""


@dataclass(frozen=True)
class Matrix:
    """The results of one scope. A cell is None where the check is not put to the subject."""

    scope: str
    subjects: list[str]
    rows: dict[str, list[Result | None]]

    @property
    def is_turned(self) -> bool:
        """Whether checks make the columns, which suits all but the many checks of backends."""
        return self.scope != "backend"


@dataclass(frozen=True)
class Column:
    """A stretch of tokens on each side, which lines up with the other side's."""

    sides: list[list[Cell]]
    differs: bool


def own_first(subjects: Iterable[str]) -> list[str]:
    return sorted(subjects, key=lambda name: name not in ("native", "reference"))


def matrices(report: Report) -> list[Matrix]:
    scopes: dict[str, dict[tuple[str, str], Result]] = defaultdict(dict)
    for result in report.results:
        scopes[result.scope][result.check, result.subject] = result
    found = []
    for scope, results in scopes.items():
        subjects = own_first(dict.fromkeys(subject for _, subject in results))
        rows = {check: [results.get((check, name)) for name in subjects] for check, _ in results}
        found.append(Matrix(scope, subjects, rows))
    return found


def _cells(answer: Answer) -> list[Cell]:
    labels = [f"{start}:{end}" for start, end in answer.offsets or ()] or map(str, answer.ids or ())
    return list(zip(answer.readable or answer.pieces or (), labels, strict=True))


def columns(cause: Cause) -> list[Column]:
    """The answers that are tokens, cut where they start and stop agreeing."""
    answers = [answer for answer in cause.answers if answer.pieces is not None]
    sides = list(map(_cells, answers))
    if len(sides) < 2:
        return [Column([[cell]], False) for side in sides for cell in side]
    left, right = sides
    old, new = (answer.pieces or () for answer in answers)
    if "".join(old) == "".join(new) and all(old + new):
        edges = [
            {end: at for at, end in enumerate(accumulate(map(len, s), initial=0))}
            for s in (old, new)
        ]
        cuts = [(at, edges[1][end]) for end, at in edges[0].items() if end in edges[1]]
    else:
        blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
        cuts = sorted({(0, 0), *((i + n, k + n) for i, k, size in blocks for n in range(size + 1))})
    return [
        Column(
            [left[i:j], right[k:m]], old[i:j] != new[k:m] or (old == new and left[i] != right[i])
        )
        for (i, k), (j, m) in pairwise(cuts)
    ]


def versions(report: Report) -> list[str]:
    """What ran: each library of a check once, or each side or copy."""
    if report.kind != "check":
        return [f"{name}: {version}" for name, version in report.versions.items()]
    named = (
        f"{n} {version}" if n == "tokkit" else version for n, version in report.versions.items()
    )
    return list(dict.fromkeys(named))


def shown_causes(report: Report) -> list[Cause]:
    """The causes. One that several copies show alike stands once, under all their names."""
    if report.kind != "audit":
        return list(report.differences)
    alike: dict[object, list[Cause]] = defaultdict(list)
    for cause in report.differences:
        answers = tuple(replace(answer, side="") for answer in cause.answers)
        alike[cause.cause, cause.minimal, answers].append(cause)
    return [
        replace(causes[-1], subject=" and ".join(cause.subject for cause in causes))
        for causes in alike.values()
    ]


def heading(cause: Cause) -> str:
    """Where the cause was met, and how often."""
    where = "" if cause.scope == "pair" else f"{cause.check}, "
    if cause.scope == "copy":
        where = f"{cause.subject}, "
    if cause.scope in ("backend", "format"):
        where = f"{cause.check} on the {cause.subject} {cause.scope}, "
    return where + plural(cause.count, "text")


def refusals(report: Report) -> list[str]:
    """Each reason why something was unsupported, once."""
    reasons: dict[str, dict[str, None]] = defaultdict(dict)
    for result in report.results:
        if result.status == "unsupported":
            reasons[result.note][result.subject] = None
    return [f"{', '.join(subjects)}: {reason}" for reason, subjects in reasons.items()]


def remarks(report: Report) -> list[str]:
    found = list(report.notes)
    if report.untraced:
        found.append(
            f"{plural(report.untraced, 'more text')} differed, and were not traced to a cause."
        )
    if report.unseen:
        found.append(f"Declared as known, but no text showed: {', '.join(report.unseen)}.")
    return found
