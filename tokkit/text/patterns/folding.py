"""Case-insensitive matching, spelled out as sets and alternatives."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from tokkit.text.patterns.tree import Chars, Node, choice, sequence
from tokkit.text.unicode import full_folds, simple_folds
from tokkit.text.unicode.sets import Ranges, contains, of_points, union


@cache
def _variants(version: int) -> dict[int, list[int]]:
    """For each character that has other cases: all of them, itself included."""
    groups: dict[int, list[int]] = {}
    for point, folded in simple_folds(version).items():
        group = groups[point] = groups.setdefault(ord(folded), [ord(folded)])
        group.append(point)
    return groups


@cache
def _ligatures(version: int) -> dict[str, list[int]]:
    """The characters that fold to several, by what they fold to: "ss" has "ß" and "ẞ"."""
    ligatures = defaultdict(list)
    for point, folded in full_folds(version).items():
        ligatures[folded].append(point)
    return dict(ligatures)


def any_case(spans: Ranges, version: int) -> Ranges:
    variants = _variants(version)
    if sum(last - first + 1 for first, last in spans) < len(variants):
        points = [point for first, last in spans for point in range(first, last + 1)]
    else:
        points = [point for point in variants if contains(spans, point)]
    return union(spans, of_points(other for point in points for other in variants.get(point, ())))


def letters(text: str, version: int) -> Node:
    """`text` in any case, one character for one."""
    return sequence(Chars(any_case(of_points([ord(char)]), version)) for char in text)


def letters_and_ligatures(text: str, version: int) -> Iterator[Node]:
    """`text` as Oniguruma folds it: "ss" and "ß" match each other, found greedily from the left."""
    ligatures = _ligatures(version)
    folded = text.translate(simple_folds(version))
    at = 0
    while at < len(text):
        spelled, width = full_folds(version).get(ord(text[at])), 1
        if spelled is None:
            spelled = next((s for n in (3, 2) if (s := folded[at : at + n]) in ligatures), None)
            width = len(spelled or "?")
        if spelled is None:
            yield letters(text[at], version)
        else:
            yield choice([Chars(of_points(ligatures[spelled])), letters(spelled, version)])
        at += width


def spelled_ligatures(spans: Ranges, version: int) -> list[Node]:
    """What Oniguruma adds to a class: "ss" if it holds "ß", and so on."""
    found = [text for text, points in _ligatures(version).items() if contains(spans, points[0])]
    return [letters(text, version) for text in sorted(found, key=len)]
