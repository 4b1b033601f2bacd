"""Which tokens of a text, or of a pair, go into each row. The rules are those of tokenizers."""

from dataclasses import dataclass
from typing import Literal

from tokkit.errors import ConfigError, InputError
from tokkit.records import Record
from tokkit.stages.template import Template, TemplatePart

Side = Literal["left", "right"]
Strategy = Literal["longest_first", "only_first", "only_second"]

Window = tuple[int, int, int, int]
"""A half-open range of the first text's tokens, then one of the second's."""


@dataclass(frozen=True)
class Truncation(Record):
    """The fields are named as the arguments that set them."""

    max_length: int
    truncation: Strategy = "longest_first"
    truncation_side: Side = "right"
    stride: int | None = None
    """The tokens that neighbouring windows share. With None, what does not fit is dropped."""

    def validate(self) -> None:
        if self.max_length < 1:
            raise ConfigError(f"max_length must be 1 or more, not {self.max_length}.")
        if self.stride is not None and self.stride < 0:
            raise ConfigError(f"stride must be 0 or more, not {self.stride}.")

    def room(self, parts: tuple[TemplatePart, ...]) -> int:
        """How many tokens of the texts fit beside the template's own."""
        fixed = sum(len(part.ids) for part in parts)
        if fixed > self.max_length:
            raise ConfigError(
                f"max_length={self.max_length} cannot hold the {fixed} tokens of the template. "
                f"Use max_length={fixed + 1} or more."
            )
        return self.max_length - fixed

    def windows(self, first: int, second: int, room: int, row: int) -> list[Window]:
        """The windows of texts with these numbers of tokens. `row` is for messages."""
        if first + second <= room:
            return [(0, first, 0, second)]
        keep_first, keep_second = self._shares(first, second, room, row)
        firsts, seconds = (
            self._ranges(first, keep_first, row),
            self._ranges(second, keep_second, row),
        )
        pairs = [(*a, *b) for a in firsts for b in seconds]
        return [pairs[0], *pairs[len(seconds) :], *pairs[1 : len(seconds)]]

    def _shares(self, first: int, second: int, room: int, row: int) -> tuple[int, int]:
        if self.truncation == "longest_first" or not room:
            shorter = min(first, second, room // 2)
            return (room - shorter, shorter) if first > second else (shorter, room - shorter)
        whole = second if self.truncation == "only_first" else first
        if whole >= room:
            raise InputError(
                f"Text {row} does not fit max_length={self.max_length} with "
                f"truncation={self.truncation!r}: the text that may not be cut has {whole} tokens. "
                'Raise max_length, or use truncation="longest_first".'
            )
        return (room - whole, whole) if self.truncation == "only_first" else (whole, room - whole)

    def _ranges(self, length: int, size: int, row: int) -> list[tuple[int, int]]:
        if length <= size:
            return [(0, length)]
        if self.stride is None:
            starts = range(1)
        elif self.stride < size:
            starts = range(0, length - self.stride, size - self.stride)
        else:
            raise InputError(
                f"stride={self.stride} must be less than the {size} tokens that a window of text "
                f"{row} has room for. Lower stride, or raise max_length."
            )
        ranges = [(start, min(start + size, length)) for start in starts]
        if self.truncation_side == "left":
            return [(length - end, length - start) for start, end in ranges]
        return ranges


def template_parts(
    template: Template, *, is_pair: bool, add_special_tokens: bool
) -> tuple[TemplatePart, ...]:
    """Without its fixed ids, a template still gives each text its type."""
    parts = template.pair if is_pair else template.single
    return parts if add_special_tokens else tuple(part for part in parts if part.sequence)
