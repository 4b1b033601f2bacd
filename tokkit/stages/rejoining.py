"""The stages that keep the `▁` before each stretch of text from becoming a space after a token."""

import re
from collections.abc import Iterable, Iterator

from tokkit.stages.base import Decoder, DecoderRun, Place, Stage
from tokkit.stages.characters import MARKER
from tokkit.stages.decoders import ReplaceDecoder
from tokkit.stages.normalizers import Replace
from tokkit.stages.pattern import Pattern
from tokkit.support.caching import cached_property
from tokkit.support.frozen import frozen

_SEAM = "\ufdd1\ufdef"  # two noncharacters, which no real text holds in a row
_SEAM_REMOVERS = (ReplaceDecoder(Pattern(_SEAM + " "), ""), ReplaceDecoder(Pattern(_SEAM), ""))
_ALTERNATION_LENGTH = 10_000  # well within the limit on a pattern's length
_BEFORE_TOKEN = rf"\A{MARKER}(?="


@frozen
class RejoinDecoder(Decoder):
    """Drops the `▁` that opens the text after each of `tokens`. It goes first among the decoders.

    It also shields the tokens from those that follow: a `▁` in one becomes `typed_marker`, and one
    that opens the text with a space gets a `▁`, for them to strip in its place.
    """

    kind = "rejoin_decoder"
    tokens: tuple[str, ...]
    """The added tokens after which encoding puts a `▁`."""
    typed_marker: str = MARKER
    """What a `▁` inside one of them becomes."""

    @cached_property
    def token_set(self) -> frozenset[str]:
        """`tokens`, as a set."""
        return frozenset(self.tokens)

    def decode(self, pieces: list[str]) -> list[str]:
        return list(map(self.decode_piece, pieces, [None, *pieces]))

    def decode_piece(self, piece: str, previous: str | None) -> str:
        """What one piece becomes, given what came before it."""
        if piece not in self.token_set:
            return piece.removeprefix(MARKER) if previous in self.token_set else piece
        piece = piece.replace(MARKER, self.typed_marker)
        return MARKER + piece if previous is None and piece.startswith(" ") else piece

    def start(self, place: Place) -> DecoderRun:
        return DecoderRun(self, place) if place.after_fuse else _RejoinRun(self, place)

    def as_replacements(self, following: Iterable[Decoder]) -> list[Decoder]:
        """This decoder and those after it, for an engine that lacks this one.

        Each token gets a seam at its end. Once all is fused, a seam goes with the space after it.
        """
        whole = _alternations(rf"\A{escaped(token)}" for token in self.tokens)
        marks = {rf"(?<={any_token})\z": _SEAM for any_token in whole}
        if any(token.startswith(" ") for token in self.tokens):
            marks[rf"\A(?= [\s\S]*{_SEAM}\z)"] = _SEAM + " "
        if any(MARKER in token for token in self.tokens):
            marks[rf"{MARKER}(?=[\s\S]*{_SEAM}\z)"] = self.typed_marker
        return [
            *(ReplaceDecoder(Pattern(source, "oniguruma"), new) for source, new in marks.items()),
            *following,
            *_SEAM_REMOVERS,
        ]


def without_rejoining(
    decoders: tuple[Decoder, ...], added: Iterable[str]
) -> tuple[tuple[Decoder, ...], list[str]]:
    """The other decoders, and the tokens that a `RejoinDecoder` or its replacements serve."""
    if decoders[-2:] != _SEAM_REMOVERS:
        tokens = [t for s in decoders if isinstance(s, RejoinDecoder) for t in s.tokens]
        return tuple(s for s in decoders if not isinstance(s, RejoinDecoder)), tokens
    seams = [
        stage
        for stage in decoders
        if isinstance(stage, ReplaceDecoder) and _SEAM in stage.pattern.source + stage.replacement
    ]
    tokens = [t for t in added if any(stage.decode([t]) == [t + _SEAM] for stage in seams)]
    return tuple(stage for stage in decoders if stage not in seams), tokens


class _RejoinRun(DecoderRun):
    decoder: RejoinDecoder
    previous: str | None = None

    def push(self, piece: str) -> list[str]:
        decoded, self.previous = self.decoder.decode_piece(piece, self.previous), piece
        return [decoded]


def prefix_removers(spellings: Iterable[str]) -> list[Replace]:
    """The normalizers that take the opening `▁` off a text that starts with one of `spellings`."""
    return [
        Replace(Pattern(f"{_BEFORE_TOKEN}{any_token})", "oniguruma"), "")
        for any_token in _alternations(map(escaped, spellings))
    ]


def is_prefix_remover(stage: Stage) -> bool:
    return isinstance(stage, Replace) and stage.pattern.source.startswith(_BEFORE_TOKEN)


def escaped(text: str) -> str:
    """The regex for exactly this text."""
    return re.sub(r"[\\^$.|?*+()\[\]{}]", r"\\\g<0>", text)


def _alternations(regexes: Iterable[str]) -> Iterator[str]:
    """`regexes` joined by `|`, in as many parts as their length asks for."""
    joined = ""
    for regex in regexes:
        if joined and len(joined) + len(regex) > _ALTERNATION_LENGTH:
            yield joined
            joined = ""
        joined = f"{joined}|{regex}" if joined else regex
    if joined:
        yield joined
