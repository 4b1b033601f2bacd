"""The calls of `tiktoken.Encoding`, on any tokenizer. It needs no tiktoken."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal

from tokkit.errors import InputError
from tokkit.stages.byte_pieces import BYTE_PIECES
from tokkit.support import arguments
from tokkit.support.caching import cached_property

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from tokkit.tokenizer import Tokenizer

Specials = Literal["all"] | Collection[str]
_BYTE_PIECES = frozenset(BYTE_PIECES)


class MissingToken(InputError, KeyError):
    """tiktoken's callers catch `KeyError` for a token that is not there."""

    __str__ = InputError.__str__


class TiktokenEncoding:
    """As in tiktoken, a special token's spelling is an error unless the call says what it means."""

    def __init__(self, tok: Tokenizer) -> None:
        self._tok = tok
        self.name = f"tokkit-{tok.spec.model.kind}"
        """`tokkit-` and the model's kind."""
        self.n_vocab = tok.vocab_size
        """The tokenizer's `vocab_size`."""
        self.max_token_value = tok.vocab_size - 1
        """The highest id."""
        self.special_tokens_set = set(tok.special_tokens)
        """The spellings of the special tokens."""

    def __repr__(self) -> str:
        return f"<Encoding {self.name!r}>"

    @property
    def eot_token(self) -> int:
        """The id of `<|endoftext|>`, or else of the eos token."""
        special = self._tok.special_tokens
        token = special.get("<|endoftext|>", special.get(self._tok.spec.roles.get("eos_token", "")))
        if token is None:
            raise MissingToken("This tokenizer has no token for the end of a text.")
        return token

    def is_special_token(self, token: int) -> bool:
        """Whether the id is a special token's."""
        return token in self._tok.special_tokens.values()

    def encode(
        self, text: str, *, allowed_special: Specials = (), disallowed_special: Specials = "all"
    ) -> list[int]:
        """The ids of a text. One that spells a disallowed token is an `InputError`."""
        allowed = self._checked([text], allowed_special, disallowed_special)
        return self._tok.encode(text, allowed_special=allowed)

    def encode_ordinary(self, text: str) -> list[int]:
        """The ids of a text, with special tokens' spellings as plain text."""
        return self._tok.encode(text)

    def encode_to_numpy(
        self, text: str, *, allowed_special: Specials = (), disallowed_special: Specials = "all"
    ) -> NDArray[np.uint32]:
        """As `encode`, in an array."""
        allowed = self._checked([text], allowed_special, disallowed_special)
        return self._tok.encode_flat([text], allowed_special=allowed)[0]

    def encode_batch(
        self,
        text: Iterable[str],
        *,
        num_threads: int | None = None,
        allowed_special: Specials = (),
        disallowed_special: Specials = "all",
    ) -> list[list[int]]:
        """As `encode`, for each text."""
        arguments.require_texts(text)
        texts = list(text)
        allowed = self._checked(texts, allowed_special, disallowed_special)
        return self._tok.encode_batch(texts, allowed_special=allowed, threads=num_threads)

    def encode_ordinary_batch(
        self, text: Iterable[str], *, num_threads: int | None = None
    ) -> list[list[int]]:
        """As `encode_ordinary`, for each text."""
        return self._tok.encode_batch(text, threads=num_threads)

    def encode_single_token(self, text_or_bytes: str | bytes) -> int:
        """The id of the token with just these bytes, or a `KeyError`."""
        data = text_or_bytes.encode() if isinstance(text_or_bytes, str) else text_or_bytes
        if data not in self._ids_by_bytes:
            raise MissingToken(f"{text_or_bytes!r} is not one token.")
        return self._ids_by_bytes[data]

    def decode_bytes(self, tokens: Iterable[int]) -> bytes:
        """The bytes of the text, which may end inside a character."""
        try:
            return self._tok.decode_bytes(tokens)
        except InputError as error:
            raise MissingToken(str(error)) from None

    def decode(self, tokens: Iterable[int], errors: str = "replace") -> str:
        """The text. `errors` is as for `bytes.decode`."""
        return self.decode_bytes(tokens).decode("utf-8", errors)

    def decode_batch(
        self,
        batch: Iterable[Iterable[int]],
        *,
        errors: str = "replace",
        num_threads: int | None = None,
    ) -> list[str]:
        """As `decode`, for each row."""
        return [self.decode(tokens, errors) for tokens in batch]

    def decode_bytes_batch(
        self, batch: Iterable[Iterable[int]], *, num_threads: int | None = None
    ) -> list[bytes]:
        """As `decode_bytes`, for each row."""
        return list(map(self.decode_bytes, batch))

    def decode_single_token_bytes(self, token: int) -> bytes:
        """What the token adds in the middle of a text, its leading space included."""
        alone = self.decode_bytes([token])
        if self._tok.spec.is_byte_level:
            return alone
        return self.decode_bytes([token, token])[len(alone) :]

    def decode_tokens_bytes(self, tokens: Iterable[int]) -> list[bytes]:
        """As `decode_single_token_bytes`, for each id."""
        return list(map(self.decode_single_token_bytes, tokens))

    def decode_with_offsets(self, tokens: Sequence[int]) -> tuple[str, list[int]]:
        """The text, and for each token the first character that holds any of its bytes."""
        text, stream, offsets, size = self.decode(tokens, "strict"), self._tok.decoder(), [], 0
        for token in tokens:
            offsets.append(size)
            size += len(stream.push(token))
        return text, offsets

    def token_byte_values(self) -> list[bytes]:
        """The bytes of each token that is not special, sorted."""
        return sorted(
            d for d, token in self._ids_by_bytes.items() if not self.is_special_token(token)
        )

    @cached_property
    def _ids_by_bytes(self) -> dict[bytes, int]:
        # Where two tokens have the same bytes, a byte piece gives way, and then the higher id.
        entries = sorted((piece in _BYTE_PIECES, token) for piece, token in self._tok.vocab.items())
        found = {self.decode_single_token_bytes(token): token for _, token in reversed(entries)}
        return {name.encode(): token for name, token in self._tok.special_tokens.items()} | found

    def _checked(self, texts: list[Any], allowed: Specials, disallowed: Specials) -> Specials:
        """The allowed tokens that exist, once no text is found to hold a disallowed one."""
        special = self.special_tokens_set
        names = special if allowed == "all" else special.intersection(allowed)
        if banned := frozenset(special - names if disallowed == "all" else disallowed or ()):
            search = _any_of(banned).search
            for text in texts:
                if isinstance(text, str) and (found := search(text)):
                    raise InputError(
                        f"The text holds the disallowed special token {found[0]!r}. To encode it "
                        f"as that token, pass allowed_special={{{found[0]!r}}}; as plain text, "
                        "pass disallowed_special=()."
                    )
        return names or ()


@lru_cache(32)
def _any_of(tokens: frozenset[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, sorted(tokens))))
