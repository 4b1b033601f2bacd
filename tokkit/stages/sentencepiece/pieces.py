"""What every sentencepiece model shares: the types of its pieces, and its unknown text."""

from tokkit.errors import ConfigError
from tokkit.records import Record
from tokkit.stages.base import Match, Model, TokenPath
from tokkit.stages.byte_pieces import BYTE_PIECES
from tokkit.support.frozen import frozen


@frozen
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

    def check(self, model: Model) -> None:
        """Raise `ConfigError` unless these types fit `model` and its settings."""
        if None in model.vocab or "" in model.ids:
            raise ConfigError("A sentencepiece model cannot have an empty piece or an unused id.")
        model.require(model.unknown_piece, "unknown token")
        if model.unknown_piece is None and not model.has_byte_fallback:
            raise ConfigError("A sentencepiece model needs an unknown piece or byte fallback.")
        for piece in BYTE_PIECES if model.has_byte_fallback else ():
            model.require(piece, "byte piece")
        typed = [*self.reserved(model), *self.user_defined, *self.unused]
        if len(set(typed)) < len(typed) or not all(0 <= id < len(model.vocab) for id in typed):
            raise ConfigError("A piece type names an id that has another type, or no piece.")

    def reserved(self, model: Model) -> list[int]:
        """The ids that no text matches: control, unknown and byte pieces."""
        pieces = [model.unknown_piece, *(BYTE_PIECES if model.has_byte_fallback else ())]
        return [*self.control, *(model.ids[piece] for piece in pieces if piece is not None)]


def spell_unknown(path: TokenPath, text: str, model: Model) -> list[Match]:
    """Spell unknown text in byte pieces, or fuse each run of it into one token.

    Only the last byte piece has the text's span; those before it are empty.
    """
    matches: list[Match] = []
    for token, start, end in path:
        if token is not None:
            matches.append((token, start, end))
        elif model.has_byte_fallback or (unknown := model.unknown_id) is None:
            *leading, last = (model.ids[BYTE_PIECES[byte]] for byte in text[start:end].encode())
            matches += [*((token, start, start) for token in leading), (last, start, end)]
        else:
            follows_unknown = matches and matches[-1][0] == unknown
            matches.append((unknown, matches.pop()[1] if follows_unknown else start, end))
    return matches
