"""What a post-processor puts around texts, learned by running it."""

import json
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple

from tokenizers import Encoding, Tokenizer, models, processors

_FIRST, _SECOND = 2**32 - 1, 2**32 - 2  # ids that no vocabulary has
_FIELDS = (
    "ids",
    "type_ids",
    "special_tokens_mask",
    "sequence_ids",
    "word_ids",
    "offsets",
    "tokens",
)


class Column(NamedTuple):
    """One field of an `Encoding`. `first`, `second` and `padding` are of a single token."""

    before: list[Any]
    first: Any
    between: list[Any]
    second: Any
    after: list[Any]
    padding: Any


class Layout(NamedTuple):
    size: int
    """The number of tokens that it adds."""
    columns: Mapping[str, Column]
    later_types: tuple[int, int]
    """The type ids of the two texts in each window but their first."""


class PostProcessor:
    """A copy, which later changes to the original do not reach."""

    def __init__(self, state: bytes) -> None:
        self._processor = processors.ByteLevel() if state else None
        if self._processor:
            self._processor.__setstate__(state)
        self.size = self.runner().num_special_tokens_to_add(False)
        self.layout = cache(self._layout)

    def runner(self) -> Any:
        """An empty tokenizer, whose `post_process` truncates and applies the template."""
        runner = Tokenizer(models.WordLevel())
        runner.post_processor = self._processor
        return runner

    def _layout(self, is_pair: bool, add_special_tokens: bool) -> Layout | None:
        """None if a text is left out, repeated, or put before the one that it follows."""
        marks = [_FIRST, _SECOND] if is_pair else [_FIRST]
        texts = [encoding_of([m, m], ["a", "a"], [0, 0], [(0, 1)] * 2, m == _SECOND) for m in marks]
        for text in texts:
            text.truncate(1)
        found = self.runner().post_process(*texts, add_special_tokens=add_special_tokens)
        if [id for id in found.ids if id in marks] != marks:
            return None
        first, second, size = found.ids.index(marks[0]), found.ids.index(marks[-1]), len(found)
        later_types = found.overflowing[0].type_ids[first], found.overflowing[-1].type_ids[second]
        found.pad(size + 1)
        columns = {
            name: Column(
                row[:first],
                row[first],
                row[first + 1 : second],
                row[second],
                row[second + 1 : -1],
                row[-1],
            )
            for name in _FIELDS
            for row in [getattr(found, name)]
        }
        return Layout(size - len(marks), columns, later_types)


post_processor_of = lru_cache(256)(PostProcessor)  # a translation model has one for each language


def encoding_of(
    ids: list[int], tokens: list[str], words: list[int], offsets: list[Any], type_id: int
) -> Any:
    """A real `tokenizers.Encoding` of one text. The class has no constructor."""
    state = {
        "ids": ids,
        "type_ids": [int(type_id)] * len(ids),
        "tokens": tokens,
        "words": words,
        "offsets": offsets,
        "special_tokens_mask": [0] * len(ids),
        "attention_mask": [1] * len(ids),
        "overflowing": [],
        "sequence_ranges": {},
    }
    return encoding_from(json.dumps(state, check_circular=False).encode())


def encoding_from(state: bytes) -> Any:
    encoding = Encoding()
    encoding.__setstate__(state)
    return encoding
