"""Text to tokens in plain Python. This defines the result that every backend is held to."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from tokkit.spec import Spec
from tokkit.stages.added_tokens import AddedToken, AddedTokenMatcher
from tokkit.stages.aligned import Aligned
from tokkit.stages.base import Match, Normalizer, Splitter, Word
from tokkit.stages.unigram import Unigram

_CACHED_WORDS = 1 << 16
_CACHED_WORD_LENGTH = 64


def normalize(text: Aligned, normalizers: Iterable[Normalizer]) -> Aligned:
    for normalizer in normalizers:
        text = normalizer.normalize(text)
    return text


def split(text: Aligned, splitters: Iterable[Splitter]) -> list[Aligned]:
    words = [text] if text else []
    for splitter in splitters:
        words = [part for word in words for part in splitter.split(word) if part]
    return words


def added_spellings(
    spec: Spec, allowed_special: frozenset[str], *, normalized: bool
) -> dict[str, AddedToken]:
    """The added tokens that match before the normalizers, or after them, by their spelling."""
    spellings: dict[str, AddedToken] = {}
    normalizers = spec.normalizers if normalized else ()
    for token in sorted(spec.added_tokens, key=lambda token: not token.special):
        allowed = not token.special or token.content in allowed_special
        if allowed and token.normalized == normalized:
            spellings.setdefault(normalize(Aligned.of(token.content), normalizers).text, token)
    return spellings


def unknown_run(spec: Spec) -> int | None:
    """The id of Unigram's unknown token, which is trimmed by the text that it stands for."""
    return spec.model.unknown_id if isinstance(spec.model, Unigram) else None


class Encoder:
    """A spec's stages, for one set of allowed special tokens."""

    def __init__(self, spec: Spec, allowed_special: frozenset[str]) -> None:
        self.spec = spec
        self.hidden = spec.hidden_ids(allowed_special)
        self._raw = AddedTokenMatcher(added_spellings(spec, allowed_special, normalized=False))
        self._normal = AddedTokenMatcher(added_spellings(spec, allowed_special, normalized=True))
        self._unknown_run = unknown_run(spec)
        self._tokenize_short = lru_cache(_CACHED_WORDS)(self._tokenize)

    def stretches(self, text: str) -> Iterator[tuple[int | None, Aligned]]:
        """Each added token with its id, and each normalized stretch between them with None."""
        whole = Aligned.of(text)
        for token, start, end in self._raw.split(text):
            if token is not None:
                yield token, whole[start:end]
                continue
            stretch = normalize(whole[start:end], self.spec.normalizers)
            for token, start, end in self._normal.split(stretch.text):
                yield token, stretch[start:end]

    def words(self, text: str) -> Iterator[tuple[int | None, Aligned]]:
        """Each added token with its id, and each word that the model will see with None."""
        for token, stretch in self.stretches(text):
            parts = split(stretch, self.spec.splitters) if token is None else [stretch]
            yield from ((token, part) for part in parts)

    def segment(self, text: str, add_special_tokens: bool) -> list[Match]:
        template = self.spec.template
        matches: list[Match] = []
        for added, word in self.words(text):
            for token, start, end in (
                self.tokenize(word.text) if added is None else [(added, 0, len(word))]
            ):
                match = token, *word.span(start, end)
                if template.trim_offsets:
                    is_as_typed = added is not None or token == self._unknown_run
                    spelling = word.text[start:end] if is_as_typed else self.spec.pieces[token]
                    match = template.trim(match, spelling or "", is_first=not matches)
                matches.append(match)
        return template.apply(matches) if add_special_tokens else matches

    def tokenize(self, word: str) -> list[Match]:
        is_short = len(word) <= _CACHED_WORD_LENGTH
        return self._tokenize_short(word) if is_short else self._tokenize(word)

    def _tokenize(self, word: str) -> list[Match]:
        return self.spec.model.tokenize(Word(word, self.hidden))
