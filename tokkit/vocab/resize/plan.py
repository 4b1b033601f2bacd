"""What `extend` has settled before a model's own way of learning takes over."""

from collections.abc import Mapping
from dataclasses import dataclass

from tokkit.spec import Spec
from tokkit.vocab.resize.counted_text import CountedText
from tokkit.vocab.resize.scripts import ChosenScripts

Grown = tuple[Spec, list[tuple[int, ...]]]
"""The extended spec; and for each new id, the ids that it was joined from, if it was."""


@dataclass(frozen=True)
class Plan:
    counted: CountedText
    add: int
    """How many pieces to add, `characters` included."""
    scripts: ChosenScripts | None
    reserved: frozenset[str]
    """What no new piece may equal."""
    characters: list[str]
    """The single characters to add, marked as the model marks them."""
    groups: Mapping[str, int]
    """As in `Alphabet`, for each character of the texts that a new piece may hold."""
