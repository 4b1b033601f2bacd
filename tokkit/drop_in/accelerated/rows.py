"""The rows of one call: its texts' ids, cut into windows, put in the template, and padded."""

from collections.abc import Sequence
from itertools import accumulate, chain, islice
from typing import Any, NamedTuple

from tokkit.drop_in.accelerated.engine import Engine
from tokkit.drop_in.accelerated.layouts import PostProcessor, encoding_from, encoding_of
from tokkit.model_inputs.truncation import Truncation, Window
from tokkit.support.caching import cached_property

_TRACED_BY = {"offsets": "offsets", "word_ids": "word_ids", "tokens": "spellings"}
"""The kernel's method for each field of an `Encoding` that needs the text."""


class LeftToBackend(ValueError):
    """tokkit cannot answer this call exactly, or the backend has an error to raise for it."""


class Padding(NamedTuple):
    """The arguments of `Encoding.pad`."""

    length: int
    direction: str
    pad_id: int
    pad_type_id: int
    pad_token: str


class Rows:
    """`texts` has the first text of every example, then the second of each if there are pairs.

    Only the ids are found at once. Every other field is worked out when it is asked for.
    """

    padding: Padding | None = None
    windows: list[tuple[int, Window]] | None = None
    """Each row's example and its tokens, if any example had to be cut."""
    _truncation: dict[str, Any] | None = None

    def __init__(
        self,
        engine: Engine,
        processor: PostProcessor,
        texts: list[Any],
        is_pair: bool,
        in_words: bool,
        add_special_tokens: bool,
        wants_offsets: bool,
    ) -> None:
        if (layout := processor.layout(is_pair, add_special_tokens)) is None:
            raise LeftToBackend
        self._engine, self._processor, self._layout = engine, processor, layout
        self._texts, self._is_pair, self._in_words = texts, is_pair, in_words
        self._adds = add_special_tokens
        self._kept: dict[tuple[str, int], list[Any]] = {}
        self._examples = len(texts) // 2 if is_pair else len(texts)
        if in_words:
            words = iter(engine.encode(list(chain.from_iterable(texts))))
            self._by_word = [list(islice(words, len(text))) for text in texts]
            self.ids = [list(chain.from_iterable(text)) for text in self._by_word]
        elif wants_offsets:
            self.ids = list(map(self._traces.ids, range(len(texts))))
        else:
            self.ids = engine.encode(texts)
        sizes = self._sizes = list(map(len, self.ids))
        self._lengths = sizes
        if is_pair:
            self._lengths = [a + b for a, b in zip(sizes, sizes[self._examples :], strict=False)]

    def __len__(self) -> int:
        return len(self._lengths)

    @property
    def longest(self) -> int:
        return max(self._lengths) + self._layout.size

    def truncate(self, max_length: int, strategy: Any, side: Any, stride: int, keep: bool) -> None:
        """With `keep`, what does not fit becomes more rows."""
        if not 0 <= stride < max_length - max(self._processor.size, self._layout.size):
            raise LeftToBackend
        if self.longest <= max_length:
            return
        if strategy == "only_second" and not self._is_pair:
            raise LeftToBackend
        cut = Truncation(max_length, strategy, side, stride if keep or stride else None)
        room = max_length - self._layout.size
        seconds = self._sizes[self._examples :] or [0] * self._examples
        self.windows = []
        for example, (first, second) in enumerate(zip(self._sizes, seconds, strict=False)):
            windows = cut.windows(first, second, room, example)
            self.windows += [(example, window) for window in (windows if keep else windows[:1])]
        self._lengths = [b - a + d - c for _, (a, b, c, d) in self.windows]
        self._truncation = {"max_length": max_length, "stride": stride}
        self._truncation |= {"strategy": strategy, "direction": side}

    def column(self, name: str, rows: range) -> list[list[Any]]:
        """The field `name` of an `Encoding`, for each of these rows."""
        if name == "attention_mask":
            size = self._layout.size
            return self._padded([[1] * (self._lengths[row] + size) for row in rows], name)
        before, _, between, _, after, _ = self._layout.columns[name]
        firsts = self._values(name, rows, False)
        if self._is_pair:
            pairs = zip(firsts, self._values(name, rows, True), strict=True)
            return self._padded([[*before, *a, *between, *b, *after] for a, b in pairs], name)
        return self._padded([[*before, *values, *after] for values in firsts], name)

    def encodings(self, row: int) -> dict[int, Any]:
        """The real `Encoding` of this row, and of every other row of its example."""
        example = self.windows[row][0] if self.windows else row
        texts = map(self._bare_encoding, range(example, len(self._texts), self._examples))
        found = self._runner.post_process(*texts, add_special_tokens=self._adds)
        if self.padding:
            length, *others = self.padding
            found.pad(length, **dict(zip(Padding._fields[1:], others, strict=True)))
        if self.windows is None or len(self) == self._examples:
            return {row: found}
        while row and self.windows[row - 1][0] == example:
            row -= 1
        return dict(enumerate([found, *found.overflowing], row))

    def has_exact_offsets(self) -> bool:
        """Whether `column` gives the offsets that `encodings` does."""
        is_moved = self._engine.trims_by_place and (self._in_words or self.windows)
        return self._engine.trims_once and not is_moved

    @cached_property
    def _traces(self) -> Any:
        """Of every text, or of every word. Whoever asks for one row mostly asks for all."""
        texts = self._texts
        return self._engine.trace(list(chain.from_iterable(texts)) if self._in_words else texts)

    @cached_property
    def _first_words(self) -> list[int]:
        return [0, *accumulate(map(len, self._texts))]

    @cached_property
    def _runner(self) -> Any:
        runner = self._processor.runner()
        if self._truncation:
            runner.enable_truncation(**self._truncation)
        return runner

    def _bare_encoding(self, text: int) -> Any:
        is_second = text >= self._examples
        if not self._in_words:
            return encoding_from(self._traces.encoding_state(text, is_second))
        tokens, words = self._traced("spellings", text), self._traced("word_ids", text)
        offsets = self._traced("untrimmed_offsets", text)
        return encoding_of(self.ids[text], tokens, words, offsets, is_second)

    def _values(self, name: str, rows: range, is_second: bool) -> Sequence[list[Any]]:
        """The part of each row that comes from its first text, or from its second."""
        shift = self._examples if is_second else 0
        column = self._layout.columns[name]
        same = [column.second if is_second else column.first]
        if self.windows is None:
            texts = slice(rows.start + shift, rows.stop + shift)
            if name == "ids":
                return self.ids[texts]
            if name in _TRACED_BY:
                return [self._traced(_TRACED_BY[name], row + shift) for row in rows]
            return [same * size for size in self._sizes[texts]]
        places = [
            (example + shift, *(window[2:] if is_second else window[:2]))
            for example, window in self.windows[rows.start : rows.stop]
        ]
        if name == "ids":
            return [self.ids[text][start:end] for text, start, end in places]
        if name in _TRACED_BY:
            return [self._kept_trace(name, text)[start:end] for text, start, end in places]
        later = [self._layout.later_types[is_second]] if name == "type_ids" else same
        from_left = self._truncation and self._truncation["direction"] == "left"
        return [
            (same if (end == self._sizes[text] if from_left else start == 0) else later)
            * (end - start)
            for text, start, end in places
        ]

    def _kept_trace(self, name: str, text: int) -> list[Any]:
        """A long text has many windows, which share one list."""
        if (name, text) not in self._kept:
            self._kept[name, text] = self._traced(_TRACED_BY[name], text)
        return self._kept[name, text]

    def _traced(self, method: str, text: int) -> list[Any]:
        if not self._in_words:
            return getattr(self._traces, method)(text)  # type: ignore[no-any-return]
        if method == "word_ids":
            return [word for word, ids in enumerate(self._by_word[text]) for _ in ids]
        words = range(*self._first_words[text : text + 2])
        return list(chain.from_iterable(map(getattr(self._traces, method), words)))

    def _padded(self, rows: list[list[Any]], name: str) -> list[list[Any]]:
        if self.padding is None:
            return rows
        length, direction, pad_id, type_id, token = self.padding
        own = {"ids": pad_id, "type_ids": type_id, "tokens": token, "attention_mask": 0}
        fill = [own[name] if name in own else self._layout.columns[name].padding]
        if direction == "left":
            return [fill * (length - len(row)) + row for row in rows]
        for row in rows:
            row += fill * (length - len(row))
        return rows
