"""The four normalization forms (UAX #15). The tables returned are shared: do not change them."""

from functools import cache

from tokkit.errors import ConfigError, unknown_name
from tokkit.text.unicode.properties import has
from tokkit.text.unicode.tables import check_version, rows, table

Change = tuple[str, int]

_FORMS = ("nfc", "nfd", "nfkc", "nfkd")

# Hangul syllables are composed by arithmetic: a leading consonant, a vowel and maybe a tail.
_SYLLABLE, _LEAD, _VOWEL, _NO_TAIL = 0xAC00, 0x1100, 0x1161, 0x11A7
_LEADS, _VOWELS, _TAILS = 19, 21, 28
_SYLLABLES = _LEADS * _VOWELS * _TAILS


@cache
def _entries(name: str, version: int) -> dict[int, list[int]]:
    # An entry never changes once its character exists, so one table serves every version.
    entries = rows(table("normalization")[name])
    return {point: rest for point, *rest in entries if has("Assigned", chr(point), version)}


@cache
def combining_classes(version: int) -> dict[int, int]:
    """The canonical combining classes that are not 0."""
    return {point: rank for point, (rank,) in _entries("combining", version).items()}


@cache
def decompositions(compatibility: bool, version: int) -> dict[int, tuple[int, ...]]:
    """Each character's full decomposition, except for Hangul syllables."""
    steps = _entries("canonical", version)
    if compatibility:
        steps = steps | _entries("compatibility", version)

    def expand(point: int) -> tuple[int, ...]:
        if point not in steps:
            return (point,)
        return tuple([part for step in steps[point] for part in expand(step)])

    return {point: expand(point) for point in steps}


@cache
def compositions(version: int) -> dict[tuple[int, int], int]:
    """The pairs that NFC joins, except for Hangul."""
    return {
        (parts[0], parts[1]): point
        for point, parts in _entries("canonical", version).items()
        if not has("Full_Composition_Exclusion", chr(point), version)
    }


def normalize(form: str, text: str, version: int) -> str:
    """`text` in the form "nfc", "nfd", "nfkc" or "nfkd"."""
    return "".join([char for char, _ in normalize_changes(form, text, version)])


def normalize_changes(form: str, text: str, version: int) -> list[Change]:
    """The normalized characters, each with how it lines up with `text`.

    0 replaces the next input character, 1 is inserted, and -n replaces one and removes n more.
    As in tokenizers, a reordered mark takes its number along.
    """
    if form not in _FORMS:
        raise ConfigError(unknown_name("normalization form", form, _FORMS))
    check_version(version)
    if text.isascii():
        return [(char, 0) for char in text]
    ranks = combining_classes(version)
    changes = _decompose(text, decompositions("k" in form, version))
    _order_marks(changes, ranks)
    if form.endswith("c"):
        changes = _compose(changes, ranks, compositions(version))
    return [(chr(point), change) for point, change in changes]


def _decompose(text: str, parts_of: dict[int, tuple[int, ...]]) -> list[tuple[int, int]]:
    changes = []
    for point in map(ord, text):
        if 0 <= point - _SYLLABLE < _SYLLABLES:
            head, tail = divmod(point - _SYLLABLE, _TAILS)
            changes += [(_LEAD + head // _VOWELS, 0), (_VOWEL + head % _VOWELS, 1)]
            if tail:
                changes.append((_NO_TAIL + tail, 1))
        elif parts := parts_of.get(point):
            changes += [(part, min(index, 1)) for index, part in enumerate(parts)]
        else:
            changes.append((point, 0))
    return changes


def _order_marks(changes: list[tuple[int, int]], ranks: dict[int, int]) -> None:
    starters = [index for index, (point, _) in enumerate(changes) if point not in ranks]
    start = 0
    for end in [*starters, len(changes)]:
        if end - start > 1:
            changes[start:end] = sorted(changes[start:end], key=lambda mark: ranks[mark[0]])
        start = end + 1


def _compose(
    changes: list[tuple[int, int]], ranks: dict[int, int], pairs: dict[tuple[int, int], int]
) -> list[tuple[int, int]]:
    composed: list[tuple[int, int]] = []
    starter = -1  # the index in `composed` of the last character of class 0
    last_rank = 0
    for point, change in changes:
        rank = ranks.get(point, 0)
        if starter >= 0 and (starter == len(composed) - 1 or last_rank < rank):
            base, base_change = composed[starter]
            if joined := pairs.get((base, point)) or _join_hangul(base, point):
                composed[starter] = (joined, base_change + change - 1)
                continue
        if rank == 0:
            starter = len(composed)
        last_rank = rank
        composed.append((point, change))
    return composed


def _join_hangul(first: int, second: int) -> int | None:
    if 0 <= second - _VOWEL < _VOWELS and 0 <= first - _LEAD < _LEADS:
        return _SYLLABLE + ((first - _LEAD) * _VOWELS + second - _VOWEL) * _TAILS
    if 0 < second - _NO_TAIL < _TAILS and 0 <= first - _SYLLABLE < _SYLLABLES:
        return None if (first - _SYLLABLE) % _TAILS else first + second - _NO_TAIL
    return None
