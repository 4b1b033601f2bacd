"""Korean morphemes, from the Kiwi analyser."""

import threading
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from tokkit import DifferenceWarning
from tokkit.plugin import Aligned, Splitter, fork_guard, missing_extra

_PURPOSE = "Splitting into morphemes"
# The one character, other than whitespace, for which Kiwi gives no morpheme.
_BRAILLE_BLANK = "\u2800"


@cache
def installed_analyser() -> str | None:
    """The versions of the analyser and of its model, which both decide the result."""
    from importlib.metadata import PackageNotFoundError, version

    try:
        return f"kiwipiepy {version('kiwipiepy')}, model {version('kiwipiepy_model')}"
    except PackageNotFoundError:
        return None


@dataclass(frozen=True)
class Morphemes(Splitter):
    """Each morpheme in its dictionary form. Those of a contraction, as in 했다, share its span."""

    kind = "morphemes"
    analyser: str
    keep_braille_blank: bool = False
    """Make each U+2800 a word. Otherwise it is dropped, as a space is."""

    @staticmethod
    def installed(keep_braille_blank: bool) -> "Morphemes":
        if (analyser := installed_analyser()) is None:
            raise missing_extra(_PURPOSE, "korean")
        return Morphemes(analyser, keep_braille_blank)

    def validate(self) -> None:
        if installed_analyser() not in (None, self.analyser):
            warnings.warn(
                f"This tokenizer was made with {self.analyser}, but {installed_analyser()} is "
                "installed, so some texts may get other ids. Install the first, or train again.",
                DifferenceWarning,
                stacklevel=2,
            )

    def split(self, text: Aligned) -> Iterator[Aligned]:
        start = 0
        while self.keep_braille_blank and (blank := text.text.find(_BRAILLE_BLANK, start)) >= 0:
            yield from _morphemes(text[start:blank])
            yield text[blank : blank + 1]
            start = blank + 1
        yield from _morphemes(text[start:])


def _morphemes(text: Aligned) -> Iterator[Aligned]:
    if not text:
        return
    with fork_guard, _lock:
        morphemes = [(m.form, m.start, m.end) for m in _kiwi().tokenize(text.text)]
    for form, start, end in morphemes:
        end = min(end, len(text))
        yield Aligned(form, [text.span(min(start, end), end)] * len(form))


@cache
def _kiwi() -> Any:
    try:
        from kiwipiepy import Kiwi
    except ImportError:
        raise missing_extra(_PURPOSE, "korean") from None
    # No thread pool, which would not survive a fork. Kiwi warns that 0 once meant every core.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return Kiwi(num_workers=0)


_lock = threading.Lock()
