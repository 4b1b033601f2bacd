"""What a parsed pattern can do where two given characters meet, whatever text is around them."""

from tokkit.text.patterns import tree
from tokkit.text.patterns.tree import Atomic, Chars, Choice, Look, Node, Repeat, Sequence
from tokkit.text.unicode.sets import contains


def is_local(pattern: Node) -> bool:
    """Whether no match is empty or depends on more than one character before it.

    The other functions here hold only for such a pattern.
    """
    return not tree.can_be_empty(pattern) and not any(
        isinstance(node, tree.Backreference)
        or (isinstance(node, Look) and node.behind and not isinstance(node.body, Chars))
        for node in tree.walk(pattern)
    )


def may_start_with(node: Node, char: str) -> bool:
    """Whether `node` may first take `char`, or look ahead at whatever is there."""
    if isinstance(node, Chars):
        return contains(node.ranges, ord(char))
    if isinstance(node, Look):
        return not node.behind
    return any(may_start_with(part, char) for part in _reachable(node, 1))


def may_end_with(node: Node, char: str) -> bool:
    if isinstance(node, Chars):
        return contains(node.ranges, ord(char))
    return not isinstance(node, Look) and any(may_end_with(p, char) for p in _reachable(node, -1))


def may_cross(node: Node, left: str, right: str) -> bool:
    """Whether `node`, having taken `left`, may go on to take `right` or to look ahead."""
    if isinstance(node, Sequence):
        is_after_left = False
        for part in node.parts:
            if is_after_left and may_start_with(part, right):
                return True
            is_after_left = may_end_with(part, left) or (is_after_left and tree.can_be_empty(part))
    repeats = isinstance(node, Repeat) and node.high != 1
    if repeats and may_end_with(node, left) and may_start_with(node, right):
        return True
    return any(may_cross(child, left, right) for child in tree.children(node))


def always_matches(node: Node, char: str) -> bool:
    """Whether `node` is sure to match wherever `char` is next."""
    match node:
        case Chars(ranges):
            return contains(ranges, ord(char))
        case Choice(parts):
            return any(always_matches(part, char) for part in parts)
        case Repeat(body, low=1) | Atomic(body):
            return always_matches(body, char)
        case Sequence(parts):
            needed = [at for at, part in enumerate(parts) if not _is_optional(part)]
            if len(needed) != 1:
                return False
            # A possessive part does not give back what it took.
            keeps = (isinstance(p, Atomic) and may_start_with(p, char) for p in parts[: needed[0]])
            return not any(keeps) and always_matches(parts[needed[0]], char)
    return False


def _is_optional(node: Node) -> bool:
    inner = node.body if isinstance(node, Atomic) else node
    return isinstance(inner, Repeat) and inner.low == 0


def _reachable(node: Node, direction: int) -> tuple[Node, ...]:
    """The children that can be the first to take a character, from the front or from the back."""
    parts = tree.children(node)[::direction]
    if isinstance(node, Sequence):
        for at, part in enumerate(parts):
            if not tree.can_be_empty(part):
                return parts[: at + 1]
    return parts
