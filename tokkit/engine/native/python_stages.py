"""Lets the kernel call a stage that it lacks. Text crosses over as (text, spans)."""

from collections.abc import Sequence
from typing import Any

from tokkit.stages.aligned import Aligned, Span
from tokkit.stages.base import Normalizer, Splitter
from tokkit.stages.pattern import Pattern
from tokkit.support.kernel import kernel

Plain = tuple[str, Sequence[Span]]


class PythonStages:
    """Wraps the Python stages of one pipeline, and remembers what they need."""

    def __init__(self) -> None:
        self.are_called = False
        self.need_spans = False

    def normalizer(self, stage: Normalizer) -> Any:
        def normalize(text: str, spans: list[Span]) -> Plain:
            result = stage.normalize(Aligned(text, spans))
            return result.text, result.spans

        self.are_called = self.need_spans = True
        return kernel.python_normalizer(normalize)

    def splitter(self, stage: Splitter) -> Any:
        def split(text: str, spans: list[Span]) -> list[Plain]:
            return [(word.text, word.spans) for word in stage.split(Aligned(text, spans))]

        self.are_called = self.need_spans = True
        return kernel.python_splitter(split)

    def finder(self, pattern: Pattern) -> Any:
        self.are_called = True
        return kernel.python_finder(pattern.find_all)
