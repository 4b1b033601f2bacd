"""tiktoken's `Encoding`, with the calls that encode taken over."""

import re
from binascii import b2a_base64
from collections.abc import Set
from contextlib import suppress
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import tiktoken

from tokkit.drop_in.twin import twin_of
from tokkit.errors import InputError
from tokkit.stages.characters import longest_of
from tokkit.support import arguments
from tokkit.support.caching import cached_property
from tokkit.text.patterns import known_name
from tokkit.tokenizer import Tokenizer

_NONE: Set[str] = frozenset()


class _Twin(NamedTuple):
    tok: Tokenizer
    """It has no special tokens, since tiktoken lets two of them share an id."""
    special: re.Pattern[str]


class Encoding(tiktoken.Encoding):
    """A call that tokkit cannot do exactly runs in tiktoken, which also raises every error."""

    def __init__(self, name: str, **settings: Any) -> None:
        super().__init__(name, **settings)
        self._keep_tables()

    def encode_ordinary(self, text: str) -> list[int]:
        if twin := self._twin:
            try:
                return twin.tok.encode(text)
            except InputError:  # not a string, or one with a lone surrogate
                pass
        return super().encode_ordinary(text)

    def encode(
        self, text: str, *, allowed_special: Any = _NONE, disallowed_special: Any = "all"
    ) -> list[int]:
        ids = self._ids(text, allowed_special, disallowed_special)
        if ids is not None:
            return ids
        return super().encode(
            text, allowed_special=allowed_special, disallowed_special=disallowed_special
        )

    def encode_to_numpy(
        self, text: str, *, allowed_special: Any = _NONE, disallowed_special: Any = "all"
    ) -> Any:
        import numpy as np

        ids = self._ids(text, allowed_special, disallowed_special)
        if ids is not None:
            array = np.array(ids, np.uint32)
            array.flags.writeable = False  # as tiktoken's is
            return array
        return super().encode_to_numpy(
            text, allowed_special=allowed_special, disallowed_special=disallowed_special
        )

    def encode_ordinary_batch(self, text: list[str], *, num_threads: int = 8) -> list[list[int]]:
        if (twin := self._twin) and _is_batch(text, num_threads):
            with suppress(InputError):
                return twin.tok.encode_batch(text, threads=_threads(num_threads))
        return super().encode_ordinary_batch(text, num_threads=num_threads)

    def encode_batch(
        self,
        text: list[str],
        *,
        num_threads: int = 8,
        allowed_special: Any = _NONE,
        disallowed_special: Any = "all",
    ) -> list[list[int]]:
        options = {"allowed_special": allowed_special, "disallowed_special": disallowed_special}
        if (
            (twin := self._twin)
            and _is_batch(text, num_threads)
            and self._knows(allowed_special, disallowed_special)
        ):
            with suppress(InputError, TypeError):
                plain = ["" if twin.special.search(each) else each for each in text]
                rows = twin.tok.encode_batch(plain, threads=_threads(num_threads))
                pairs = zip(rows, text, strict=True)
                return [row or self.encode(each, **options) for row, each in pairs]
        return super().encode_batch(text, num_threads=num_threads, **options)

    def __getstate__(self) -> object:
        is_registered = self._core_bpe is getattr(
            tiktoken.registry.ENCODINGS.get(self.name), "_core_bpe", None
        )
        return self.name if is_registered else super().__getstate__()

    def __setstate__(self, value: object) -> None:
        if isinstance(value, str):
            self.__dict__ = vars(get_encoding(value))
        else:
            super().__setstate__(value)

    def _keep_tables(self) -> None:
        """The twin is built later, and people change these dicts to make their next encoding."""
        self._ranks, self._special = dict(self._mergeable_ranks), dict(self._special_tokens)

    @cached_property
    def _twin(self) -> _Twin | None:
        split, names = known_name(self._pat_str, "fancy"), sorted(self._special)
        # The twin's split is given by name. Between two special tokens of which one starts the
        # other, tiktoken picks by hash order.
        if not split or "" in names or any(b.startswith(a) for a, b in pairwise(names)):
            return None
        ranks = b"".join(
            b"%b %d\n" % (b2a_base64(token, newline=False) or b"=", rank)
            for token, rank in self._ranks.items()
        )
        tok = twin_of(ranks, "tiktoken", split=split)
        return _Twin(tok, longest_of(names)) if tok else None

    def _knows(self, allowed: Any, disallowed: Any) -> bool:
        """Whether both have a usual form, and name only this encoding's special tokens."""
        names = self.special_tokens_set
        is_known = allowed <= names if type(allowed) in (set, frozenset) else allowed == "all"
        if type(disallowed) not in (set, frozenset, tuple, list):
            return bool(is_known and disallowed == "all")
        return bool(is_known and names.issuperset(disallowed))

    def _ids(self, text: str, allowed: Any, disallowed: Any) -> list[int] | None:
        """None leaves the call to tiktoken."""
        twin = self._twin
        if not twin or type(text) is not str or not self._knows(allowed, disallowed):
            return None
        ids: list[int] = []
        done = start = 0
        try:
            while found := twin.special.search(text, start):
                is_allowed = allowed == "all" or found[0] in allowed
                if not is_allowed if disallowed == "all" else found[0] in disallowed:
                    return None
                if is_allowed and found.start() >= done:
                    ids += twin.tok.encode(text[done : found.start()])
                    ids.append(self._special[found[0]])
                    done = found.end()
                start = found.start() + 1  # a disallowed one may overlap this one
            return ids + twin.tok.encode(text[done:]) if done else twin.tok.encode(text)
        except InputError:
            return None


def get_encoding(encoding_name: str) -> Encoding:
    """The encoding of that name, from tiktoken's registry and cache."""
    return _taken_over(tiktoken.get_encoding(encoding_name))


def encoding_for_model(model_name: str) -> Encoding:
    return get_encoding(tiktoken.encoding_name_for_model(model_name))


@cache
def _taken_over(theirs: tiktoken.Encoding) -> Encoding:
    ours = Encoding.__new__(Encoding)
    vars(ours).update(vars(theirs))
    ours._keep_tables()  # noqa: SLF001
    return ours


def _is_batch(texts: object, num_threads: object) -> bool:
    """An iterator is not: tiktoken must be able to read the texts again."""
    return isinstance(texts, list | tuple) and type(num_threads) is int and num_threads > 0


def _threads(most: int) -> int:
    return min(most, arguments.thread_count(None))
