"""Probes that a regex matches, or just misses."""

from collections.abc import Iterator
from random import Random

from tokkit.stages.pattern import Pattern
from tokkit.text.patterns import tree
from tokkit.text.patterns.parser import parse

_MATCHES = 100
_STEPS = 2_000  # for one text, since nested repeats multiply
_SURROGATES = range(0xD800, 0xE000)


def near_matches(pattern: Pattern, chance: Random) -> Iterator[str]:
    """Random walks through the pattern, with each repeat at its bounds or one past them."""
    root = parse(pattern.source, pattern.dialect, pattern.unicode)
    for _ in range(_MATCHES):
        text = _walk(root, chance)
        yield from (text, f"a{text}b")


def _walk(root: tree.Node, chance: Random) -> str:
    text, pending = "", [root]
    for _ in range(_STEPS):
        match pending.pop() if pending else None:
            case None:
                break
            case tree.Chars(ranges) if ranges:
                # Early ranges hold the common characters, which a vocabulary can tell apart.
                first, last = chance.choice(ranges[: chance.choice((3, len(ranges)))])
                point = chance.choice((first, last, chance.randint(first, last)))
                text += "" if point in _SURROGATES else chr(point)
            case tree.Sequence(parts):
                pending += reversed(parts)
            case tree.Choice(parts) if parts:
                pending.append(chance.choice(parts))
            case tree.Repeat(body, low, high):
                most = low + 2 if high is None else high
                pending += [body] * min(chance.choice((low, low, most, most, most + 1)), _STEPS)
            case tree.Atomic(body) | tree.Capture(body) | tree.Look(body, negated=False):
                pending.append(body)
            case tree.Backreference():
                text += text[-1:]
    return text
