"""Probes drawn from vocabularies."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, product
from random import Random

from tokkit.conformance.harness.spec_changes import changed_pieces
from tokkit.conformance.harness.spelling import Spelling
from tokkit.spec import Spec
from tokkit.stages.wordpiece import WordPiece

_REPEAT = re.compile(r"(.{1,2}?)\1+", re.DOTALL)
_ADDED_TOKENS = 60
_CHANGED_PIECES = 2_000
_AROUND_CHANGES = 60_000
_WITH_TWO_RIVALS = 8_000
_REPEATED_UNITS = 300
_MIXTURES = 1_000
_AROUND_A_TOKEN = (
    *("{0}", " {0}", "{0} ", "a{0}", "{0}b", "a{0}b", "a {0} b", "a  {0}  b"),
    *("{0}{0}", "{0} {0}", "\n{0}\n", ".{0}.", "\u00e9{0}\u0301"),
)


def every_piece(spellings: Sequence[Spelling]) -> Iterator[str]:
    done: set[str] = set()
    for spelling in spellings:
        for piece in spelling.spec.model.ids:
            if piece not in done:
                yield from spelling.contexts(piece)
        done.update(spelling.spec.model.ids)


def around_added_tokens(specs: Sequence[Spec], chance: Random) -> Iterator[str]:
    """Every added token, and many of them next to spaces, letters and each other."""
    sets = [{replace(token, id=0) for token in spec.added_tokens} for spec in specs]
    contents = sorted({token.content for tokens in sets for token in tokens})
    changed = sorted({token.content for token in sets[0] ^ sets[-1]})
    yield from contents
    for group in (changed, contents):
        for content in chance.sample(group, min(len(group), _ADDED_TOKENS)):
            yield from (form.format(content) for form in _AROUND_A_TOKEN)
            wide = re.sub("[!-~]", lambda hit: chr(ord(hit[0]) + 0xFEE0), content)
            yield from (content.upper(), content.lower(), content[:-1], wide)


def runs(spellings: Sequence[Spelling], chance: Random) -> Iterator[str]:
    """Repeats, which the same pieces cover in several orders, and words at a model's limit."""
    for spelling in spellings:
        model, pieces = spelling.spec.model, spelling.spec.model.ids
        has_affixes = spelling.prefix or spelling.suffix
        repeats = map(_REPEAT.fullmatch, map(spelling.bare, pieces) if has_affixes else pieces)
        units = sorted({text for hit in repeats if hit for text in spelling.texts(hit[1])[:1]})
        common = [unit for unit in units if len(unit) == 1 and unit.isascii()]
        for unit in common + chance.sample(units, min(len(units), _REPEATED_UNITS)):
            # Rounding depends on the score so far, so what comes before can turn a tie.
            for before, count in product(("", "5", "a ", "a 5"), (2, 3, 4, 5, 6, 7, 9, 12, 17, 33)):
                yield before + unit * count
        limit = model.max_word_length if isinstance(model, WordPiece) else 0
        if 0 < limit < 10_000:
            yield from (c * size for c in "aes1" for size in (limit - 1, limit, limit + 1))


def mixtures(spellings: Sequence[Spelling], chance: Random) -> Iterator[str]:
    """Random pieces side by side, with spaces and unknown characters between them."""
    glue = ("", "", "", "", " ", " ", "  ", "\n", "'", "\U00013000", "\U00013000\U00013001")
    for spelling in spellings:
        pieces = list(spelling.spec.model.ids)
        for _ in range(_MIXTURES if pieces else 0):
            parts = chance.choices(pieces, k=chance.randint(2, 4))
            texts = (text for part in parts for text in spelling.texts(spelling.bare(part))[:1])
            yield "".join(text + chance.choice(glue) for text in texts)


def around_changes(spellings: Sequence[Spelling], chance: Random) -> Iterator[str]:
    """Texts in which a piece whose merge, rank or score differs competes with its neighbours."""
    changed = changed_pieces(spellings[0].spec, spellings[-1].spec)[:_CHANGED_PIECES]
    if not changed:
        return
    overlaps = _Overlaps({s.bare(piece) for s in spellings for piece in s.spec.model.ids}, chance)
    share = _AROUND_CHANGES // len(changed)
    for piece in changed:
        spelling = next(s for s in spellings if piece in s.spec.model.ids)
        yield from spelling.contexts(piece)
        for spelled in islice(overlaps.around(spelling.bare(piece), share), share):
            for text in spelling.texts(spelled)[:4]:
                yield text
                if spelling.marks_spaces or spelling.prefix:
                    yield spelling.neighbour + text
                if spelling.suffix:
                    yield text + spelling.neighbour


class _Overlaps:
    """Finds the pieces that could take a character from either end of a string."""

    def __init__(self, pieces: set[str], chance: Random) -> None:
        self._forward = sorted(pieces)
        self._backward = sorted(piece[::-1] for piece in pieces)
        self._chance = chance

    def around(self, piece: str, wanted: int) -> Iterator[str]:
        """`piece` with one rival, then with two: at both ends, or one behind the other."""
        limit = max(wanted // (4 * len(piece) or 1), 1)
        after = self._tails(self._forward, piece, limit)
        before = [tail[::-1] for tail in self._tails(self._backward, piece[::-1], limit)]
        singles = [piece + tail for tail in after] + [head + piece for head in before]
        yield from singles
        yield from (piece * 2, piece * 3)
        choose = self._chance.choice
        for _ in range(min(30 * len(singles), _WITH_TWO_RIVALS)):
            text = choose(singles)
            if choose((True, False)):
                yield text + choose(self._tails(self._forward, text, 1) or [""])
            else:
                yield choose(self._tails(self._backward, text[::-1], 1) or [""])[::-1] + text

    def _tails(self, pieces: list[str], text: str, limit: int) -> list[str]:
        """What each piece that starts with an end of `text` adds: `limit` for each end."""
        tails: list[str] = []
        for end in (text[start:] for start in range(len(text))):
            first = bisect_left(pieces, end + "\0")
            found = range(first, bisect_left(pieces, end + "\U0010ffff", first))
            chosen = found if len(found) <= limit else self._chance.sample(found, limit)
            tails += [pieces[at][len(end) :] for at in chosen]
        return tails
