"""The base class of each place in the pipeline."""

import reprlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from tokkit.errors import ConfigError
from tokkit.records import Record
from tokkit.stages.aligned import Aligned
from tokkit.stages.byte_pieces import BYTE_PIECES
from tokkit.support.caching import cached_property
from tokkit.support.frozen import frozen
from tokkit.support.limits import MAX_UNUSED_IDS, MAX_VOCAB_SIZE

if TYPE_CHECKING:
    from tokkit.stages.sentencepiece.pieces import PieceTypes

_BYTE_PIECES = frozenset(BYTE_PIECES)

Match = tuple[int, int, int]
"""A token id, and the half-open range of code points that it covers."""

OnMerge = Callable[[float, Match, Match, Collection[Match]], None]
"""Told each merge's rank, its two halves, and the symbols that the word has after it."""


class Stage(Record, ABC):
    """One step of a tokenizer: a frozen dataclass, stored as its `kind` and its fields."""

    kind: ClassVar[str]
    """The name under which it is stored. It is unique among stages."""

    def to_json(self, *, defaults: bool = True) -> dict[str, Any]:
        return {"kind": self.kind, **super().to_json(defaults=defaults)}


class Normalizer(Stage):
    """Rewrites each stretch of text between added tokens."""

    @abstractmethod
    def normalize(self, text: Aligned) -> Aligned:
        """The rewritten text, with each character's place in the input."""


class Splitter(Stage):
    """Cuts text into words, which no token crosses. It may also rewrite them."""

    @abstractmethod
    def split(self, text: Aligned) -> Iterable[Aligned]:
        """The words of a text that is not empty. Empty words are dropped."""


TokenPath = list[tuple[int | None, int, int]]
"""Tokens as (id, start, end), with None for text that the vocabulary lacks."""


@frozen(slots=True)
class Word:
    """What a model is asked to tokenize."""

    text: str
    """The word, as the splitters left it."""
    hidden: frozenset[int] = frozenset()
    """Ids that no text may match: the special tokens that the caller did not allow."""
    on_merge: OnMerge | None = None
    """A model that merges calls it at each merge, for `explain`."""


@frozen
class Model(Stage):
    """Turns one word into ids. `vocab[id]` is a piece, or None where the id is unused."""

    vocab: tuple[str | None, ...]
    """The piece of each id."""

    @abstractmethod
    def tokenize(self, word: Word) -> list[Match]:
        """The (id, start, end) of each token, in code points of the word."""

    @cached_property
    def ids(self) -> dict[str, int]:
        """The id of each piece."""
        ids = dict(zip(self.vocab, range(len(self.vocab)), strict=True))
        ids.pop(None, None)
        return ids  # type: ignore[return-value]

    # What the tools ask of any model. Each reads the field named in it, where a model has that
    # field. One that keeps the fact in another way overrides the property.

    @property
    def unknown_piece(self) -> str | None:
        """`unknown`: what stands for text that the vocabulary lacks."""
        return getattr(self, "unknown", None)

    @property
    def unknown_id(self) -> int | None:
        """The id of `unknown_piece`, if there is one."""
        return None if self.unknown_piece is None else self.ids.get(self.unknown_piece)

    @property
    def has_byte_fallback(self) -> bool:
        """`byte_fallback`: whether such text becomes pieces like `<0x41>` instead."""
        return getattr(self, "byte_fallback", False)

    def is_byte_piece(self, piece: str) -> bool:
        """Whether `piece` stands for one byte, as `<0x41>` does under byte fallback."""
        return self.has_byte_fallback and piece in _BYTE_PIECES

    @property
    def continuation_prefix(self) -> str:
        """`prefix`: what marks a piece that continues a word, such as `##`."""
        return getattr(self, "prefix", "")

    @property
    def end_suffix(self) -> str:
        """`suffix`: what marks a piece that ends a word, such as `</w>`."""
        return getattr(self, "suffix", "")

    @property
    def piece_scores(self) -> Sequence[float] | None:
        """`scores`: one for each id. A higher one is preferred."""
        return getattr(self, "scores", None)

    @property
    def merge_pairs(self) -> Sequence[tuple[str, str]] | None:
        """`merges`: the pairs that are joined, in order of rank."""
        return getattr(self, "merges", None)

    @property
    def piece_types(self) -> "PieceTypes | None":
        """`sentencepiece`: the pieces that it treats apart, if the model follows its rules."""
        return getattr(self, "sentencepiece", None)

    @property
    def takes_whole_words(self) -> bool:
        """`ignore_merges`: whether a word that is a piece is one token, whatever the merges."""
        return getattr(self, "ignore_merges", False)

    def visible_id(self, piece: str, word: Word) -> int | None:
        """The id of `piece`, if text may match it."""
        found = self.ids.get(piece)
        return None if found in word.hidden else found

    def validate(self) -> None:
        if len(self.vocab) > MAX_VOCAB_SIZE:
            raise ConfigError(f"The vocabulary is over the limit of {MAX_VOCAB_SIZE:,} ids.")
        self._refuse_repeats()

    def _refuse_repeats(self) -> None:
        if (gap := len(self.vocab) - len(self.ids)) and gap != self.vocab.count(None):
            repeated = Counter(p for p in self.vocab if p is not None).most_common(1)[0][0]
            raise ConfigError(f"The piece {repeated!r} is in the vocabulary twice.")

    def require(self, piece: str | None, role: str) -> None:
        """Raise `ConfigError` if `piece` is given and is not in the vocabulary."""
        if piece is not None and piece not in self.ids:
            raise ConfigError(f"The {role} {piece!r} is not in the vocabulary.")


