"""The plain levels of tokenization: whole words, Korean morphemes, and single characters."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from tokkit import ConfigError, Spec
from tokkit.plugin import (
    Algorithm,
    Decoder,
    FixedLength,
    Join,
    Layout,
    Lookup,
    Options,
    Punctuation,
    Stage,
    TrainRequest,
    Whitespace,
    WordPipeline,
    chosen_normalizers,
    count_words,
    hookimpl,
    report_summary,
)
from tokkit_plugins.levels.morphemes import Morphemes

UNKNOWN = "<unk>"


class LookupAlgorithm(Algorithm):
    """Gives an id to each of the commonest units. Ties go by code point."""

    own_tokens = (UNKNOWN,)
    separator: ClassVar[str]

    def decoders(self, options: Options) -> tuple[Decoder, ...]:
        return (Join(self.separator),)

    def train(self, request: TrainRequest) -> Spec:
        options: Options = request.options
        layout = Layout(request, self.own_tokens)
        room = layout.room(1) + 1
        words = count_words(request)
        counts = dict(words.items())
        units = sorted(
            unit
            for unit, count in counts.items()
            if count >= options.min_frequency
            and len(unit) <= (options.max_piece_length or len(unit))
            and unit not in layout.reserved
        )
        if not units:
            raise ConfigError(
                f"No {self.name} of the text would get an id. Lower min_frequency, raise "
                "max_piece_length, or train on more text."
            )
        units.sort(key=counts.__getitem__, reverse=True)
        is_bounded = request.vocab_size is not None
        vocab = layout.vocab(units[:room]) if is_bounded else (*layout.pieces, *units)
        model = Lookup(vocab, unknown=UNKNOWN)
        if request.is_watched:
            known = set("".join(vocab[len(layout.pieces) :]))
            left_out = {char: n for char, n in words.characters().items() if char not in known}
            report_summary(request, words, sum(counts.values()), left_out)
        return self.assemble(model, layout.added_tokens, request.options)


@dataclass(frozen=True, kw_only=True)
class WordOptions(Options):
    split: Literal["whitespace", "punctuation"] = "whitespace"
    """With "punctuation", each punctuation character is a word of its own too, as in BERT."""


class Words(LookupAlgorithm):
    """One token for each word between whitespace, or between punctuation too."""

    name = "word"
    options = WordOptions
    separator = " "

    def pipeline(self, options: Any) -> WordPipeline:
        punctuation = [Punctuation()] if options.split == "punctuation" else []
        return WordPipeline(chosen_normalizers(options), (Whitespace(), *punctuation))


class Characters(LookupAlgorithm):
    """One token for each character."""

    name = "char"
    separator = ""

    def pipeline(self, options: Options) -> WordPipeline:
        return WordPipeline(chosen_normalizers(options), (FixedLength(1),))


@dataclass(frozen=True, kw_only=True)
class MorphemeOptions(Options):
    keep_braille_blank: bool = True
    """U+2800 is a token, though Kiwi takes it for a space."""


class KoreanMorphemes(LookupAlgorithm):
    """One token for each Korean morpheme, by the Kiwi analyser."""

    name = "morpheme"
    options = MorphemeOptions
    separator = " "

    def pipeline(self, options: Any) -> WordPipeline:
        splitter = Morphemes.installed(options.keep_braille_blank)
        return WordPipeline(chosen_normalizers(options), (splitter,))


@hookimpl
def tokkit_algorithms() -> list[Algorithm]:
    return [Words(), KoreanMorphemes(), Characters()]


@hookimpl
def tokkit_stages() -> list[type[Stage]]:
    return [Morphemes]
