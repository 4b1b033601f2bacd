"""Byte-pair encoding from a list of merges, and from ranks."""

import reprlib
from operator import add, itemgetter
from typing import Any

from tokkit.errors import ConfigError, InputError
from tokkit.records import field_types
from tokkit.stages.base import Match, Model, Word
from tokkit.stages.byte_pieces import fallback_ids
from tokkit.stages.merging import merge_all
from tokkit.support.caching import cached_property
from tokkit.support.frozen import frozen
from tokkit.support.kernel import has_kernel, kernel


@frozen
class MergeBpe(Model):
    """BPE with an ordered list of merges.

    A character outside the vocabulary becomes byte pieces, else `unknown`, else it vanishes.
    """

    kind = "merges"
    merges: tuple[tuple[str, str], ...]
    """They may also be given as the lines of a merges.txt, such as "t h"."""
    unknown: str | None = None
    """The piece for text that the vocabulary lacks."""
    byte_fallback: bool = False
    """Whether such text becomes pieces like `<0x41>` instead."""
    fuse_unknown: bool = False
    """Whether a run of unknown characters is one token."""
    ignore_merges: bool = False
    """A word found whole in the vocabulary is one token, whatever the merges say."""
    prefix: str = ""
    """Marks every symbol but a word's first."""
    suffix: str = ""
    """Marks a word's end."""
    separate_suffix: bool = False
    """The suffix is a symbol of its own, not fused to the last character."""

    def __post_init__(self) -> None:
        hints = dict(field_types(type(self)))
        if resolved := self._resolve():
            vars(self).update(
                vocab=tuple(self.vocab), merges=resolved[0], kernel_merges=resolved[1]
            )
            del hints["vocab"], hints["merges"]
        else:
            vars(self)["merges"] = _split_lines(self.merges)
        self._check(hints)

    def _resolve(self) -> Any:
        """Checking pieces and merges is slow, so the kernel does it, unless one is faulty."""
        are_rows = {type(self.vocab), type(self.merges)} <= {list, tuple}
        if not (are_rows and isinstance(self.prefix, str) and has_kernel()):
            return None
        return kernel.resolve_merges(tuple(self.vocab), tuple(self.merges), len(self.prefix))

    @cached_property
    def kernel_merges(self) -> Any:
        """The kernel's twin of `merge_ids`."""
        return self._resolve()[1]

    @cached_property
    def rules(self) -> dict[tuple[int, int], tuple[int, int]]:
        """(left id, right id) -> (rank, merged id). A repeated merge takes its last rank."""
        lefts, rights, joined = self.merge_ids
        return dict(zip(zip(lefts, rights, strict=True), enumerate(joined), strict=True))

    @cached_property
    def merge_ids(self) -> tuple[list[int], list[int], list[int]]:
        """The left ids, the right ids and the merged ids, in order of rank."""
        id_of, skip = self.ids.__getitem__, len(self.prefix)
        lefts, rights = (list(map(itemgetter(side), self.merges)) for side in (0, 1))
        joined = map(add, lefts, [right[skip:] for right in rights] if skip else rights)
        try:
            return list(map(id_of, lefts)), list(map(id_of, rights)), list(map(id_of, joined))
        except KeyError as error:
            raise ConfigError(f"A merge needs {error}, which is not in the vocabulary.") from None

    def validate(self) -> None:
        super().validate()
        self.require(self.unknown, "unknown token")
        self.require(self.suffix if self.separate_suffix else None, "end-of-word symbol")
        if "kernel_merges" not in vars(self):
            self.merge_ids  # noqa: B018 (finding them checks the merges)

    def tokenize(self, word: Word) -> list[Match]:
        if self.ignore_merges and (whole := self.visible_id(word.text, word)) is not None:
            return [(whole, 0, len(word.text))]

        def join(left: Match, right: Match) -> tuple[int, int] | None:
            rule = self.rules.get((left[0], right[0]))
            return None if rule is None or rule[1] in word.hidden else rule

        return _in_characters(merge_all(self.symbols(word), join, word.on_merge), word.text)

    def symbols(self, word: Word) -> list[Match]:
        """The word before any merge, with ranges in bytes.

        As in tokenizers, ranges are laid end to end, so a vanished character shifts later ones.
        """
        sized: list[tuple[int, int]] = []
        unknown: list[tuple[int, int]] = []
        for at, char in enumerate(word.text):
            size = len(char.encode())
            is_marked_end = at == len(word.text) - 1 and not self.separate_suffix
            piece = (self.prefix if at else "") + char + (self.suffix if is_marked_end else "")
            if (found := self.visible_id(piece, word)) is not None:
                sized += [*unknown, (found, size)]
                unknown = []
            elif self.byte_fallback and (byte_ids := fallback_ids(piece, self.ids)):
                sized += [(byte_id, 1) for byte_id in byte_ids]
            elif self.unknown is not None:
                if unknown and self.fuse_unknown:
                    size += unknown.pop()[1]
                sized += unknown
                unknown = [(self.ids[self.unknown], size)]
        sized += unknown
        if self.separate_suffix:
            sized.append((self.ids[self.suffix], 0))

        symbols, start = [], 0
        for symbol, size in sized:
            symbols.append((symbol, start, start + size))
            start += size
        return symbols


def _split_lines(merges: Any) -> Any:
    if not isinstance(merges, list | tuple) or set(map(type, merges)) != {str}:
        return merges
    for line in merges:
        if line.count(" ") != 1:
            shown = reprlib.repr(line)
            raise ConfigError(f"The merge {shown} is not two pieces and a space between.")
    return [line.split(" ") for line in merges]


def _in_characters(matches: list[Match], text: str) -> list[Match]:
    """Widen byte ranges to the characters that they touch."""
    char_at = [at for at, char in enumerate(text) for _ in char.encode()]
    size, last = len(char_at), len(text)
    return [
        (token, char_at[start], char_at[min(end, size) - 1] + 1)
        if start < size
        else (token, last, last)
        for token, start, end in matches
    ]


@frozen
class RankBpe(Model):
    """tiktoken's BPE: join the neighbours whose concatenation has the lowest id.

    Pieces are spelled in GPT-2's alphabet, so it follows a `ByteLevel` splitter.
    """

    kind = "ranks"

    def tokenize(self, word: Word) -> list[Match]:
        text = word.text
        if (whole := self.visible_id(text, word)) is not None:
            return [(whole, 0, len(text))]

        def join(left: Match, right: Match) -> tuple[int, int] | None:
            rank = self.visible_id(text[left[1] : right[2]], word)
            return None if rank is None else (rank, rank)

        symbols = [(self.ids.get(char, -1), at, at + 1) for at, char in enumerate(text)]
        matches = merge_all(symbols, join, word.on_merge)
        for token, start, _ in matches:
            if token < 0:
                raise InputError(f"The vocabulary has no token for the byte {text[start]!r}.")
        return matches
