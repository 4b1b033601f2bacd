"""What differs between two specs as data: pieces, ids, merges, scores, tokens and settings."""

import reprlib
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from tokkit.engine.readable import Readable
from tokkit.records import Record, field_types
from tokkit.spec import STAGE_LISTS, Spec
from tokkit.stages.base import Model, Stage
from tokkit.text.display import quoted

Item = TypeVar("Item", bound=Hashable)
Quote = Callable[[str], str]
_Example = tuple[Sequence[str], str]
"""A piece or the two of a merge, and a remark to follow."""

_EXAMPLES = 5
_FLOAT32_STEP = 2.0**-23


@dataclass(frozen=True)
class Fact:
    """One way in which two tokenizers' data differ."""

    kind: str
    """What it is about, such as `size` or `settings`."""
    summary: str
    """The difference in words."""
    count: int = 1
    """How many items differ so."""
    examples: tuple[str, ...] = ()
    """The first few of them."""
    decisive: bool = False
    """Whether it makes the two differ even if no text shows it."""
    readable: tuple[str, ...] = ()
    """The examples as they are printed, if they hold pieces. JSON leaves this out."""


def piece_ids(spec: Spec) -> dict[str, int]:
    return {**spec.model.ids, **{token.content: token.id for token in spec.added_tokens}}


def usual_shift(a: Spec, b: Spec) -> int:
    """What B adds to the ids of most shared pieces; 0 if there is no such number."""
    ids = piece_ids(b)
    shifts = Counter(ids[piece] - id for piece, id in piece_ids(a).items() if piece in ids)
    shift, count = shifts.most_common(1)[0] if shifts else (0, 0)
    return shift if 2 * count > shifts.total() else 0


def compare_specs(a: Spec, b: Spec) -> list[Fact]:
    in_a, in_b = (Readable(spec, beside=(a, b)).quoted for spec in (a, b))
    facts = [*_pieces(a, b, in_a, in_b), *_merges(a.model, b.model, in_a, in_b)]
    facts += _scores(a.model, b.model, in_a)
    facts += [*_added_tokens(a, b), *_control_pieces(a, b), *_settings(a, b)]
    return [fact for fact in facts if fact.count]


def _fact(kind: str, summary: str, items: Sequence[str], *, decisive: bool = False) -> Fact:
    return Fact(kind, summary, len(items), tuple(items[:_EXAMPLES]), decisive)


def _piece_fact(
    kind: str, summary: str, items: Sequence[_Example], quote: Quote, *, decisive: bool = False
) -> Fact:
    exact, readable = (
        tuple(" + ".join(map(write, pieces)) + remark for pieces, remark in items[:_EXAMPLES])
        for write in (quoted, quote)
    )
    return Fact(kind, summary, len(items), exact, decisive, readable)


def _pieces(a: Spec, b: Spec, in_a: Quote, in_b: Quote) -> Iterator[Fact]:
    old, new = piece_ids(a), piece_ids(b)
    if len(a.pieces) != len(b.pieces):
        sizes = f"A has {len(a.pieces):,} ids and B has {len(b.pieces):,}"
        yield Fact("size", sizes, decisive=True)
    for kind, side, own, other, quote in (
        ("missing", "A", old, new, in_a),
        ("added", "B", new, old, in_b),
    ):
        only = [([piece], f" ({id})") for piece, id in own.items() if piece not in other]
        yield _piece_fact(kind, f"Pieces that only {side} has", only, quote, decisive=True)
    shift = usual_shift(a, b)
    shared = [piece for piece in old if piece in new]
    odd = [([p], f" ({old[p]} and {new[p]})") for p in shared if new[p] - old[p] != shift]
    if shift:
        summary = f"Pieces whose id in B is their id in A {'+' if shift > 0 else '-'} {abs(shift)}"
        yield Fact("offset", summary, len(shared) - len(odd), decisive=True)
    summary = "Pieces outside that offset" if shift else "Pieces with another id"
    yield _piece_fact("renumbered", summary, odd, in_a, decisive=True)


