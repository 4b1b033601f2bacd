"""Runs a pattern on the `regex` module, under a time limit."""

import time
from functools import lru_cache, partial

from tokkit.errors import InputError
from tokkit.text.patterns import tree
from tokkit.text.patterns.alphabet import Alphabet
from tokkit.text.patterns.parser import parse
from tokkit.text.patterns.writer import write
from tokkit.text.unicode.sets import of_points, regex_class

Span = tuple[int, int]

SECONDS_PER_TEXT = 2.0
SECONDS_PER_CHARACTER = 2e-5
# Handing the GIL over at each match would cost more than the match, so only a slow search does.
_SECONDS_WITH_GIL = 0.05


def find_all(pattern: str, dialect: str, text: str, unicode: int) -> list[Span]:
    """The code point spans of the matches, left to right.

    As in both engines, an empty match counts unless it touches the match before it.
    """
    if dialect == "literal":
        return _find_literal(pattern, text)
    seconds = SECONDS_PER_TEXT + SECONDS_PER_CHARACTER * len(text)
    try:
        return _matcher(pattern, dialect, unicode).find_all(text, seconds)
    except (TimeoutError, MemoryError):
        raise InputError(
            f"The pattern {pattern[:200]!r} backtracks too much: it was stopped on a text of "
            f"{len(text):,} characters that starts {text[:30]!r}. Remove its nested or "
            "overlapping repeats, or make them possessive."
        ) from None


def _find_literal(literal: str, text: str) -> list[Span]:
    spans = []
    start = text.find(literal)
    while start >= 0:
        spans.append((start, start + len(literal)))
        start = text.find(literal, start + (len(literal) or 1))
    return spans


class _Matcher:
    def __init__(self, root: tree.Node) -> None:
        import regex

        nodes = list(tree.walk(root))
        self.can_be_empty = tree.can_be_empty(root)
        self.alphabet = None
        spell = _spell_plainly
        # A backreference has to tell apart characters that are in the same sets.
        if not any(isinstance(node, tree.Backreference) for node in nodes):
            # `regex` scans a class range by range, and \p{L} has 677. Over symbols it has a few.
            self.alphabet = Alphabet(node.ranges for node in nodes if isinstance(node, tree.Chars))
            spell = partial(_spell_symbols, self.alphabet)
        source = write(root, spell, text_end=r"\Z")
        # Its cache has a lock that a fork could catch.
        self.compiled = regex.compile(source, regex.VERSION0, cache_pattern=False)

    def find_all(self, text: str, seconds: float) -> list[Span]:
        """Raises `TimeoutError` once this thread has spent `seconds` on the text.

        `regex` counts the time of every thread, so a search that it stops early is taken up again.
        """
        if self.alphabet is not None:
            text = text.translate(self.alphabet)
        spans: list[Span] = []
        turn = short_turn = min(seconds, _SECONDS_WITH_GIL)
        while True:
            count, began = len(spans), time.thread_time()
            try:
                self._find_more(spans, text, turn)
                return spans
            except TimeoutError:
                spent = time.thread_time() - began
                if spent >= seconds:
                    raise
                if len(spans) > count:
                    seconds, turn = seconds - spent, short_turn
                else:
                    turn = max(2 * turn, 1.25 * seconds)

    def _find_more(self, spans: list[Span], text: str, seconds: float) -> None:
        """Add the matches after `spans`, for `seconds` of the whole process's time."""
        at = spans[-1][1] if spans else 0
        is_slow = seconds > _SECONDS_WITH_GIL
        if not self.can_be_empty:
            for match in self.compiled.finditer(text, at, timeout=seconds, concurrent=is_slow):
                spans.append(match.span())
            return
        # After an empty match `finditer` would try for a longer one in the same place.
        deadline = time.process_time() + seconds
        while at <= len(text):
            if (left := deadline - time.process_time()) <= 0:
                raise TimeoutError
            if not (found := self.compiled.search(text, at, timeout=left, concurrent=is_slow)):
                break
            start, end = found.span()
            if not spans or spans[-1][1] < end:
                spans.append((start, end))
            at = end + (start == end)


def _spell_plainly(chars: tree.Chars) -> str:
    return regex_class(chars.ranges)


def _spell_symbols(alphabet: Alphabet, chars: tree.Chars) -> str:
    return regex_class(of_points(alphabet.symbols_of[chars.ranges]))


@lru_cache(maxsize=128)
def _matcher(pattern: str, dialect: str, unicode: int) -> _Matcher:
    return _Matcher(parse(pattern, dialect, unicode))
