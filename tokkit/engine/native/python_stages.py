"""Lets the kernel call a stage that it lacks. Text crosses over as (text, spans)."""

import warnings
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from tokkit.stages.aligned import Aligned, Span
from tokkit.stages.base import Normalizer, Splitter
from tokkit.stages.pattern import Pattern
from tokkit.support.kernel import kernel

Plain = tuple[str, Sequence[Span]]


class PythonStages:
    """Wraps the Python stages of one pipeline, and remembers what they need."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.need_spans = False

    def normalizer(self, stage: Normalizer) -> Any:
        def normalize(text: str, spans: list[Span]) -> Plain:
            result = stage.normalize(Aligned(text, spans))
            return result.text, result.spans

        self.names.append(f"the normalizer {stage.kind}")
        self.need_spans = True
        return kernel.python_normalizer(normalize)

    def splitter(self, stage: Splitter) -> Any:
        def split(text: str, spans: list[Span]) -> list[Plain]:
            return [(word.text, word.spans) for word in stage.split(Aligned(text, spans))]

        self.names.append(f"the splitter {stage.kind}")
        self.need_spans = True
        return kernel.python_splitter(split)

    def finder(self, pattern: Pattern, *, reason: str) -> Any:
        shown = pattern.source if len(pattern.source) <= 200 else pattern.source[:200] + "..."
        self.names.append(f"the pattern {shown!r} ({reason})")
        _warn_once(shown, reason)
        return kernel.python_finder(pattern.find_all)


@lru_cache(maxsize=1024)
def _warn_once(pattern: str, reason: str) -> None:
    warnings.warn(
        f"The kernel cannot run the pattern {pattern!r}: {reason}. It runs in Python, with the "
        "same ids, but far slower and on one thread. Rewrite the pattern to get the speed back.",
        RuntimeWarning,
        stacklevel=2,
    )
