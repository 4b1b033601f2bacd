"""A parsed pattern. Flags, anchors and case folding are spelled out, so no dialect is left."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from tokkit.text.unicode.sets import MAX_CODE_POINT, Ranges


@dataclass(frozen=True, slots=True)
class Chars:
    """One character from a set. `source` is how it was typed, if it was."""

    ranges: Ranges
    source: str = field(default="", compare=False)


@dataclass(frozen=True, slots=True)
class Sequence:
    parts: tuple["Node", ...]


@dataclass(frozen=True, slots=True)
class Choice:
    parts: tuple["Node", ...]


@dataclass(frozen=True, slots=True)
class Repeat:
    body: "Node"
    low: int
    high: int | None
    lazy: bool = False


@dataclass(frozen=True, slots=True)
class Atomic:
    body: "Node"


@dataclass(frozen=True, slots=True)
class Look:
    body: "Node"
    behind: bool = False
    negated: bool = False


@dataclass(frozen=True, slots=True)
class Capture:
    """Kept only in patterns that have a backreference."""

    body: "Node"


@dataclass(frozen=True, slots=True)
class Backreference:
    number: int


Node = Chars | Sequence | Choice | Repeat | Atomic | Look | Capture | Backreference

ANY = Chars(((0, MAX_CODE_POINT),), r"[\s\S]")
TEXT_START = Look(ANY, behind=True, negated=True)
TEXT_END = Look(ANY, negated=True)


def char(point: int) -> Chars:
    return Chars(((point, point),))


def sequence(parts: Iterable[Node]) -> Node:
    flat = [p for part in parts for p in (part.parts if isinstance(part, Sequence) else [part])]
    return flat[0] if len(flat) == 1 else Sequence(tuple(flat))


def choice(parts: Iterable[Node]) -> Node:
    flat = [p for part in parts for p in alternatives(part)]
    return flat[0] if len(flat) == 1 else Choice(tuple(flat))


def alternatives(node: Node) -> tuple[Node, ...]:
    return node.parts if isinstance(node, Choice) else (node,)


def children(node: Node) -> tuple[Node, ...]:
    if isinstance(node, Chars | Backreference):
        return ()
    return node.parts if isinstance(node, Sequence | Choice) else (node.body,)


def walk(node: Node) -> Iterator[Node]:
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += children(node)


def can_be_empty(node: Node) -> bool:
    match node:
        case Chars():
            return False
        case Look() | Backreference() | Repeat(low=0):
            return True
        case Choice(parts):
            return any(map(can_be_empty, parts))
    return all(map(can_be_empty, children(node)))


def unrolled_size(node: Node, *, by_range: bool) -> int:
    """The number of nodes once counted repeats are written out, as `regex` does to compile."""
    if isinstance(node, Chars):
        return max(1, len(node.ranges) * by_range)
    copies = node.low + 1 if isinstance(node, Repeat) else 1
    return 1 + copies * sum(unrolled_size(child, by_range=by_range) for child in children(node))
