"""Unigram: the segmentation whose scores have the highest sum."""

from array import array
from collections.abc import Iterator, Sequence
from typing import Any

from tokkit.errors import ConfigError, InputError
from tokkit.stages.base import Match, Model, TokenPath, Word
from tokkit.stages.byte_pieces import BYTE_PIECES, fallback_ids
from tokkit.stages.sentencepiece.pieces import PieceTypes, spell_unknown
from tokkit.support.caching import cached_property
from tokkit.support.frozen import frozen

UNKNOWN_PENALTY = 10.0
RESCALE_ABOVE = 100_000.0
"""The size of sum at which sentencepiece starts again from zero, to keep float32 precise."""
FLOAT32_MAX = 3.4028234663852886e38


@frozen
class Unigram(Model):
    """`scores[id]` is a log probability. An exact tie keeps the longer last piece."""

    kind = "unigram"
    scores: tuple[float, ...]
    """The log probability of each id."""
    unknown: str | None = None
    """The piece for text that the vocabulary lacks."""
    byte_fallback: bool = False
    """Whether such text becomes pieces like `<0x41>` instead."""
    match_byte_pieces: bool = False
    """With byte fallback, whether a typed `<0x41>` matches that piece, as in tokenizers."""
    sentencepiece: PieceTypes | None = None
    """Selects sentencepiece's rules: its piece types, float32 sums and offsets."""
    repeats: bool = False
    """Whether a piece may be listed twice, as in tokenizers. Text matches only its last id."""

    def to_json(self, *, defaults: bool = True) -> dict[str, Any]:
        data = super().to_json(defaults=defaults)
        return {key: value for key, value in data.items() if key != "repeats" or value}

    def _refuse_repeats(self) -> None:
        if not self.repeats or self.sentencepiece is not None:
            super()._refuse_repeats()

    @cached_property
    def unknown_id(self) -> int | None:
        """If the unknown piece is listed twice, its first id."""
        return None if self.unknown is None else self.vocab.index(self.unknown)

    def validate(self) -> None:
        super().validate()
        self.require(self.unknown, "unknown token")
        if len(self.scores) != len(self.vocab):
            raise ConfigError(f"There are {len(self.vocab)} pieces but {len(self.scores)} scores.")
        if self.sentencepiece is not None:
            self.sentencepiece.check(self)
            if max(map(abs, self.scores)) > FLOAT32_MAX:
                raise ConfigError("A score is too large for sentencepiece's float32.")

    @cached_property
    def unmatched(self) -> frozenset[int]:
        """The ids that no text matches."""
        if (types := self.sentencepiece) is not None:
            return frozenset([*types.reserved(self), *types.unused])
        hides_bytes = self.byte_fallback and not self.match_byte_pieces
        hidden = [self.ids[p] for p in BYTE_PIECES if hides_bytes and p in self.ids]
        if self.repeats:
            hidden += [id for id, p in enumerate(self.vocab) if p and self.ids[p] != id]
        return frozenset(hidden)

    @cached_property
    def edge_scores(self) -> Sequence[float]:
        """What each piece adds to a path. sentencepiece favours long user-defined pieces."""
        if self.sentencepiece is None:
            return self.scores
        scores = array("f", self.scores)
        for token in self.sentencepiece.user_defined:
            scores[token] = 0.1 * (len((self.vocab[token] or "").encode()) - 1)
        return scores

    @cached_property
    def unknown_score(self) -> float:
        """What a character adds that is no piece."""
        if self.sentencepiece is None:
            return min(self.scores, default=0.0) - UNKNOWN_PENALTY
        normal = array("f", self.scores)
        for token in self.unmatched.union(self.sentencepiece.user_defined):
            normal[token] = FLOAT32_MAX
        return float32(min(normal) - UNKNOWN_PENALTY)

    @cached_property
    def _longest(self) -> dict[str, int]:
        """The length of the longest piece that begins with each two characters."""
        return {piece[:2]: len(piece) for piece in sorted(self.ids, key=len)}

    def edges(self, word: Word, start: int) -> Iterator[tuple[int | None, int, float]]:
        """The (id, end, score) of each token that can begin at `start`; None is unknown."""
        text, has_single = word.text, False
        last = min(start + self._longest.get(text[start : start + 2], 1), len(text))
        for end in range(start + 1, last + 1):
            found = self.ids.get(text[start:end])
            if found is not None and found not in self.unmatched and found not in word.hidden:
                has_single |= end == start + 1
                yield found, end, self.edge_scores[found]
        if not has_single:
            yield None, start + 1, self.unknown_score

    def tokenize(self, word: Word) -> list[Match]:
        in_float32 = self.sentencepiece is not None
        # For each end that a token has reached: the best path's score, and its last token.
        totals = {0: 0.0}
        last: dict[int, tuple[int | None, int]] = {}
        for start in range(len(word.text)):
            before = totals.pop(start)
            if in_float32 and abs(before) > RESCALE_ABOVE:
                totals = {end: float32(total - before) for end, total in totals.items()}
                before = 0.0
            for token, end, score in self.edges(word, start):
                total = float32(before + score) if in_float32 else before + score
                if end not in totals or total > totals[end]:
                    totals[end], last[end] = total, (token, start)
        path, end = [], len(word.text)
        while end:
            token, start = last[end]
            path.append((token, start, end))
            end = start
        return self.resolve(path[::-1], word)

    def _is_guarded(self, text: str, at: int) -> bool:
        """Whether `at` follows the `<` of a typed byte piece, where tokenizer.json has to cut."""
        hides_bytes = self.byte_fallback and not self.match_byte_pieces
        return hides_bytes and text[at - 1] == "<" and text[at - 1 : at + 5] in BYTE_PIECES

    def resolve(self, path: TokenPath, word: Word) -> list[Match]:
        """Fuse each run of unknown characters into one token, or spell it in byte pieces."""
        if self.sentencepiece is not None:
            return spell_unknown(path, word.text, self)
        unknown = self.unknown_id
        fused: TokenPath = []
        for token, start, end in path:
            if token is not None and token != unknown:
                fused.append((token, start, end))
            elif fused and fused[-1][0] is None and not self._is_guarded(word.text, start):
                fused.append((None, fused.pop()[1], end))
            else:
                fused.append((None, start, end))

        matches: list[Match] = []
        for token, start, end in fused:
            text = word.text[start:end]
            if token is None and self.ids.get(text) not in self.unmatched:
                token = self.visible_id(text, word)
            if token is not None:
                matches.append((token, start, end))
            elif self.byte_fallback and (byte_ids := fallback_ids(text, self.ids)):
                matches += [(byte_id, start, end) for byte_id in byte_ids]
            elif unknown is not None:
                matches.append((unknown, start, end))
            else:
                raise InputError(
                    f"{text[:40]!r} is not in the vocabulary, which has no unknown token."
                )
        return matches


def float32(value: float) -> float:
    return array("f", (value,))[0]
