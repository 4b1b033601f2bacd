"""`Encoding.char_to_token` and its kin, answered from a row's fields."""

from tokkit.drop_in.accelerated.rows import LeftToBackend, Rows

Span = tuple[int, int]


class Lookups:
    """Stands for the `Encoding` of one row. Raises `LeftToBackend` for an unusual argument."""

    def __init__(self, rows: Rows, row: int) -> None:
        self._rows, self._row = rows, range(row, row + 1)
        (self._sequences,) = rows.column("sequence_ids", self._row)

    def token_to_sequence(self, token: int) -> int | None:
        if _whole(token) >= len(self._sequences):
            raise LeftToBackend
        return self._sequences[token]  # type: ignore[no-any-return]

    def token_to_word(self, token: int) -> int | None:
        return None if self.token_to_sequence(token) is None else self._words()[token]

    def token_to_chars(self, token: int) -> Span | None:
        return None if self.token_to_sequence(token) is None else self._offsets()[token]

    def char_to_token(self, char: int, sequence: int) -> int | None:
        char, offsets = _whole(char), self._offsets()
        for token in self._tokens_of(sequence):
            start, end = offsets[token]
            if start <= char < end:
                return token
        return None

    def char_to_word(self, char: int, sequence: int) -> int | None:
        token = self.char_to_token(char, sequence)
        return None if token is None else self._words()[token]

    def word_to_tokens(self, word: int, sequence: int) -> Span | None:
        tokens = self._tokens_of(sequence)
        words = self._words()[tokens.start : tokens.stop]
        if not (count := words.count(_whole(word))):
            return None
        start = tokens.start + words.index(word)
        return start, start + count

    def word_to_chars(self, word: int, sequence: int) -> Span | None:
        if (tokens := self.word_to_tokens(word, sequence)) is None:
            return None
        offsets = self._offsets()
        return offsets[tokens[0]][0], offsets[tokens[1] - 1][1]

    def _tokens_of(self, sequence: int) -> range:
        if not (count := self._sequences.count(_whole(sequence))):
            raise LeftToBackend  # tokenizers may then search the whole row
        start = self._sequences.index(sequence)
        return range(start, start + count)

    def _words(self) -> list[int | None]:
        return self._rows.column("word_ids", self._row)[0]

    def _offsets(self) -> list[Span]:
        if not self._rows.has_exact_offsets():
            raise LeftToBackend
        return self._rows.column("offsets", self._row)[0]


def _whole(number: int) -> int:
    if type(number) is not int or not 0 <= number < 1 << 32:
        raise LeftToBackend
    return number
