"""Confining new pieces to the scripts that the caller names."""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate

from tokkit.errors import ConfigError, unknown_name
from tokkit.stages.byte_pieces import spell_bytes, spelled_bytes
from tokkit.stages.characters import MARKER
from tokkit.support.caching import cached_property
from tokkit.text import unicode
from tokkit.text.unicode import sets
from tokkit.training.alphabet import SCRIPT_UNICODE


class ChosenScripts:
    """The characters of some scripts, with the letters and marks that those share with others."""

    def __init__(self, names: str | Iterable[str]) -> None:
        known = {name.lower(): name for _, _, name in unicode.scripts(SCRIPT_UNICODE)}
        given = (
            list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
        )
        if not given:
            raise ConfigError('script needs a name, such as "Hangul". Leave it out to allow all.')
        for name in given:
            if str(name).lower() not in known:
                raise ConfigError(unknown_name("script", str(name), sorted(known.values())))
        self.names = [known[name.lower()] for name in given]
        own = [unicode.ranges(f"sc={name}", SCRIPT_UNICODE) for name in self.names]
        shared = sets.intersection(
            sets.union(*(unicode.ranges(f"scx={name}", SCRIPT_UNICODE) for name in self.names)),
            sets.union(unicode.ranges("L", SCRIPT_UNICODE), unicode.ranges("M", SCRIPT_UNICODE)),
        )
        self._ranges = sets.union(shared, *own)
        chars = sets.regex_class(self._ranges)
        self._char = re.compile(chars)
        self._piece = re.compile(f"{MARKER}?{chars}*")
        self._run = re.compile(f" ?{chars}+")

    def __str__(self) -> str:
        return " or ".join(self.names)

    def occurs_in(self, text: str) -> bool:
        return self._char.search(text) is not None

    def allows(self, text: str) -> bool:
        """Whether `text` may be part of a new piece: only these scripts, after at most a `▁`."""
        return self._piece.fullmatch(text) is not None

    def byte_runs(self, word: str, ids: list[int], pieces: Sequence[str]) -> list[list[int]]:
        """The runs of a byte-level word's tokens that cover only these scripts, after a space."""
        text = (spelled_bytes(word) or b"").decode(errors="surrogateescape")
        if self._run.fullmatch(text):
            return [ids]
        starts = list(accumulate((len(pieces[token]) for token in ids), initial=0))
        runs, token, chars_done, end = [], 0, 0, 0
        for match in self._run.finditer(text):
            start = end + len(text[chars_done : match.start()].encode(errors="surrogateescape"))
            chars_done, end = match.end(), start + len(match[0].encode())
            while token < len(ids) and starts[token] < start:
                token += 1
            first = token
            while token < len(ids) and starts[token + 1] <= end:
                token += 1
            runs.append(ids[first:token])
        return runs

    def begins_in(self, piece: str) -> bool:
        """Whether a byte-level piece holds the first two bytes of one of these characters.

        Any other part of a character is also part of those of many other scripts.
        """
        return any(piece[at : at + n] in self._heads for at in range(len(piece)) for n in (1, 2))

    @cached_property
    def _heads(self) -> set[str]:
        points = (point for first, last in self._ranges for point in range(first, last + 1))
        return set(map(spell_bytes, {chr(point).encode()[:2] for point in points}))
