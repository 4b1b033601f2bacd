"""What the byte-level BPE algorithms share: options, pipeline, alphabet and the order of ids."""

from dataclasses import dataclass
from typing import ClassVar

from tokkit.contracts.algorithm import Algorithm, Options, TrainRequest, WordPipeline
from tokkit.errors import ConfigError
from tokkit.interop.splits import named_splits
from tokkit.spec import Spec
from tokkit.stages.base import Decoder
from tokkit.stages.bpe import MergeBpe
from tokkit.stages.byte_pieces import BYTE_ALPHABET, spell_bytes
from tokkit.stages.decoders import ByteLevelDecoder
from tokkit.stages.pattern import Pattern
from tokkit.stages.splitters import ByteLevel, Digits, Split
from tokkit.training.feeding import count_words, report_summary
from tokkit.training.layout import Layout
from tokkit.training.merges.rounds import Merges, learn_merges
from tokkit.training.merges.task import MergeTask
from tokkit.training.options import MergeOptions, chosen_normalizers


@dataclass(frozen=True, kw_only=True)
class ByteLevelOptions(MergeOptions):
    """The options of `bbpe`, and of every algorithm that is built on it."""

    split: str = "o200k"
    """The name of a known split, such as cl100k, gpt2, llama3, qwen2, tekken or deepseek."""
    split_pattern: str | None = None
    """A regex as tiktoken reads it, in place of `split`."""
    split_digits: bool = False
    """Whether each digit stays a token of its own."""

    def validate(self) -> None:
        super().validate()
        named_splits(self.split)
        if self.split_pattern is not None and self.split != "o200k":
            raise ConfigError("Give either split or split_pattern, not both.")
        if self.split_pattern == "":
            raise ConfigError("split_pattern cannot be empty. Give a regex that matches words.")

    def splits(self) -> tuple[Split, ...]:
        """The stages that `split` or `split_pattern` asks for."""
        custom = self.split_pattern
        return (Split(Pattern(custom, "fancy")),) if custom else named_splits(self.split)

    def pipeline_with(self, *splits: Split) -> WordPipeline:
        """The stages of the other options, around `splits`."""
        digits = [Digits(individual=True)] if self.split_digits else []
        return WordPipeline(chosen_normalizers(self), (*splits, *digits, ByteLevel()))


class ByteLevelBpe(Algorithm):
    """BPE over the 256 bytes. Override `learn` to choose the merges in another way."""

    options: ClassVar[type[Options]] = ByteLevelOptions

    def pipeline(self, options: ByteLevelOptions) -> WordPipeline | None:
        return options.pipeline_with(*options.splits())

    def decoders(self, options: ByteLevelOptions) -> tuple[Decoder, ...]:
        return (ByteLevelDecoder(),)

    def train(self, request: TrainRequest) -> Spec:
        options: ByteLevelOptions = request.options
        alphabet = tuple(sorted(BYTE_ALPHABET))
        layout = Layout(request, [], needed=alphabet)
        task = MergeTask(
            alphabet=alphabet,
            reserved=layout.reserved | {spell_bytes(s.encode()) for s in request.special_tokens},
            max_length=options.max_piece_length,
            min_frequency=options.min_frequency,
            tie_break=options.tie_break,
        )
        merges = self.learn(request, task, layout.room(len(alphabet)))
        model = MergeBpe(layout.vocab(merges.pieces), merges.pairs)
        return self.assemble(model, layout.added_tokens, options)

    def learn(self, request: TrainRequest, task: MergeTask, most: int) -> Merges:
        """Read the texts, learn up to `most` merges, and report the summary."""
        words = count_words(request)
        merges = learn_merges(request, words, task, most)
        report_summary(request, words, sum(merges.uses), {})
        return merges
