"""Named groups of texts, read as one stream in set shares."""

import heapq
import math
import warnings
from collections.abc import Iterable, Iterator, Mapping
from numbers import Real
from random import Random
from typing import NamedTuple

from tokkit.errors import ConfigError, InputError, InputWarning, unknown_name
from tokkit.support import arguments

_NEAR_ENOUGH = 0.9  # of a share, or of the budget


class _Turn(NamedTuple):
    due: float
    """A group's bytes so far, over its share."""
    group: str
    size: int
    text: str | None
    """None marks the group's end."""


class Mix:
    """An iterable of the texts of several groups, which knows the group of each.

    `weights` are shares of the bytes, and always hold: the mix ends when a group runs out, with
    an `InputWarning` if text is left unread. Without weights, the groups give equal bytes, and
    go on when one runs out. `max_bytes` ends the mix sooner. Each group is read from its start,
    in whole texts, and `seed` decides how they interleave. Empty texts are dropped.
    """

    def __init__(
        self,
        groups: Mapping[str, Iterable[str]],
        *,
        weights: Mapping[str, float] | None = None,
        max_bytes: int | None = None,
        seed: int = 0,
    ) -> None:
        if not isinstance(groups, Mapping) or not groups:
            raise ConfigError('A mix takes a mapping from names to texts, such as {"en": texts}.')
        for name, texts in groups.items():
            if not isinstance(name, str) or not name:
                raise ConfigError(f"A group's name must be a string that is not empty: {name!r}.")
            try:
                arguments.require_each_text(texts)
            except InputError as error:
                raise InputError(f"The group {name!r}: {error}") from None
        if type(seed) is not int:
            raise ConfigError(f"seed must be a whole number, not {seed!r}.")
        if max_bytes is not None:
            max_bytes = arguments.positive_int(max_bytes, "max_bytes")
        self.groups = dict(groups)
        """The texts of each group, by its name."""
        self.weights = None if weights is None else _checked_weights(weights, list(groups))
        """Each group's weight, by its name, if weights were given."""
        self.max_bytes, self.seed = max_bytes, seed
        self._was_read = False

    def __iter__(self) -> Iterator[str]:
        return (text for _, text in self.labelled())

    def labelled(self) -> Iterator[tuple[str, str]]:
        """Each text after the name of its group."""
        if self._was_read and any(isinstance(texts, Iterator) for texts in self.groups.values()):
            raise InputError("This mix holds iterators, and was read already. Build it again.")
        self._was_read = True
        turns = heapq.merge(*map(self._turns, self.groups))
        given = dict.fromkeys(self.groups, 0)
        room = self.max_bytes or math.inf
        for _, group, size, text in turns:
            if text is None:
                if self.weights and room and any(turn.text for turn in turns):
                    _warn_of_short_group(group, given)
                    return
            elif size > room:
                self._check_shares(given)
                return
            else:
                given[group] += size
                room -= size
                yield group, text

    def _turns(self, group: str) -> Iterator[_Turn]:
        """A text is due at a random point within its bytes, so no group is a whole text ahead."""
        draw, share, done = Random(f"{self.seed} {group}").random, self._share(group), 0
        for row, text in enumerate(self.groups[group]):
            try:
                size = len(arguments.check_text(text, row).encode())
            except InputError as error:
                raise InputError(f"The group {group!r}: {error}") from None
            if size:
                yield _Turn((done + size * draw()) / share, group, size, text)
                done += size
        if not done:
            raise InputError(
                f"The group {group!r} is empty. Check that its files hold text, and that an "
                "iterator has not been read already."
            )
        yield _Turn(done / share, group, 0, None)

    def _share(self, group: str) -> float:
        return self.weights[group] / sum(self.weights.values()) if self.weights else 1.0

    def _check_shares(self, given: Mapping[str, int]) -> None:
        """Whole texts can fill the budget only roughly."""
        budget = self.max_bytes or 0
        is_off = sum(given.values()) < _NEAR_ENOUGH * budget or any(
            size < (_NEAR_ENOUGH * budget * self._share(group) if self.weights else 1)
            for group, size in given.items()
        )
        if is_off:
            _warn(
                f"The texts are too long to share out max_bytes={budget} as asked. The mix has "
                f"{_listed(given)}. Raise max_bytes, or cut the texts shorter."
            )

    def __repr__(self) -> str:
        return f"<Mix of {', '.join(map(repr, self.groups))}>"


def in_parts(mix: Mix, characters: int) -> Iterator[tuple[str, list[str]]]:
    """Lists of one group's texts, with its name. About that many characters are held at once."""
    parts: dict[str, list[str]] = {group: [] for group in mix.groups}
    sizes, held = dict.fromkeys(mix.groups, 0), 0
    for group, text in mix.labelled():
        parts[group].append(text)
        sizes[group] += (size := len(text) + 16)  # a string costs more than its characters
        held += size
        if held >= characters:
            fullest = max(sizes, key=sizes.__getitem__)
            yield fullest, parts[fullest]
            held -= sizes[fullest]
            parts[fullest], sizes[fullest] = [], 0
    yield from ((group, part) for group, part in parts.items() if part)


def require_whole(mix: Mix) -> None:
    """Refuse parallel text that would be cut by bytes, and so at other places in each group."""
    if mix.weights or mix.max_bytes:
        raise ConfigError("Parallel text is read whole. Drop its weights and max_bytes.")


def require_same_amount(texts: Mapping[str, int]) -> None:
    """Refuse parallel text whose groups have different numbers of texts."""
    if len(set(texts.values())) > 1:
        counts = ", ".join(f"{group!r} has {number:,}" for group, number in texts.items())
        raise InputError(
            f"Parallel text must say the same in each group, but the numbers of texts differ: "
            f"{counts}. If only the line breaks differ, give each group whole documents."
        )


def _checked_weights(weights: Mapping[str, float], groups: list[str]) -> dict[str, float]:
    if not isinstance(weights, Mapping):
        raise ConfigError(f"weights must map each group's name to a number, not {weights!r}.")
    for group, weight in weights.items():
        if group not in groups:
            raise ConfigError(unknown_name("group", group, groups))
        if isinstance(weight, bool) or not isinstance(weight, Real) or not 1e-30 < weight < 1e30:
            raise ConfigError(f"The weight of {group!r} must be a number above 0, not {weight!r}.")
    if missing := [group for group in groups if group not in weights]:
        raise ConfigError(f"The group {missing[0]!r} has no weight. Weigh every group, or none.")
    return {group: float(weights[group]) for group in groups}


def _warn_of_short_group(group: str, given: Mapping[str, int]) -> None:
    _warn(
        f"The group {group!r} ran out, so the mix ends early to keep its weights. It has "
        f"{_listed(given)}. To read more of the others, lower that weight, or add text to it."
    )


def _listed(given: Mapping[str, int]) -> str:
    return ", ".join(f"{size:,} bytes of {group!r}" for group, size in given.items())


def _warn(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=1)
