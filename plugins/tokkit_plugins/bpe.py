"""Byte-pair encoding over characters: with `▁` for spaces, or in the classic form."""

from dataclasses import dataclass, replace

from tokkit import ConfigError, InputError, Spec
from tokkit.plugin import (
    Algorithm,
    Decoder,
    Layout,
    MarkedSpaceOptions,
    MergeBpe,
    MergeOptions,
    MergeTask,
    SuffixDecoder,
    TrainRequest,
    Whitespace,
    WordPipeline,
    choose_alphabet,
    chosen_normalizers,
    count_words,
    hookimpl,
    learn_merges,
    marked_spaces,
    report_summary,
)

UNKNOWN = "<unk>"
_SCRIPT_PIECE_LENGTH = 16  # part of sentencepiece's rule
_CLASSIC = {
    "split": "whitespace",
    "byte_fallback": False,
    "escape_marker": False,
    "sentencepiece_rules": False,
}


@dataclass(frozen=True, kw_only=True)
class BpeOptions(MarkedSpaceOptions, MergeOptions):
    end_of_word: str | None = None
    fuse_end_of_word: bool = False

    def validate(self) -> None:
        super().validate()
        if self.end_of_word is None and self.fuse_end_of_word:
            raise ConfigError('fuse_end_of_word needs end_of_word, such as end_of_word="</w>".')
        if self.end_of_word is not None and self.end_of_word.split() != [self.end_of_word]:
            raise ConfigError(
                f'end_of_word must be a mark with no whitespace, such as "</w>", '
                f"not {self.end_of_word!r}."
            )


class Bpe(Algorithm):
    """Byte-pair encoding: starts from characters, and joins the commonest pair again and again."""

    name = "bpe"
    own_tokens = (UNKNOWN,)
    options = BpeOptions

    def pipeline(self, options: BpeOptions) -> WordPipeline:
        if options.end_of_word:
            return WordPipeline(chosen_normalizers(options), (Whitespace(),))
        normalizers, splitters, _ = marked_spaces(options, byte_fallback=options.byte_fallback)
        return WordPipeline(normalizers, splitters)

    def decoders(self, options: BpeOptions) -> tuple[Decoder, ...]:
        if options.end_of_word:
            return (SuffixDecoder(options.end_of_word),)
        return marked_spaces(options, byte_fallback=options.byte_fallback)[2]

    def train(self, request: TrainRequest) -> Spec:
        options = _settled(request)
        mark = options.end_of_word or ""
        separate = bool(mark) and not options.fuse_end_of_word
        layout = Layout(
            request, [UNKNOWN], byte_fallback=options.byte_fallback, needed=[mark or "▁"]
        )
        words = count_words(request)
        alphabet = choose_alphabet(words, options, layout.reserved)
        if mark in alphabet.kept or mark in alphabet.left_out:
            raise InputError(f"The text holds {mark!r}. Choose another end_of_word.")
        groups = dict(sorted(alphabet.groups.items()))
        if separate:
            groups[mark] = 0
        elif mark:
            groups |= {c + mark: g for c, g in groups.items() if c + mark not in layout.reserved}
        task = MergeTask(
            alphabet=tuple(groups),
            groups=groups,
            reserved=layout.reserved,
            suffix=mark,
            separate_suffix=separate,
            max_length=options.max_piece_length,
            min_frequency=options.min_frequency,
            tie_break=options.tie_break,
        )
        merges = learn_merges(request, words, task, layout.room(len(task.alphabet)))
        model = MergeBpe(
            layout.vocab(merges.pieces),
            merges.pairs,
            unknown=UNKNOWN,
            byte_fallback=options.byte_fallback,
            fuse_unknown=not mark,
            suffix=mark,
            separate_suffix=separate,
        )
        tokens = sum(merges.uses) + alphabet.left_out_tokens
        report_summary(request, words, tokens, alphabet.left_out)
        return self.assemble(model, layout.added_tokens, request.options)


def _settled(request: TrainRequest) -> BpeOptions:
    """The options, with the defaults that depend on other options filled in."""
    options: BpeOptions = request.options
    if options.end_of_word is None:
        if options.split == "script" and options.max_piece_length is None:
            return replace(options, max_piece_length=_SCRIPT_PIECE_LENGTH)
        return options
    for name, value in _CLASSIC.items():
        if request.given.get(name, value) != value:
            raise ConfigError(
                f"With end_of_word, {name} is always {value!r}. Leave out one of the two."
            )
    coverage = request.given.get("character_coverage", 1.0)
    return replace(options, split="whitespace", byte_fallback=False, character_coverage=coverage)


@hookimpl
def tokkit_algorithms() -> list[Algorithm]:
    return [Bpe()]