def _merges(a: Model, b: Model, in_a: Quote, in_b: Quote) -> Iterator[Fact]:
    if edits := _merge_edits(a, b):
        summaries = "Merges that only A has", "Merges that only B has", "Merges out of order"
        kinds = "merges_missing", "merges_added", "merges_reordered"
        for kind, summary, merges, quote in zip(
            kinds, summaries, edits, (in_a, in_b, in_a), strict=True
        ):
            yield _piece_fact(kind, summary, [(merge, "") for merge in merges], quote)


def _merge_edits(a: Model, b: Model) -> tuple[list[tuple[str, str]], ...]:
    """Empty unless both models have merges."""
    old, new = a.merge_pairs, b.merge_pairs
    return () if old is None or new is None else _edits(old, new)


def _scores(a: Model, b: Model, quote: Quote) -> Iterator[Fact]:
    changes = [([p], f" ({old:.7g} and {new:.7g})") for p, old, new in _rescored(a, b)]
    yield _piece_fact("scores", "Pieces with another score", changes, quote)


def _rescored(a: Model, b: Model) -> list[tuple[str, float, float]]:
    """The scores that differ by more than float32 rounding, the largest change first."""
    in_a, in_b = a.piece_scores, b.piece_scores
    if in_a is None or in_b is None:
        return []
    pairs = ((p, in_a[id], in_b[b.ids[p]]) for p, id in a.ids.items() if p in b.ids)
    changes = [(p, old, new) for p, old, new in pairs if abs(old - new) > abs(old) * _FLOAT32_STEP]
    return sorted(changes, key=lambda change: -abs(change[1] - change[2]))


def _edits(a: Sequence[Item], b: Sequence[Item]) -> tuple[list[Item], list[Item], list[Item]]:
    """The items only in `a`, those only in `b`, and the fewest that must move."""
    if a == b:
        return [], [], []
    places, in_a = {item: at for at, item in enumerate(b)}, dict.fromkeys(a)
    shared = [item for item in in_a if item in places]
    # The longest run that is in the same order on both sides, by patience sorting.
    ends: list[int] = []
    previous: dict[int, int | None] = {}
    for place in map(places.__getitem__, shared):
        length = bisect_left(ends, place)
        previous[place] = ends[length - 1] if length else None
        ends[length : length + 1] = [place]
    kept, last = set(), ends[-1] if ends else None
    while last is not None:
        kept.add(last)
        last = previous[last]
    return (
        [item for item in in_a if item not in places],
        [item for item in places if item not in in_a],
        [item for item in shared if places[item] not in kept],
    )


def changed_pieces(a: Spec, b: Spec) -> list[str]:
    """The pieces whose presence, merge, rank or score differs between two models."""
    old, new = a.model, b.model
    if old is new:
        return []
    missing, added, moved = _edits(list(old.ids), list(new.ids))
    changed = [piece for piece, _, _ in _rescored(old, new)]
    if edits := _merge_edits(old, new):
        for model, merges in zip((old, new, old), edits, strict=True):
            skip = len(model.continuation_prefix)
            changed += [left + right[skip:] for left, right in merges]
    elif old.kind != new.kind:
        changed += _edits(_by_priority(old), _by_priority(new))[2]
    return list(dict.fromkeys([*changed, *missing, *added, *moved]))


def _by_priority(model: Model) -> list[str]:
    """The pieces in the order in which any kind of BPE would rather make them."""
    if model.merge_pairs is not None:
        return [piece for piece in map("".join, model.merge_pairs) if piece in model.ids]
    scores = model.piece_scores
    return sorted(model.ids, key=lambda piece: -scores[model.ids[piece]] if scores else 0)


def _added_tokens(a: Spec, b: Spec) -> Iterator[Fact]:
    old, new = ({t.content: replace(t, id=0) for t in spec.added_tokens} for spec in (a, b))
    for side, own, other in ("A", old, new), ("B", new, old):
        for special, what in (True, "Special"), (False, "Added"):
            only = [quoted(c) for c, t in own.items() if c not in other and t.special == special]
            yield _fact("added_tokens", f"{what} tokens that only {side} has", only)
    changes = [
        f"{quoted(content)}: {change}"
        for content in old
        if content in new
        for change in changed_settings(old[content], new[content])
    ]
    yield _fact("added_tokens", "Added tokens that match in another way", changes)


