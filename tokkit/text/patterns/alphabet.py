"""Numbers the kinds of character that a pattern can tell apart."""

from bisect import bisect_right
from collections.abc import Iterable

from tokkit.text.unicode.sets import MAX_CODE_POINT, Ranges


class Alphabet(dict[int, int]):
    """A `str.translate` table that gives one symbol to all characters in the same sets.

    The code points from `starts[i]` up to the next start have the symbol `symbols[i]`.
    """

    def __init__(self, sets: Iterable[Ranges]) -> None:
        distinct = list(dict.fromkeys(sets))
        flips = {0: 0}
        for index, spans in enumerate(distinct):
            for first, last in spans:
                for point in (first, last + 1):
                    flips[point] = flips.get(point, 0) ^ (1 << index)
        flips.pop(MAX_CODE_POINT + 1, None)
        self.starts = sorted(flips)
        self.symbols = []
        symbol_of: dict[int, int] = {}
        members = 0
        for start in self.starts:
            members ^= flips[start]
            self.symbols.append(symbol_of.setdefault(members, len(symbol_of)))
        self.size = len(symbol_of)
        self.symbols_of = {
            spans: frozenset(symbol for sets, symbol in symbol_of.items() if sets >> index & 1)
            for index, spans in enumerate(distinct)
        }

    def __missing__(self, point: int) -> int:
        symbol = self[point] = self.symbols[bisect_right(self.starts, point) - 1]
        return symbol
