"""Unigram: the segmentation whose scores have the highest sum."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tokkit.errors import ConfigError, InputError
from tokkit.stages.base import Match, Model, Word
from tokkit.stages.byte_pieces import BYTE_PIECES, fallback_ids

UNKNOWN_PENALTY = 10.0
_BYTE_PIECES = frozenset(BYTE_PIECES)


@dataclass(frozen=True)
class Unigram(Model):
    """`scores[id]` is a log probability. An exact tie keeps the longer last piece."""

    kind = "unigram"
    scores: tuple[float, ...]
    unknown: str | None = None
    byte_fallback: bool = False
    match_byte_pieces: bool = False
    """With byte fallback, whether a typed `<0x41>` matches that piece, as in tokenizers."""

    def validate(self) -> None:
        super().validate()
        self.require(self.unknown, "unknown token")
        if len(self.scores) != len(self.vocab):
            raise ConfigError(f"There are {len(self.vocab)} pieces but {len(self.scores)} scores.")

    @cached_property
    def unknown_score(self) -> float:
        return min(self.scores, default=0.0) - UNKNOWN_PENALTY

    @cached_property
    def _prefixes(self) -> frozenset[str]:
        return frozenset(piece[:end] for piece in self.ids for end in range(1, len(piece) + 1))

    def edges(self, word: Word, start: int) -> Iterator[tuple[int | None, int, float]]:
        """The (id, end, score) of each token that can begin at `start`; None is unknown."""
        has_single = False
        for end in range(start + 1, len(word.text) + 1):
            piece = word.text[start:end]
            if piece not in self._prefixes:
                break
            if self.byte_fallback and not self.match_byte_pieces and piece in _BYTE_PIECES:
                continue
            if (found := self.visible_id(piece, word)) is not None:
                has_single |= end == start + 1
                yield found, end, self.scores[found]
        if not has_single:
            yield None, start + 1, self.unknown_score

    def tokenize(self, word: Word) -> list[Match]:
        # best[end] is the (score, id, start) of the best path to there and its last token.
        best: dict[int, tuple[float, int | None, int]] = {0: (0.0, None, 0)}
        for start in range(len(word.text)):
            for token, end, score in self.edges(word, start):
                total = best[start][0] + score
                if end not in best or total > best[end][0]:
                    best[end] = total, token, start
        path, end = [], len(word.text)
        while end:
            _, token, start = best[end]
            path.append((token, start, end))
            end = start
        return self.resolve(path[::-1], word)

    def resolve(self, path: list[tuple[int | None, int, int]], word: Word) -> list[Match]:
        """Fuse each run of unknown characters into one token, or spell it in byte pieces."""
        unknown = None if self.unknown is None else self.ids[self.unknown]
        fused: list[tuple[int | None, int, int]] = []
        for token, start, end in path:
            if token is not None and token != unknown:
                fused.append((token, start, end))
            else:
                fused.append(
                    (None, fused.pop()[1] if fused and fused[-1][0] is None else start, end)
                )

        matches: list[Match] = []
        for token, start, end in fused:
            text = word.text[start:end]
            if token is None:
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