def pieces_by_id(ids: Mapping[str, Any]) -> tuple[str | None, ...]:
    """A model's `vocab`, from the id of each piece. A bad or repeated id is a `ConfigError`."""
    values = list(ids.values())
    if set(map(type, values)) <= {int} and values == list(range(len(values))):
        return tuple(ids)
    pieces: dict[int, str] = {}
    for piece, token in ids.items():
        if type(token) is not int or not 0 <= token < MAX_VOCAB_SIZE:
            raise ConfigError(
                f"The id of {piece!r} is {reprlib.repr(token)}; it must be a whole number from 0 "
                f"to the limit of {MAX_VOCAB_SIZE - 1:,}."
            )
        if token in pieces:
            raise ConfigError(f"The id {token} is given to both {pieces[token]!r} and {piece!r}.")
        pieces[token] = piece
    if max(pieces) + 1 - len(pieces) > MAX_UNUSED_IDS:
        raise ConfigError(
            f"The highest id is {max(pieces):,}, which leaves more ids unused than the limit of "
            f"{MAX_UNUSED_IDS:,}. Is that id right?"
        )
    return tuple(map(pieces.get, range(max(pieces) + 1)))


class Decoder(Stage):
    """Rewrites the list of pieces. The last decoder's pieces are concatenated.

    A raw byte that is not yet part of a character travels as a `surrogateescape` code point.
    """

    fuses: ClassVar[bool] = False
    """Whether the result is one piece for the decoders that follow."""

    replaces_each_byte: ClassVar[bool] = False
    """Whether a cut character gives U+FFFD for each of its bytes, rather than once."""

    @abstractmethod
    def decode(self, pieces: list[str]) -> list[str]:
        """The pieces for the next decoder."""

    def start(self, place: "Place") -> "DecoderRun":
        """Begin decoding a stream. By default nothing is final until the stream ends."""
        return DecoderRun(self, place)


@frozen(slots=True)
class Place:
    """Where a decoder stands in its chain."""

    after_fuse: bool
    """What arrives are the parts of one piece."""
    before_fuse: bool
    """What leaves is concatenated, so the cuts between pieces no longer matter."""


class DecoderRun:
    """One decoder working on a stream. `push` and `finish` return what has become final."""

    def __init__(self, decoder: Decoder, place: Place) -> None:
        self.decoder = decoder
        """The stage that runs."""
        self.place = place
        """Where it stands in its chain."""
        self.held: list[str] = []
        """The pieces that are not final yet."""

    def push(self, piece: str) -> list[str]:
        """Take the next piece."""
        self.held.append(piece)
        return []

    def finish(self) -> list[str]:
        """End the stream."""
        held, self.held = self.held, []
        return self.decoder.decode(["".join(held)] if self.place.after_fuse else held)
