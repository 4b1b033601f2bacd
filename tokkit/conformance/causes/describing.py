"""Turns a group of findings into the entry that a report shows."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, get_args

from tokkit.conformance.causes.grouping import Group
from tokkit.conformance.harness.outcomes import Raised, encode_all
from tokkit.conformance.reports.report import Answer, Cause, Where
from tokkit.contracts.check import Finding, StageName
from tokkit.engine.readable import Readable
from tokkit.text.display import quoted
from tokkit.tokenizer import Tokenizer

_STAGES = get_args(StageName)


def describe(group: Group, sides: Mapping[str, Tokenizer], opening: str, where: Where) -> Cause:
    """`sides` name and spell the expected and the actual answer; `opening` starts the snippet."""
    first, *others = group.findings
    values = zip(sides.items(), (first.expected, first.actual), strict=True)
    lines = ["import tokkit", opening, f"text = {quoted(first.text)}", first.snippet]
    answers = [_answer(*side, value, first) for side, value in values if value is not None]
    return Cause(
        stage=group.verdict.stage or "model",
        cause=group.verdict.cause,
        minimal=first.text,
        count=group.count,
        known=group.verdict.known is not None,
        name=group.verdict.known,
        is_minimal=group.is_minimal,
        examples=tuple(dict.fromkeys(f.text for f in others if f.text != first.text)),
        settings=dict(first.settings),
        decoded_ids=None if first.ids is None else tuple(first.ids),
        answers=tuple(_with_readable(answer, sides) for answer in answers),
        snippet="\n".join(filter(None, lines)),
        **where,
    )


def in_report_order(causes: list[Cause]) -> tuple[Cause, ...]:
    """Unknown causes first, then along the pipeline, then the commonest."""
    return tuple(sorted(causes, key=lambda c: (c.known, _STAGES.index(c.stage), -c.count)))


def _answer(side: str, tokenizer: Tokenizer, value: Any, finding: Finding) -> Answer:
    if isinstance(value, Raised):
        return Answer(side, error=repr(value))
    if isinstance(value, list) and all(isinstance(item, int) for item in value):
        return Answer(side, tuple(value), _pieces(tokenizer, value))
    if isinstance(value, list) and finding.stage == "offsets":
        (ids,) = encode_all(tokenizer, [finding.text], finding.settings)
        if isinstance(ids, list) and len(ids) == len(value):
            return Answer(side, tuple(ids), _pieces(tokenizer, ids), tuple(value))
    return Answer(side, text=value if isinstance(value, str) else repr(value))


def _with_readable(answer: Answer, sides: Mapping[str, Tokenizer]) -> Answer:
    readable = Readable(sides[answer.side].spec, beside=[side.spec for side in sides.values()])
    return replace(answer, readable=tuple(map(readable, answer.pieces or ())))


def _pieces(tokenizer: Tokenizer, ids: list[int]) -> tuple[str, ...]:
    pieces = tokenizer.spec.pieces
    return tuple((pieces[id] or "") if 0 <= id < len(pieces) else "" for id in ids)
