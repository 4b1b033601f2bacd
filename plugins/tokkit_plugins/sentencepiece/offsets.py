"""sentencepiece's tokens with the offsets that tokenizers' stages would give them."""

from itertools import groupby, pairwise
from typing import Any

from tokkit import Spec
from tokkit.plugin import BYTE_PIECES, Lookup, Match, Unigram, Whitespace
from tokkit_plugins.sentencepiece.normalizing import after_normalizers

MARKER = "▁"
_BYTE_PIECES = frozenset(BYTE_PIECES)


def _marks_first_space(spec: Spec) -> bool:
    """Whether the marker of a text that starts with a space stands for that space."""
    words = [after_normalizers(" a", spec)]
    for splitter in spec.splitters:
        words = [part for word in words if word for part in splitter.split(word)]
    return any(word.text.startswith(MARKER) and word.span(0, 1) == (0, 1) for word in words)


class Aligner:
    """Lays the library's pieces along its normalized text, whose characters it has placed."""

    def __init__(self, spec: Spec, processor: Any, parts_unknown: bool) -> None:
        self._processor = processor
        self._parts_unknown = parts_unknown
        self._drops_spaces = Whitespace() in spec.splitters
        self._is_words = self._drops_spaces and isinstance(spec.model, Lookup)
        self._shares_runs = isinstance(spec.model, Unigram)
        self._hides_bytes = not (isinstance(spec.model, Unigram) and spec.model.match_byte_pieces)
        self._keeps_typed_marker = MARKER * 2 in processor.normalize(f"a{MARKER * 2}a")
        self._marks_first_space = _marks_first_space(spec)
        self.unknown: int = processor.unk_id()

    def segment(self, text: str) -> list[Match]:
        normalized, places = self._processor.normalize(text, with_offsets=True)
        if self._marks_first_space and normalized.startswith(MARKER) and (at := places[0]):
            # sentencepiece drops the spaces at the start, and then adds a marker of its own.
            places[0] -= MARKER in self._processor.normalize(f"a{text[at - 1]}a")[1:]
        matches = []
        for id, start, end in self._ranges(text, normalized):
            first, last = places[start], places[end - 1]
            is_typed = self._keeps_typed_marker and text[first : first + 1] == MARKER
            if self._drops_spaces and normalized[start] == MARKER and not is_typed:
                first = places[start + 1]  # the marker belongs to the word, not to the space
            matches.append((id, first, min(max(first, last) + 1, len(text))))
        return matches

    def _ranges(self, text: str, normalized: str) -> list[Match]:
        """Each token's range in the normalized text."""
        processor = self._processor
        found = processor.encode(text, return_type="offset_mapping")
        tokens = zip(found["ids"], found["pieces"], strict=True)
        ranges: list[Match] = []
        at = 0
        for is_byte, run in groupby(tokens, lambda token: processor.is_byte(token[0])):
            ids, pieces = zip(*run, strict=True)
            if is_byte:
                end = at + len(bytes(int(piece[3:5], 16) for piece in pieces).decode())
                spans = self._byte_spans(normalized, at, end)
                ranges += [(id, *span) for id, span in zip(ids, spans, strict=True)]
                at = end
                continue
            for id, piece in zip(ids, pieces, strict=True):
                for part in self._parts(piece) if id == self.unknown else [piece]:
                    ranges.append((id, at, at + len(part)))
                    at += len(part)
        return ranges

    def _byte_spans(self, normalized: str, start: int, end: int) -> list[tuple[int, int]]:
        """The span of each byte. Unigram's share a run's, which ends inside a typed byte piece."""
        cuts = [
            at
            for at in range(start + 1, end)
            if not self._shares_runs
            or (self._hides_bytes and normalized[at - 1 : at + 5] in _BYTE_PIECES)
        ]
        spans = pairwise([start, *cuts, end])
        return [span for span in spans for _ in normalized[slice(*span)].encode()]

    def _parts(self, unknown_run: str) -> list[str]:
        if not self._parts_unknown:
            return [unknown_run]
        if self._is_words:
            return [MARKER + word for word in unknown_run.split(MARKER)[1:]]
        return list(unknown_run)
