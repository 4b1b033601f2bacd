"""The named ways in which a backend or format departs from a spec."""

import inspect
import warnings
from collections.abc import Callable, Iterable
from dataclasses import field
from typing import Any, Literal

from tokkit.errors import DifferenceWarning
from tokkit.spec import Spec
from tokkit.support.frozen import frozen

Aspect = Literal["ids", "offsets", "decoded"]
_OWN_PACKAGES = ("tokkit", "tokkit_plugins")


@frozen(kw_only=True)
class Mismatch:
    """One input on which a library and the spec disagree."""

    spec: Spec
    """The tokenizer that both ran."""
    aspect: Aspect
    """What differs: "ids", "offsets" or "decoded"."""
    text: str
    """The input."""
    ids: tuple[int, ...]
    """The spec's ids for `text`; for decoded text, those that were decoded, maybe cut short."""
    expected: Any
    """The spec's answer: a list of ids, a list of (start, end), or a string."""
    actual: Any
    """The library's answer, in the same form."""
    add_special_tokens: bool = False
    """As `encode` was given it."""
    allowed_special: frozenset[str] = frozenset()
    """The special tokens that `encode` was allowed to match."""
    skip_special_tokens: bool = False
    """As `decode` was given it."""


@frozen(kw_only=True)
class Difference:
    """A known difference. It excuses only the mismatches that `explains` accepts.

    `explains` sees whole texts as well as shrunk ones, and must look at `actual`: one that accepts
    a wrong answer for plain words fails the check, and excuses nothing.
    """

    name: str
    """A short name with hyphens, by which reports list it."""
    cause: str
    """A sentence that says what the library does."""
    aspect: Aspect
    """The first thing that differs. A difference in ids emits `DifferenceWarning`."""
    library: str
    """The library and the versions in which it was seen."""
    example: str
    """A minimal input."""
    explains: Callable[[Mismatch], bool] = field(compare=False)
    """Whether this difference predicts the mismatch's `actual`."""
    corrupts_text: bool = field(default=False, compare=False)
    """Whether ordinary ids decode to wrong characters, which emits the warning too."""

    @property
    def warns(self) -> bool:
        """Whether it emits `DifferenceWarning`."""
        return self.aspect == "ids" or self.corrupts_text


def warn_of(differences: Iterable[Difference], subject: str) -> None:
    """Emit one `DifferenceWarning` if any of the differences changes ids or corrupts text."""
    if grave := [item for item in differences if item.warns]:
        changes_ids = any(item.aspect == "ids" for item in grave)
        effect = "gives other ids for some texts" if changes_ids else "decodes some tokens wrongly"
        causes = " ".join(f"{item.name}: {item.cause}" for item in grave)
        warn_caller(f"{subject} {effect}. {causes}")


def warn_caller(message: str) -> None:
    warnings.warn(message, DifferenceWarning, stacklevel=level_of_caller())


def level_of_caller() -> int:
    """The first frame outside tokkit. Python warns once a line, so the line must be the user's."""
    level, frame = 0, inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _OWN_PACKAGES:
        level, frame = level + 1, frame.f_back
    return level
