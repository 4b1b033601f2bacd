"""Leaves whole words out of what is counted, under any tokenizer."""

import re
import warnings
from collections.abc import Collection, Iterable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from tokkit.engine.encoding import normalize, split
from tokkit.errors import ConfigError, InputWarning
from tokkit.spec import Spec
from tokkit.stages.aligned import Aligned
from tokkit.stages.lookup import Lookup
from tokkit.stats.ngram_index import Ints, encode_rows
from tokkit.support import arguments
from tokkit.text import unicode
from tokkit.tokenizer import Tokenizer

Rows = tuple[NDArray[np.uint32], Ints]


class StopWords:
    """Where tokens are words, it drops tokens. Elsewhere it cuts words out of the text.

    Dropping the piece `▁the` would also maim `▁the` `ory`, and miss `▁where` `upon`.
    """

    def __init__(self, tok: Tokenizer, given: Collection[str]) -> None:
        self.tok, self.words = tok, _listed(given)
        self.stop_ids: list[int] | None = None
        if isinstance(tok.spec.model, Lookup) and len(_words_of(tok.spec, "a bc")) == 2:
            found = {word: _words_of(tok.spec, word) for word in self.words}
            whole = {word: parts[0] for word, parts in found.items() if len(parts) == 1}
            # An analyser may cut a morpheme otherwise when it stands alone.
            whole |= {word: word for word in self.words - whole.keys() if word in tok.vocab}
            self.stop_ids = [tok.vocab[piece] for piece in whole.values() if piece in tok.vocab]
            self.unusable = sorted(self.words - whole.keys())
        else:
            self.unusable = sorted(word for word in self.words if not _word().fullmatch(word))
            # Equal ids mean equal words after normalizing, unless an id is the unknown one.
            encoded = map(tuple, tok.encode_batch(sorted(self.words)))
            self.spellings = {i for i in encoded if i and tok.spec.model.unknown_id not in i}

    def encode_rows(self, texts: Iterable[str], *, warn: bool = False) -> Rows:
        """The ids of each text without its stop words. `warn` tells of those that do nothing."""
        if self.stop_ids is None:
            rows, is_found = self._without_words(texts)
        else:
            ids, starts = encode_rows(self.tok, texts)
            places = np.flatnonzero(np.isin(ids, self.stop_ids))
            rows = np.delete(ids, places), starts - np.searchsorted(places, starts)
            is_found = len(places) > 0
        if warn and self.unusable:
            _warn(
                f"These stop words are not single words to this tokenizer, so they are not "
                f"removed: {', '.join(map(repr, self.unusable[:10]))}. List their parts."
            )
        elif warn and self.words and len(rows[0]) and not is_found:
            _warn(
                "stop_words removed nothing: none is a whole word of these texts. Case counts, "
                "unless the tokenizer lowercases."
            )
        return rows

    def _without_words(self, texts: Iterable[str]) -> tuple[Rows, bool]:
        is_found = False

        @cache
        def kept(spaced: str) -> str:
            nonlocal is_found
            word = spaced.removeprefix(" ")
            if word in self.words or tuple(self.tok.encode(word)) in self.spellings:
                is_found = True
                return ""
            return spaced

        def without(text: str) -> str:
            parts = _word().split(text)
            parts[1::2] = map(kept, parts[1::2])
            # A new first word keeps its tokens. Only byte-level ones need the space for that.
            keeps_space = self.tok.spec.is_byte_level or text.startswith(" ")
            return "".join(parts) if keeps_space else "".join(parts).removeprefix(" ")

        arguments.require_each_text(texts)
        return encode_rows(self.tok, map(without, arguments.checked_texts(texts))), is_found


def english() -> frozenset[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return frozenset(ENGLISH_STOP_WORDS)


def _listed(given: Collection[str]) -> frozenset[str]:
    if isinstance(given, str):
        if given == "english":
            return english()
    elif isinstance(given, Collection) and all(isinstance(word, str) for word in given):
        return frozenset(map(str, given))
    raise ConfigError(f'stop_words must be "english", a list of words or None, not {given!r:.80}.')


def _words_of(spec: Spec, text: str) -> list[str]:
    normal = normalize(Aligned.of(text), spec.normalizers)
    return [word.text for word in split(normal, spec.splitters)]


@cache
def _word() -> re.Pattern[str]:
    """A word, with its inner apostrophes and the space before it. `\\w` alone lacks the marks."""
    marks = "".join(f"{chr(a)}-{chr(b)}" for a, b in unicode.ranges("M", unicode.LATEST))
    run = rf"\w+(?:(?![\x00-\x7f])[{marks}]+\w*)*"
    return re.compile(f"( ?{run}(?:['’]{run})*)")


def _warn(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=4)