def _control_pieces(a: Spec, b: Spec) -> Iterator[Fact]:
    """A difference between the libraries that tokkit's `allowed_special` takes out of both."""
    for side, own, other in ("A", a, b), ("B", b, a):
        types = own.model.piece_types
        if types and not other.model.piece_types:
            pieces = (own.pieces[id] or "" for id in types.control)
            summary = (
                f"Tokens whose spelling is text to sentencepiece ({side}), but which tokenizers "
                "matches by default. In tokkit, allowed_special decides on both sides"
            )
            yield _fact(
                "control", summary, [quoted(p) for p in pieces if p in other.special_tokens]
            )


def _settings(a: Spec, b: Spec) -> Iterator[Fact]:
    for name in STAGE_LISTS:
        old, new = getattr(a, name), getattr(b, name)
        if list(map(type, old)) != list(map(type, new)):
            changes = [f"A has {_kinds(old)} and B has {_kinds(new)}"]
        else:
            pairs = zip(old, new, strict=True)
            changes = [f"{x.kind}: {change}" for x, y in pairs for change in changed_settings(x, y)]
        yield _fact("settings", f"The {name} differ", changes)
    if type(a.model) is not type(b.model):
        yield Fact("settings", f"The model is {a.model.kind} in A and {b.model.kind} in B")
    yield _fact("settings", "The model's settings differ", changed_settings(a.model, b.model))
    changes = [
        f"{name} is {old} in A and {new} in B"
        for name in ("single", "pair")
        if (old := template_form(a, name)) != (new := template_form(b, name))
    ]
    trimming = (replace(spec.template, single=(), pair=()) for spec in (a, b))
    yield _fact("settings", "The templates differ", changes + changed_settings(*trimming))


def template_form(spec: Spec, name: str) -> str:
    """A template by its pieces, such as `[CLS] $A [SEP] $B:1`."""
    return " ".join(
        f"{word}:{part.type_id}" if part.type_id else f"{word}"
        for part in getattr(spec.template, name)
        for word in ([f"${part.sequence}"] if part.sequence else [spec.pieces[i] for i in part.ids])
    )


def stage_form(stage: Stage) -> str:
    """A stage's kind, with the settings that tell it from others of that kind."""
    given = {name: getattr(stage, name) for name in stage.to_json(defaults=False) if name != "kind"}
    values = ", ".join(
        f"{name}={value}" if isinstance(value, int) else _brief(getattr(value, "source", value))
        for name, value in given.items()
    )
    return f"{stage.kind}({values})" if values else stage.kind


def _kinds(stages: Sequence[Stage]) -> str:
    return " > ".join(stage.kind for stage in stages) or "none"


def changed_settings(a: Record, b: Record) -> list[str]:
    """A phrase for each shared field that differs, the model's tables aside."""
    shared = [name for name in field_types(type(a)) if name in field_types(type(b))]
    names = [name for name in shared if not (_is_table(a, name) and _is_table(b, name))]
    changes = []
    for name, old, new in ((name, getattr(a, name), getattr(b, name)) for name in names):
        if isinstance(old, Record) and isinstance(new, Record):
            changes += [f"{name}.{change}" for change in changed_settings(old, new)]
        elif old != new:
            told = f"is {_brief(old)} in A and {_brief(new)} in B"
            changes.append(f"{name} {'differs' if _brief(old) == _brief(new) else told}")
    return changes


def _is_table(record: Record, name: str) -> bool:
    if not isinstance(record, Model):
        return False
    tables = record.vocab, record.merge_pairs, record.piece_scores
    return any(getattr(record, name) is table for table in tables if table is not None)


def _brief(value: Any) -> str:
    if isinstance(value, Record | bytes):
        return "set"
    return quoted(value) if isinstance(value, str) and len(value) < 40 else reprlib.repr(value)
