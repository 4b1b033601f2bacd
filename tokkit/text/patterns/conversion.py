"""Rewrites a pattern for another engine, so that it matches the same spans."""

from tokkit.errors import ConfigError, UnsupportedError
from tokkit.text.patterns import tree
from tokkit.text.patterns.dialects import PEER_UNICODE, check_dialect
from tokkit.text.patterns.known import KNOWN, known_name
from tokkit.text.patterns.parser import parse
from tokkit.text.patterns.writer import write
from tokkit.text.unicode.sets import complement, difference

_SURROGATES = ((0xD800, 0xDFFF),)  # never in text, and Rust refuses to name them


def convert(pattern: str, from_dialect: str, to_dialect: str) -> str:
    """`pattern` in another dialect; unchanged if it means the same there."""
    check_dialect(to_dialect)
    if from_dialect == to_dialect:
        return pattern
    if to_dialect != "literal" and (name := known_name(pattern, from_dialect)):
        return KNOWN[name]
    root = parse(pattern, from_dialect, PEER_UNICODE)
    if _reads_as(pattern, to_dialect, root):
        return pattern
    if to_dialect == "literal":
        parts = root.parts if isinstance(root, tree.Sequence) else (root,)
        result = "".join(
            chr(p.ranges[0][0]) for p in parts if isinstance(p, tree.Chars) and p.ranges
        )
        if _reads_as(result, to_dialect, root):
            return result
        reason = "it matches more than one fixed text"
    elif any(map(_is_hard_look_behind, tree.walk(root))):
        reason = "the engines accept different kinds of look-behind"
    else:
        return write(root, lambda chars: _spell(chars, to_dialect))
    raise UnsupportedError(
        f"The {from_dialect} pattern {pattern!r} cannot be written as {to_dialect}: {reason}."
    )


def word_regex(pattern: str, from_dialect: str, to_dialect: str, *, with_gaps: bool) -> str:
    """`pattern` for an engine whose words are the matches, and which drops the text between.

    `with_gaps` makes each stretch between two matches a match as well.
    """
    converted = convert(pattern, from_dialect, to_dialect)
    if known_name(pattern, from_dialect):
        return converted  # these leave no gaps
    root = parse(converted, to_dialect, PEER_UNICODE)
    if tree.can_be_empty(root):
        raise UnsupportedError(f"The pattern {pattern!r} can match an empty text.")
    if not with_gaps:
        return converted
    if any(isinstance(node, tree.Backreference) for node in tree.walk(root)):
        raise UnsupportedError(f"The pattern {pattern!r} has a backreference.")
    gap = tree.Repeat(tree.sequence([tree.Look(root, negated=True), tree.ANY]), 1, None)
    return write(tree.choice([root, gap]), lambda chars: _spell(chars, to_dialect))


def _reads_as(pattern: str, dialect: str, node: tree.Node) -> bool:
    try:
        return parse(pattern, dialect, PEER_UNICODE) == node
    except ConfigError:
        return False


def _is_hard_look_behind(node: tree.Node) -> bool:
    plain = tree.Chars | tree.Sequence | tree.Choice
    if not isinstance(node, tree.Look) or not node.behind:
        return False
    return not all(isinstance(inner, plain) for inner in tree.walk(node.body))


def _spell(chars: tree.Chars, dialect: str) -> str:
    if chars.source and _reads_as(chars.source, dialect, chars):
        return chars.source
    inside = difference(chars.ranges, _SURROGATES)
    outside = difference(complement(chars.ranges), _SURROGATES)
    if not inside or not outside:
        return r"[\s\S]" if inside else r"[^\s\S]"
    if len(inside) == 1 and inside[0][0] == inside[0][1]:
        return _escape(inside[0][0])
    opening, spans = ("[^", outside) if len(outside) < len(inside) else ("[", inside)
    listed = (_escape(a) if a == b else f"{_escape(a)}-{_escape(b)}" for a, b in spans)
    return opening + "".join(listed) + "]"


def _escape(point: int) -> str:
    if not 0x20 <= point < 0x7F:
        return {9: r"\t", 10: r"\n", 13: r"\r"}.get(point, f"\\x{{{point:X}}}")
    return "\\" * (chr(point) in r"\.+*?()|[]{}^$&-~") + chr(point)
