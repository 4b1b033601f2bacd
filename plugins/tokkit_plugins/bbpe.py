"""Byte-level BPE, as in the GPT models."""

from dataclasses import dataclass

from tokkit import ConfigError, Spec
from tokkit.plugin import (
    BYTE_ALPHABET,
    Algorithm,
    ByteLevel,
    ByteLevelDecoder,
    Decoder,
    Layout,
    MergeBpe,
    MergeOptions,
    MergeTask,
    Pattern,
    Split,
    TrainRequest,
    WordPipeline,
    chosen_normalizers,
    count_words,
    hookimpl,
    learn_merges,
    named_splits,
    report_summary,
    spell_bytes,
)


@dataclass(frozen=True, kw_only=True)
class ByteBpeOptions(MergeOptions):
    split: str = "o200k"
    """The name of a known split, such as cl100k, gpt2, llama3, qwen2, tekken or deepseek."""
    split_pattern: str | None = None
    """A regex as tiktoken reads it, in place of `split`."""

    def validate(self) -> None:
        super().validate()
        named_splits(self.split)
        if self.split_pattern is not None and self.split != "o200k":
            raise ConfigError("Give either split or split_pattern, not both.")
        if self.split_pattern == "":
            raise ConfigError("split_pattern cannot be empty. Give a regex that matches words.")


class ByteBpe(Algorithm):
    """Byte-level BPE: starts from the 256 bytes, so every text decodes to itself."""

    name = "bbpe"
    options = ByteBpeOptions

    def pipeline(self, options: ByteBpeOptions) -> WordPipeline:
        custom = options.split_pattern
        splits = (Split(Pattern(custom, "fancy")),) if custom else named_splits(options.split)
        return WordPipeline(chosen_normalizers(options), (*splits, ByteLevel()))

    def decoders(self, options: ByteBpeOptions) -> tuple[Decoder, ...]:
        return (ByteLevelDecoder(),)

    def train(self, request: TrainRequest) -> Spec:
        options: ByteBpeOptions = request.options
        alphabet = tuple(sorted(BYTE_ALPHABET))
        layout = Layout(request, [], needed=alphabet)
        room = layout.room(len(alphabet))
        words = count_words(request)
        task = MergeTask(
            alphabet=alphabet,
            reserved=layout.reserved | {spell_bytes(s.encode()) for s in request.special_tokens},
            max_length=options.max_piece_length,
            min_frequency=options.min_frequency,
            tie_break=options.tie_break,
        )
        merges = learn_merges(request, words, task, room)
        model = MergeBpe(layout.vocab(merges.pieces), merges.pairs)
        report_summary(request, words, sum(merges.uses), {})
        return self.assemble(model, layout.added_tokens, request.options)


@hookimpl
def tokkit_algorithms() -> list[Algorithm]:
    return [ByteBpe()]
