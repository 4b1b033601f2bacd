"""What `extend` has settled before a model's own way of learning takes over."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from tokkit.spec import Spec
from tokkit.training.merges.task import MergeTask
from tokkit.vocab.resize.counted_text import Sample
from tokkit.vocab.resize.editing import marks
from tokkit.vocab.resize.scripts import Scripts

Grown = tuple[Spec, list[tuple[int, ...]]]
"""The extended spec; and for each new id, the ids that it was joined from, if it was."""


@dataclass(frozen=True)
class Growth:
    sample: Sample
    add: int
    """How many pieces to add, `characters` included."""
    scripts: Scripts | None
    reserved: frozenset[str]
    """What no new piece may equal."""
    characters: list[str]
    """The single characters to add, marked as the model marks them."""
    groups: Mapping[str, int]
    """As in `Alphabet`, for each character of the texts that a new piece may hold."""


def symbol_counts(sample: Sample) -> Counter[tuple[str, str]]:
    """The count of each (character as the model spells it at its place, bare character)."""
    model = sample.spec.model
    prefix, suffix = marks(model)
    separate = getattr(model, "separate_suffix", False)
    spell = MergeTask(alphabet=(), prefix=prefix, suffix=suffix, separate_suffix=separate).spell
    counts: Counter[tuple[str, str]] = Counter()
    for (char, first, last), count in sample.words._places.items():
        counts[spell(char, first, last), char] += count
    return counts
