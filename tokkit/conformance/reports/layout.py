"""What the terminal and the page lay out alike: the matrix, aligned tokens and remarks."""

from collections import defaultdict
from dataclasses import dataclass
from difflib import SequenceMatcher

from tokkit.conformance.report import Answer, Cause, Report, Result, plural

Cell = tuple[str, str]
"""A piece, and its id or span."""


@dataclass(frozen=True)
class Matrix:
    """The results of one scope. A cell is None where the check is not put to the subject."""

    scope: str
    subjects: list[str]
    rows: dict[str, list[Result | None]]


@dataclass(frozen=True)
class Column:
    """A stretch of tokens on each side, which lines up with the other side's."""

    sides: list[list[Cell]]
    differs: bool


def matrices(report: Report) -> list[Matrix]:
    scopes: dict[str, dict[tuple[str, str], Result]] = defaultdict(dict)
    for result in report.results:
        scopes[result.scope][result.check, result.subject] = result
    found = []
    for scope, results in scopes.items():
        names = dict.fromkeys(subject for _, subject in results)
        subjects = sorted(names, key=lambda name: name not in ("native", "reference"))
        rows = {check: [results.get((check, name)) for name in subjects] for check, _ in results}
        found.append(Matrix(scope, subjects, rows))
    return found


def _cells(answer: Answer) -> list[Cell]:
    labels = [f"{start}:{end}" for start, end in answer.offsets or ()] or map(str, answer.ids or ())
    return list(zip(answer.pieces or (), labels, strict=True))


def columns(cause: Cause) -> list[Column]:
    """The answers that are tokens, cut where they start and stop agreeing."""
    sides = [_cells(answer) for answer in cause.answers if answer.pieces is not None]
    if len(sides) < 2:
        return [Column([[cell]], False) for side in sides for cell in side]
    left, right = sides
    found = []
    matcher = SequenceMatcher(None, [c[0] for c in left], [c[0] for c in right], autojunk=False)
    same_pieces = matcher.a == matcher.b  # type: ignore[attr-defined]
    for tag, i, j, k, m in matcher.get_opcodes():
        if tag == "equal":
            pairs = zip(left[i:j], right[k:m], strict=True)
            found += [Column([[x], [y]], same_pieces and x != y) for x, y in pairs]
        else:
            found.append(Column([left[i:j], right[k:m]], True))
    return found


def heading(cause: Cause) -> str:
    """Where the cause was met, and how often."""
    where = "" if cause.scope == "pair" else f"{cause.check}, "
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
