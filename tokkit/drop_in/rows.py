"""One row of a batch, with the queries that transformers makes of a `tokenizers.Encoding`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tokkit.engine.encoding import Encoder
from tokkit.errors import UnsupportedError
from tokkit.model_inputs.truncation import Window
from tokkit.stages.template import TemplatePart
from tokkit.support.caching import cached_property

if TYPE_CHECKING:
    from tokkit.tokenizer import Tokenizer

Span = tuple[int, int]


@dataclass(frozen=True)
class Reader:
    """Encodes the texts of one batch again, for the details that few callers ask for."""

    tok: Tokenizer
    allowed: frozenset[str]

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.tok.spec, self.allowed)


class EncodedText:
    """One text, or the words of one, with its ids."""

    def __init__(self, reader: Reader, text: str | Sequence[str], ids: list[int]) -> None:
        self._reader: Reader | None = reader
        self.text = text
        self.ids = ids

    def __getstate__(self) -> dict[str, Any]:
        # A batch that leaves a worker must not take the whole tokenizer along.
        return vars(self) | {"_reader": None}

    @property
    def reader(self) -> Reader:
        if self._reader is None:
            raise UnsupportedError(
                "This batch was pickled without its tokenizer. Ask for its tokens, offsets and "
                "word ids before that."
            )
        return self._reader

    @cached_property
    def offsets(self) -> list[Span]:
        tok, allowed = self.reader.tok, self.reader.allowed
        words = [self.text] if isinstance(self.text, str) else self.text
        return [
            (t.start, t.end) for word in words for t in tok.segment(word, allowed_special=allowed)
        ]

    @cached_property
    def word_ids(self) -> list[int]:
        if isinstance(self.text, str):
            encoder = self.reader.encoder
            sizes = [
                len(encoder.tokenize(word.text)) if added is None else 1
                for added, word in encoder.words(self.text)
            ]
        else:
            tok, allowed = self.reader.tok, self.reader.allowed
            sizes = [tok.count(word, allowed_special=allowed) for word in self.text]
        return [word for word, size in enumerate(sizes) for _ in range(size)]


class Row:
    """Runs of tokens, each a part of the template or the padding."""

    def __init__(
        self, sources: Sequence[EncodedText], parts: Sequence[TemplatePart], window: Window
    ) -> None:
        self.n_sequences = len(sources)
        self._sources = sources
        self._parts = parts
        self._slices = slice(*window[:2]), slice(*window[2:])
        self._before = self._after = self._pad_type_id = 0
        self.ids: list[int] = []
        for part in parts:
            second = part.sequence == "B"
            self.ids += sources[second].ids[self._slices[second]] if part.sequence else part.ids

    def __len__(self) -> int:
        return len(self.ids)

    def pad(self, width: int, side: str, pad_id: int, pad_type_id: int) -> None:
        missing = max(width - len(self.ids), 0)
        self._before, self._after = (missing, 0) if side == "left" else (0, missing)
        self._pad_type_id = pad_type_id
        self.ids = [pad_id] * self._before + self.ids + [pad_id] * self._after

    def _by_part(self, value: Callable[[TemplatePart], Any], padding: Any) -> list[Any]:
        values = [padding] * self._before
        for part in self._parts:
            kept = self._slices[part.sequence == "B"]
            values += [value(part)] * (kept.stop - kept.start if part.sequence else len(part.ids))
        return values + [padding] * self._after

    def _by_token(self, name: str, elsewhere: Any) -> list[Any]:
        values = [elsewhere] * self._before
        for part in self._parts:
            if part.sequence:
                second = part.sequence == "B"
                values += getattr(self._sources[second], name)[self._slices[second]]
            values += [elsewhere] * len(part.ids)
        return values + [elsewhere] * self._after

    @property
    def attention_mask(self) -> list[int]:
        return self._by_part(lambda part: 1, 0)

    @property
    def type_ids(self) -> list[int]:
        return self._by_part(lambda part: part.type_id, self._pad_type_id)

    @property
    def special_tokens_mask(self) -> list[int]:
        return self._by_part(lambda part: int(part.sequence is None), 1)

    @cached_property
    def sequence_ids(self) -> list[int | None]:
        return self._by_part(lambda part: part.sequence and "AB".index(part.sequence), None)

    @cached_property
    def tokens(self) -> list[str | None]:
        pieces = self._sources[0].reader.tok.spec.pieces
        return [pieces[token] for token in self.ids]

    @cached_property
    def offsets(self) -> list[Span]:
        return self._by_token("offsets", (0, 0))

    @cached_property
    def word_ids(self) -> list[int | None]:
        return self._by_token("word_ids", None)

    def _places(self, sequence: int) -> list[int]:
        return [at for at, found in enumerate(self.sequence_ids) if found == sequence]

    def token_to_sequence(self, token: int) -> int | None:
        return self.sequence_ids[token] if token < len(self) else None

    def token_to_word(self, token: int) -> int | None:
        return self.word_ids[token] if token < len(self) else None

    def token_to_chars(self, token: int) -> Span | None:
        return None if self.token_to_sequence(token) is None else self.offsets[token]

    def char_to_token(self, char: int, sequence: int = 0) -> int | None:
        return next((at for at in self._places(sequence) if char in range(*self.offsets[at])), None)

    def char_to_word(self, char: int, sequence: int = 0) -> int | None:
        token = self.char_to_token(char, sequence)
        return None if token is None else self.word_ids[token]

    def word_to_tokens(self, word: int, sequence: int = 0) -> Span | None:
        places = [at for at in self._places(sequence) if self.word_ids[at] == word]
        return (places[0], places[-1] + 1) if places else None

    def word_to_chars(self, word: int, sequence: int = 0) -> Span | None:
        tokens = self.word_to_tokens(word, sequence)
        return tokens and (self.offsets[tokens[0]][0], self.offsets[tokens[1] - 1][1])
