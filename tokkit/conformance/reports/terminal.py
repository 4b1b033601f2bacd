"""A report as text. Nothing in it is read as markup, and users' text is spelled out."""

from collections.abc import Sequence

from rich.text import Text

from tokkit.conformance.harness.outcomes import literal
from tokkit.conformance.reports import layout
from tokkit.conformance.reports.report import Cause, Report, Result
from tokkit.text.display import code_points, quoted, visible

_STYLES = {"pass": "green", "fail": "bold red", "known": "yellow", "unsupported": "dim"}
_SHOWN_CHARACTERS = 120
_SHOWN_COLUMNS = 40


def render(report: Report) -> Text:
    lines = list(map(_plain, layout.versions(report)))
    if report.kind != "diff":
        lines = [_plain(report.title, "bold"), _plain(", ".join(layout.versions(report)), "dim")]
    for matrix in layout.matrices(report):
        rows = [[_plain(check), *map(_status, cells)] for check, cells in matrix.rows.items()]
        header = [_plain(name, "bold") for name in ("", *matrix.subjects)]
        table = [header, *rows]
        if matrix.is_turned:
            header[0] = _plain("format" if matrix.scope == "format" else "", "bold")
            table = [list(row) for row in zip(*table, strict=True)]
        lines += [Text(), *_table(table)]
    if report.vocabulary:
        lines += [Text(), _plain("Vocabularies and settings", "bold")]
    for fact in report.vocabulary:
        shows_count = fact.kind not in ("size", "settings")
        lines.append(_plain(f"  {fact.summary}" + (f": {fact.count:,}" if shows_count else "")))
        lines += [_plain(f"      {example}", "dim") for example in fact.readable or fact.examples]
    for number, cause in enumerate(layout.shown_causes(report), 1):
        lines += [Text(), *describe(cause, number, in_full=report.strict or not cause.known)]
    if report.advice:
        lines += [Text(), _plain("Advice", "bold")]
    for advice in report.advice:
        lines.append(_plain(f"  {advice.name} ({', '.join(advice.copies)})", "yellow"))
        lines.append(_plain(f"    {advice.message}"))
    if refusals := layout.refusals(report):
        lines += [
            Text(),
            _plain("Not compared" if report.kind == "audit" else "Unsupported", "bold"),
            *(_plain(f"  {r}", "dim") for r in refusals),
        ]
    lines += [Text(), *map(_plain, layout.remarks(report))]
    lines.append(_plain(report.verdict, "bold green" if report.ok else "bold red"))
    return Text("\n").join(lines)


def describe(cause: Cause, number: int, *, in_full: bool = True) -> list[Text]:
    label = f"known: {cause.name}" if cause.known else ""
    title = " ".join(
        filter(None, [f"{number}. [{cause.stage}]", label, f"({layout.heading(cause)})"])
    )
    lines = [
        _plain(title, _STYLES["known" if cause.known else "fail"]),
        _plain(f"   {cause.cause}"),
    ]
    rows = []
    if cause.minimal or cause.is_minimal:
        shown = cause.minimal[:_SHOWN_CHARACTERS]
        names = code_points(shown)
        hidden = len(cause.minimal) - len(shown)
        more = f" and {hidden:,} more characters" if hidden else ""
        spelled = f"  {', '.join(names)}" if 0 < len(names) <= 4 else ""
        rows.append([_plain("input"), _plain(quoted(shown) + more) + _plain(spelled, "dim")])
    if cause.settings:
        given = ", ".join(f"{name}={literal(value)}" for name, value in cause.settings.items())
        rows.append([_plain("with"), _plain(given)])
    if cause.decoded_ids is not None:
        rows.append([_plain("ids"), _plain(str(list(cause.decoded_ids[:_SHOWN_COLUMNS])))])
    rows += _answers(cause)
    if examples := [quoted(text) for text in cause.examples if len(text) < 30]:
        rows.append([_plain("also"), _plain(", ".join(examples))])
    lines += [Text("   ") + line for line in _table(rows)]
    if in_full:
        lines += [_plain(f"     {line}", "dim") for line in cause.snippet.splitlines()]
    return lines


def _answers(cause: Cause) -> list[list[Text]]:
    columns = layout.columns(cause)[:_SHOWN_COLUMNS]
    sides = [answer for answer in cause.answers if answer.pieces is not None]
    aligned = iter(
        _table([[_tokens(column, at) for column in columns] for at in range(len(sides))])
    )
    rows = []
    for answer in cause.answers:
        if answer.pieces is not None:
            tokens = next(aligned)
            shown = tokens if answer.pieces else _plain("no tokens", "dim")
        else:
            shown = _plain(answer.error or quoted((answer.text or "")[:_SHOWN_CHARACTERS]))
        rows.append([_plain(answer.side), shown])
    return rows


def _tokens(column: layout.Column, side: int) -> Text:
    style = "bold" if column.differs else ""
    return Text(" ").join(
        Text(visible(piece, marks=True), style) + Text(f"({label})", "dim")
        for piece, label in column.sides[side]
    )


def _status(result: Result | None) -> Text:
    if result is None:
        return Text("-", "dim")
    return Text("FAIL" if result.status == "fail" else result.status, _STYLES[result.status])


def _plain(text: str, style: str = "") -> Text:
    return Text.assemble((visible(text), style))


def _table(rows: Sequence[Sequence[Text]]) -> list[Text]:
    widths = [max(cell.cell_len for cell in column) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        padded = (cell + " " * (w - cell.cell_len) for cell, w in zip(row, widths, strict=True))
        lines.append(Text("  ").join(padded))
        lines[-1].rstrip()
    return lines
