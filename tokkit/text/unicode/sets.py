"""Sets of code points, as sorted inclusive ranges that neither overlap nor touch."""

from bisect import bisect_right
from collections.abc import Iterable

Ranges = tuple[tuple[int, int], ...]

MAX_CODE_POINT = 0x10FFFF


def union(*sets: Iterable[tuple[int, int]]) -> Ranges:
    """The ranges given may overlap and come in any order."""
    merged: list[tuple[int, int]] = []
    for first, last in sorted(span for spans in sets for span in spans):
        if merged and first <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(last, merged[-1][1]))
        else:
            merged.append((first, last))
    return tuple(merged)


def complement(spans: Ranges) -> Ranges:
    firsts = [0, *(last + 1 for _, last in spans)]
    lasts = [*(first - 1 for first, _ in spans), MAX_CODE_POINT]
    return tuple((first, last) for first, last in zip(firsts, lasts, strict=True) if first <= last)


def difference(spans: Ranges, removed: Ranges) -> Ranges:
    return complement(union(complement(spans), removed))


def intersection(left: Ranges, right: Ranges) -> Ranges:
    return difference(left, complement(right))


def contains(spans: Ranges, point: int) -> bool:
    index = bisect_right(spans, (point, MAX_CODE_POINT))
    return index > 0 and point <= spans[index - 1][1]


def of_points(points: Iterable[int]) -> Ranges:
    return union((point, point) for point in points)


def regex_class(spans: Ranges) -> str:
    """The set as a character class of `re` and `regex`."""
    if not spans:
        return r"[^\x00-\U0010ffff]"
    return "[" + "".join(_escape(a) + ("" if a == b else "-" + _escape(b)) for a, b in spans) + "]"


def _escape(point: int) -> str:
    return f"\\x{point:02x}" if point < 0x80 else chr(point)
