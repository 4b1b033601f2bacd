"""What every sentencepiece model shares: the types of its pieces, and its unknown text."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from tokkit.errors import ConfigError
from tokkit.records import Record
from tokkit.stages.base import Match, Model, TokenPath
from tokkit.stages.byte_pieces import BYTE_PIECES


@dataclass(frozen=True)
class PieceTypes(Record):
    """The ids of the pieces that sentencepiece treats apart.

    The unknown piece and the byte pieces are known from the model's own fields.
    """

    control: tuple[int, ...] = ()
    """No text matches these."""
    user_defined: tuple[int, ...] = ()
    """These are kept whole: always by BPE, and by Unigram through a high score."""
    unused: tuple[int, ...] = ()
    """These are never given. BPE merges through them, then takes them apart."""

    def check(self, model: Model, unknown: str | None, byte_fallback: bool) -> None:
        """Raise `ConfigError` unless these types and settings fit `model`."""
        if None in model.vocab or "" in model.ids:
            raise ConfigError("A sentencepiece model cannot have an empty piece or an unused id.")
        model.require(unknown, "unknown token")
        if unknown is None and not byte_fallback:
            raise ConfigError("A sentencepiece model needs an unknown piece or byte fallback.")
        for piece in BYTE_PIECES if byte_fallback else ():
            model.require(piece, "byte piece")
        typed = [*self.reserved(model, unknown, byte_fallback), *self.user_defined, *self.unused]
        if len(set(typed)) < len(typed) or not all(0 <= id < len(model.vocab) for id in typed):
            raise ConfigError("A piece type names an id that has another type, or no piece.")

    def reserved(self, model: Model, unknown: str | None, byte_fallback: bool) -> list[int]:
        """The ids that no text matches: control, unknown and byte pieces."""
        pieces = [*([] if unknown is None else [unknown]), *(BYTE_PIECES if byte_fallback else ())]
        return [*self.control, *map(model.ids.__getitem__, pieces)]


def longest_of(symbols: Collection[str]) -> re.Pattern[str]:
    """A pattern for the longest of `symbols`."""
    return re.compile("|".join(map(re.escape, sorted(symbols, key=len, reverse=True))) or "(?!)")


def spell_unknown(
    path: TokenPath,
    text: str,
    model: Model,
    unknown: str | None,
    byte_fallback: bool,
) -> list[Match]:
    """Spell unknown text in byte pieces, or fuse each run of it into one token.

    Only the last byte piece has the text's span; those before it are empty.
    """
    matches: list[Match] = []
    for token, start, end in path:
        if token is not None:
            matches.append((token, start, end))
        elif byte_fallback or unknown is None:
            *leading, last = (model.ids[BYTE_PIECES[byte]] for byte in text[start:end].encode())
            matches += [*((token, start, start) for token in leading), (last, start, end)]
        else:
            follows_unknown = matches and matches[-1][0] == model.ids[unknown]
            matches.append(
                (model.ids[unknown], matches.pop()[1] if follows_unknown else start, end)
            )
    return matches
