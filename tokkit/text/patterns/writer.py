"""Writes a tree in the syntax that `regex`, Oniguruma and fancy-regex read alike."""

from collections.abc import Callable

from tokkit.text.patterns.tree import (
    TEXT_END,
    TEXT_START,
    Atomic,
    Backreference,
    Capture,
    Chars,
    Choice,
    Look,
    Node,
    Repeat,
    Sequence,
)

_SIGNS = {(0, 1): "?", (0, None): "*", (1, None): "+"}


def write(root: Node, spell: Callable[[Chars], str], *, text_end: str = r"\z") -> str:
    """`spell` writes one set; `text_end` is the one anchor that the engines name differently."""

    def grouped(node: Node, *bare: type) -> str:
        return text(node) if isinstance(node, bare) else f"(?:{text(node)})"

    def text(node: Node) -> str:
        match node:
            case Chars():
                return spell(node)
            case Sequence(parts):
                return "".join(grouped(p) if isinstance(p, Choice) else text(p) for p in parts)
            case Choice(parts):
                return "|".join(map(text, parts))
            case Repeat(body, low, high, lazy):
                sign = _SIGNS.get((low, high), f"{{{low},{'' if high is None else high}}}")
                return grouped(body, Chars, Capture) + sign + "?" * lazy
            case Atomic(Repeat(_, low, high, False) as body) if (low, high) in _SIGNS:
                return text(body) + "+"
            case Atomic(body):
                return f"(?>{text(body)})"
            case Look() if node in (TEXT_START, TEXT_END):
                return r"\A" if node.behind else text_end
            case Look(body, behind, negated):
                return f"(?{'<' * behind}{'!' if negated else '='}{text(body)})"
            case Capture(body):
                return f"({text(body)})"
            case Backreference(number):
                return f"(?:\\{number})"

    return text(root)
