"""Whether a spec claims to be lossless. The decoders have no say: they are what is tested."""

from tokkit.errors import UnsupportedError
from tokkit.spec import Spec
from tokkit.stages.base import Stage
from tokkit.stages.byte_pieces import BYTE_ALPHABET, BYTE_PIECES
from tokkit.stages.characters import MARKER
from tokkit.stages.normalizers import Prepend, Replace
from tokkit.stages.pattern import Pattern
from tokkit.stages.sentencepiece.normalizers import SentencePieceNormalizer
from tokkit.stages.splitters import ByteLevel, Digits, FixedLength, Metaspace, Punctuation, Split
from tokkit.stages.typed_marker import ESCAPE_CHARSMAP, ESCAPE_MARKER, STAND_IN
from tokkit.stages.unigram import Unigram

_UTF8_BYTES = [byte for byte in range(0xF5) if byte not in (0xC0, 0xC1)]


def unkept_strings(spec: Spec) -> list[str]:
    """The strings outside the claim, such as a literal `▁`. Raises if there is no claim."""
    for stage in (*spec.normalizers, *spec.splitters):
        if not _keeps_text(stage):
            raise UnsupportedError(f"It is not lossless: the {stage.kind} stage may lose text.")
    model = spec.model
    falls_back = model.has_byte_fallback
    alphabet = BYTE_ALPHABET if spec.is_byte_level else BYTE_PIECES if falls_back else None
    if alphabet is None or any(alphabet[byte] not in model.ids for byte in _UTF8_BYTES):
        raise UnsupportedError("It is not lossless: the vocabulary cannot spell every byte.")
    affixes = model.continuation_prefix or model.end_suffix
    if affixes or model.kind in ("wordpiece", "lookup"):
        raise UnsupportedError("It is not lossless: the model rewrites or refuses whole words.")
    added = [token for token in spec.added_tokens if not token.special]
    if spec.is_byte_level:
        return [t.content for t in added if t.lstrip or t.rstrip or not t.content.isascii()]
    contents = [token.content for token in added]
    markers = [stage.marker for stage in spec.splitters if isinstance(stage, Metaspace)]
    typed_bytes = ["<0x"] if isinstance(model, Unigram) and model.match_byte_pieces else []
    if any(map(_escapes_marker, spec.normalizers[:1])):
        return [STAND_IN, *sorted(set(markers) - {MARKER}), *typed_bytes, *contents]
    return [MARKER, *markers, *typed_bytes, *contents]


def _escapes_marker(stage: Stage) -> bool:
    if isinstance(stage, SentencePieceNormalizer):
        return stage.charsmap == ESCAPE_CHARSMAP
    return stage == ESCAPE_MARKER


def _keeps_text(stage: Stage) -> bool:
    if isinstance(stage, Split | Punctuation):
        return stage.behavior != "removed" or (
            isinstance(stage, Split) and stage.invert and stage.pattern.name is not None
        )
    if isinstance(stage, Metaspace):
        return stage.prepend == "never"  # otherwise "a" and " a" give the same ids
    if isinstance(stage, SentencePieceNormalizer):
        has_rules = stage.charsmap not in (b"", ESCAPE_CHARSMAP)
        return not (has_rules or stage.remove_extra_whitespaces or stage.whitespace_as_suffix)
    marks_spaces = stage in (ESCAPE_MARKER, Prepend(MARKER), Replace(Pattern(" "), MARKER))
    return marks_spaces or isinstance(stage, ByteLevel | Digits | FixedLength)
