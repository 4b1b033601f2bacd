"""Adds whole tokens to a finished spec.

Some specs put a `▁` before each stretch of text between added tokens, which would decode as a space
after a new token. There are two remedies:

- A token that matches as typed goes on the list of a `RejoinDecoder`, which drops that `▁` again.
- A token that matches after the normalizers starts no stretch. But its own spelling would get the
  `▁`, so a last normalizer takes the `▁` off whatever starts with such a token.
"""

from collections.abc import Iterable
from dataclasses import replace

from tokkit.engine.encoding import normalize
from tokkit.errors import ConfigError
from tokkit.spec import Spec
from tokkit.stages.added_tokens import AddedToken
from tokkit.stages.aligned import Aligned
from tokkit.stages.base import Normalizer
from tokkit.stages.byte_pieces import spell_bytes
from tokkit.stages.characters import MARKER
from tokkit.stages.normalizers import Prepend, Replace
from tokkit.stages.pattern import Pattern
from tokkit.stages.rejoining import (
    RejoinDecoder,
    is_prefix_remover,
    prefix_removers,
    without_rejoining,
)
from tokkit.stages.sentencepiece.normalizers import SentencePieceNormalizer
from tokkit.stages.typed_marker import ESCAPE_CHARSMAP, ESCAPE_MARKER, STAND_IN, restores_marker
from tokkit.support import arguments


def with_tokens(spec: Spec, tokens: Iterable[str], special: bool) -> Spec:
    """A token that is a piece already keeps its id. The others take the ids after the highest."""
    if not isinstance(special, bool):
        raise ConfigError(f"special must be True or False, not {special!r}.")
    pipeline = _Pipeline(spec)
    added = {token.content: token for token in spec.added_tokens}
    next_id = len(spec.pieces)
    for content in arguments.token_list(tokens, "tokens"):
        if (old := added.get(content)) is not None:
            if old.special and not special:
                raise ConfigError(
                    f"{content!r} is a special token. As a plain one, any text could give its id. "
                    "Pass special=True, or use allowed_special when encoding."
                )
            token = replace(old, special=special)
            if special and content in pipeline.unprefixed:
                pipeline.unprefixed.remove(content)
                token = pipeline.admit(token)
        elif content in spec.model.ids:
            _check_meaning(spec, content)
            token = pipeline.admit(AddedToken(spec.model.ids[content], content, special=special))
        else:
            token = pipeline.admit(AddedToken(next_id, content, special=special))
            next_id += 1
        added[content] = token
    return replace(pipeline.spec(), added_tokens=tuple(added.values()))


def _check_meaning(spec: Spec, piece: str) -> None:
    """One spelling has one id, so a piece that stands for other bytes leaves no room for it."""
    is_spelled = spec.is_byte_level and spell_bytes(piece.encode()) != piece
    decoders, _ = without_rejoining(spec.decoders, ())
    is_marked = restores_marker(decoders) and (MARKER in piece or STAND_IN in piece)
    is_byte = spec.model.is_byte_piece(piece)
    if is_spelled or is_marked or is_byte:
        raise ConfigError(
            f"{piece!r} is how the vocabulary spells other bytes, so it cannot be added as text. "
            "Choose another spelling."
        )


class _Pipeline:
    """A spec's stages, and the tokens for which they need each remedy."""

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._normalizers = tuple(s for s in spec.normalizers if not is_prefix_remover(s))
        added = (token.content for token in spec.added_tokens)
        self._decoders, self.rejoined = without_rejoining(spec.decoders, added)
        self._adds_prefix = self._normalized("a", self._normalizers).startswith(MARKER)
        self._adds_suffix = self._normalized("a", self._normalizers).endswith((MARKER, " "))
        self._rewrites = not all(map(_only_marks_spaces, self._normalizers))
        normalized = [token.content for token in spec.added_tokens if token.normalized]
        self._taken = set(map(self._spelling, normalized))
        self.unprefixed = [
            content
            for content in normalized
            if self._normalized(content, spec.normalizers)
            != self._normalized(content, self._normalizers)
        ]

    def admit(self, token: AddedToken) -> AddedToken:
        """`token`, matching after the normalizers if it is plain and they change text."""
        content, spelling = token.content, self._spelling(token.content)
        is_piece = content in self._spec.model.ids
        # A piece must decode as it did, and a space at either end would be taken for the text's.
        is_stable = spelling == content if is_piece else content == content.strip()
        can_match = spelling[:1] not in ("", MARKER) and spelling not in self._taken
        if self._rewrites and is_stable and can_match and not (token.special or self._adds_suffix):
            self._taken.add(spelling)
            if self._adds_prefix:
                self.unprefixed.append(content)
            return replace(token, normalized=True)
        # The model gives a piece with `▁` for ordinary text too, where no stretch ends.
        if self._adds_prefix and not (is_piece and MARKER in content):
            self.rejoined.append(content)
        return replace(token, normalized=False)

    def spec(self) -> Spec:
        normalizers = (*self._normalizers, *prefix_removers(map(self._spelling, self.unprefixed)))
        decoders = self._decoders
        if self.rejoined:
            marker = STAND_IN if restores_marker(decoders) else MARKER
            decoders = (RejoinDecoder(tuple(self.rejoined), marker), *decoders)
        return replace(self._spec, normalizers=normalizers, decoders=decoders)

    def _spelling(self, content: str) -> str:
        """The token as it stands inside a normalized text."""
        spelling = self._normalized(content, self._normalizers)
        return spelling[1:] if self._adds_prefix else spelling

    @staticmethod
    def _normalized(text: str, normalizers: Iterable[Normalizer]) -> str:
        return normalize(Aligned.of(text), normalizers).text


def _only_marks_spaces(stage: Normalizer) -> bool:
    if isinstance(stage, SentencePieceNormalizer):
        return stage.charsmap in (b"", ESCAPE_CHARSMAP) and not stage.remove_extra_whitespaces
    return stage in (ESCAPE_MARKER, Prepend(MARKER), Replace(Pattern(" "), MARKER))
