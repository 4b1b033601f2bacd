"""Adds whole tokens to a finished spec."""

from collections.abc import Iterable
from dataclasses import replace

from tokkit import inputs
from tokkit.errors import ConfigError
from tokkit.spec import Spec
from tokkit.stages.added_tokens import AddedToken
from tokkit.stages.byte_pieces import BYTE_PIECES, spell_bytes


def with_tokens(spec: Spec, tokens: Iterable[str], special: bool) -> Spec:
    """A token that is a piece already keeps its id. The others take the ids after the highest."""
    if not isinstance(special, bool):
        raise ConfigError(f"special must be True or False, not {special!r}.")
    added = {token.content: token for token in spec.added_tokens}
    next_id = len(spec.pieces)
    for content in inputs.token_list(tokens, "tokens"):
        if (old := added.get(content)) is not None:
            if old.special and not special:
                raise ConfigError(
                    f"{content!r} is a special token. As a plain one, any text could give its id. "
                    "Pass special=True, or use allowed_special when encoding."
                )
            added[content] = replace(old, special=special)
        elif content in spec.model.ids:
            _check_meaning(spec, content)
            added[content] = AddedToken(spec.model.ids[content], content, special=special)
        else:
            added[content] = AddedToken(next_id, content, special=special)
            next_id += 1
    return replace(spec, added_tokens=tuple(added.values()))


def _check_meaning(spec: Spec, piece: str) -> None:
    """One spelling has one id, so a piece that stands for other bytes leaves no room for it."""
    is_spelled = spec.is_byte_level and spell_bytes(piece.encode()) != piece
    if is_spelled or (getattr(spec.model, "byte_fallback", False) and piece in BYTE_PIECES):
        raise ConfigError(
            f"{piece!r} is how the vocabulary spells other bytes, so it cannot be added as text. "
            "Choose another spelling."
        )
