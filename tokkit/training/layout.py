"""The ids that come before the learned pieces, and how many are left for those."""

from collections.abc import Sequence

from tokkit.contracts.algorithm import TrainRequest
from tokkit.errors import ConfigError
from tokkit.stages.added_tokens import AddedToken
from tokkit.stages.byte_pieces import BYTE_ALPHABET, BYTE_PIECES
from tokkit.training.options import MarkedSpaceOptions, MergeOptions

DEFAULT_VOCAB_SIZE = 8000


class Layout:
    """An algorithm's own special tokens, then the caller's, then the byte pieces, if any.

    If the caller names one of its own, the caller's go first, so that their ids are as given.
    `needed` are pieces that the algorithm cannot do without, so none may be a special token.
    Ids are left at the end for the `whole_tokens` option, which `tokkit.train` fills.
    """

    def __init__(
        self,
        request: TrainRequest,
        own: Sequence[str],
        *,
        byte_fallback: bool = False,
        needed: Sequence[str] = (),
    ) -> None:
        given = request.special_tokens
        specials = list(dict.fromkeys([*given, *own] if set(own) & set(given) else [*own, *given]))
        byte_pieces = BYTE_PIECES if byte_fallback else ()
        if clashes := {*needed, *byte_pieces}.intersection(specials):
            raise ConfigError(
                f"{min(clashes)!r} cannot be a special token: {request.algorithm.name} needs that "
                "piece for ordinary text. Choose another spelling."
            )
        # A whole token that is one byte of a byte-level vocabulary has its id there.
        whole = set(request.options.whole_tokens)
        if set(needed) >= set(BYTE_ALPHABET):
            whole -= set(BYTE_ALPHABET)
        if clashes := whole & {*specials, *needed, *byte_pieces}:
            raise ConfigError(
                f"{min(clashes)!r} cannot be a whole token: it is a special token, or a piece that "
                f"{request.algorithm.name} needs for other text. Take it out of whole_tokens."
            )
        self.pieces = (*specials, *byte_pieces)
        """The start of the vocabulary."""
        self.reserved = frozenset([*specials, *whole, *BYTE_PIECES])
        """What no learned piece may equal."""
        self.added_tokens = tuple(AddedToken(i, s, special=True) for i, s in enumerate(specials))
        """The special tokens, with their ids."""
        self.vocab_size = request.vocab_size or DEFAULT_VOCAB_SIZE
        """The number of ids to end with."""
        self._request, self._whole = request, len(whole)
        self._merges = request.options.merges if isinstance(request.options, MergeOptions) else None
        if self._merges is not None and request.vocab_size is not None:
            raise ConfigError("Give either vocab_size or merges, not both.")

    def room(self, alphabet_size: int) -> int:
        """How many ids are left after these pieces and the alphabet; or the `merges` option."""
        least = len(self.pieces) + alphabet_size + self._whole
        if self._merges is not None:
            self.vocab_size = least + self._merges
        if self.vocab_size < least:
            specials = len(self.added_tokens)
            parts = {
                "special tokens": specials,
                "byte pieces": len(self.pieces) - specials,
                "alphabet": alphabet_size,
                "whole tokens": self._whole,
            }
            listed = ", ".join(f"{name}: {size:,}" for name, size in parts.items() if size)
            can_cut = isinstance(self._request.options, MarkedSpaceOptions)
            cause = f" is too small for the ids that are always there ({listed}). Use "
            fix = f" or more{', or lower character_coverage' if can_cut else ''}."
            raise ConfigError(("vocab_size", self.vocab_size), cause, ("vocab_size", least), fix)
        return self.vocab_size - least

    def vocab(self, learned: Sequence[str]) -> tuple[str, ...]:
        """These pieces and then `learned`, alphabet included, which must fill `vocab_size`."""
        most = len(self.pieces) + len(learned) + self._whole
        if most < self.vocab_size:
            can_lower = self._request.options.min_frequency > 1
            name, asked = "vocab_size", self.vocab_size
            if self._merges is not None:
                name, asked, most = "merges", self._merges, self._merges - (asked - most)
            fix = f" or less, {'lower min_frequency, ' if can_lower else ''}or train on more text."
            raise ConfigError("The text cannot fill ", (name, asked), ". Use ", (name, most), fix)
        return (*self.pieces, *learned)
