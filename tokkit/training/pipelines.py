"""The stages that trained tokenizers share."""

from tokkit.contracts.algorithm import Options
from tokkit.stages.base import Decoder, Normalizer, Splitter
from tokkit.stages.decoders import ByteFallbackDecoder, Join, ReplaceDecoder, StripDecoder
from tokkit.stages.normalizers import Lowercase, Prepend, UnicodeForm
from tokkit.stages.pattern import Pattern
from tokkit.stages.splitters import Metaspace
from tokkit.stages.typed_marker import ESCAPE_MARKER, RESTORE_MARKER
from tokkit.training.options import MarkedSpaceOptions


def chosen_normalizers(options: Options) -> tuple[Normalizer, ...]:
    """The normalizers that the `normalize` and `lowercase` options ask for."""
    form = () if options.normalize is None else (UnicodeForm(options.normalize),)
    return (*form, Lowercase()) if options.lowercase else form


def marked_spaces(
    options: Options, *, byte_fallback: bool
) -> tuple[tuple[Normalizer, ...], tuple[Splitter, ...], tuple[Decoder, ...]]:
    """The normalizers, splitters and decoders with which `▁` marks spaces and nothing is lost.

    The first `▁` comes from `Prepend`, which adds one even before a space, as sentencepiece does.
    """
    escapes = not isinstance(options, MarkedSpaceOptions) or options.escape_marker
    return (
        (*([ESCAPE_MARKER] if escapes else []), *chosen_normalizers(options), Prepend("▁")),
        (Metaspace(prepend="never"),),
        (
            ReplaceDecoder(Pattern("▁"), " "),
            *([ByteFallbackDecoder()] if byte_fallback else []),
            Join(),
            StripDecoder(left=1),
            *([RESTORE_MARKER] if escapes else []),
        ),
    )
