"""SuperBPE (arXiv 2503.13423): byte-level BPE whose last merges may cross spaces."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from tokkit import ConfigError, Spec
from tokkit.plugin import (
    AddedToken,
    Algorithm,
    ByteLevelBpe,
    ByteLevelOptions,
    Merges,
    MergeTask,
    Model,
    Pattern,
    Split,
    TrainRequest,
    WordCounts,
    WordPipeline,
    empty_corpus,
    hookimpl,
    learn_merges,
    report_summary,
    spell_bytes,
)
from tokkit_plugins.superbpe.sample import Sample

# Cuts out digits in threes, runs of signs and runs of spaces. The paper's pattern lacks \p{M}, and
# so cuts inside any word that has two marks in a row, as many in Hindi and Thai do.
_PHRASES = Split(Pattern(r"\p{N}{1,3}| ?[^\s\p{L}\p{M}\p{N}]{2,}[\r\n/]*| +(?!\S)", "oniguruma"))
_SPACES = spell_bytes(b" \t\n\v\f\r")


@dataclass(frozen=True, kw_only=True)
class SuperBpeOptions(ByteLevelOptions):
    transition: float = 0.9
    """The share of the merges that stay within words."""
    max_words: int | None = 4
    sample_bytes: int = 32_000_000
    """How much of the text the later merges are learned from."""

    def validate(self) -> None:
        super().validate()
        if not 0 <= self.transition <= 1:
            raise ConfigError(
                f"transition is a share of the merges, from 0 to 1, not {self.transition}."
            )
        for name, value in (("max_words", self.max_words), ("sample_bytes", self.sample_bytes)):
            if value is not None and value < 1:
                raise ConfigError(f"{name} must be 1 or more, not {value}.")


class SuperBpe(ByteLevelBpe):
    """Byte-level BPE that learns parts of words first, and then tokens of several words."""

    name = "superbpe"
    options = SuperBpeOptions

    def pipeline(self, options: Any) -> None:
        """Word counts will not do, since they lose which words stood side by side."""

    def learn(self, request: TrainRequest, task: MergeTask, most: int) -> Merges:
        options: SuperBpeOptions = request.options
        sample = Sample(options.sample_bytes)
        words = _count_words(request, sample)
        first = learn_merges(request, words, task, round(most * options.transition))

        pipeline = _phrases(options).cutting_tokens(options)
        phrases = WordCounts.from_pipeline(pipeline, sample.take(), request)
        task = replace(task, earlier=first.pairs, max_words=options.max_words, spaces=_SPACES)
        merges = learn_merges(request, phrases, task, most)

        tokens = sum(merges.uses) + phrases.added_tokens
        report_summary(
            request, words, tokens * words.bytes // phrases.bytes - words.added_tokens, {}
        )
        return merges

    def assemble(self, model: Model, added_tokens: tuple[AddedToken, ...], options: Any) -> Spec:
        pipeline = _phrases(options)
        spec = super().assemble(model, added_tokens, options)
        return replace(spec, normalizers=pipeline.normalizers, splitters=pipeline.splitters)


def _phrases(options: SuperBpeOptions) -> WordPipeline:
    """The pipeline of the second stage, and of the finished tokenizer."""
    return options.pipeline_with(_PHRASES)


def _count_words(request: TrainRequest, sample: Sample) -> WordCounts:
    """Read the texts, for the first stage and into `sample`."""
    options: SuperBpeOptions = request.options
    # Words are cut from phrases, or ids would go to pieces that the finished tokenizer cuts apart.
    pipeline = options.pipeline_with(_PHRASES, *options.splits()).cutting_tokens(options)
    if isinstance(request.texts, Mapping):
        words = WordCounts.from_pipeline(pipeline, request.texts, request)
        for text, count in request.texts.items():
            sample.add(text, count=int(count))
    else:
        words = WordCounts.from_pipeline(pipeline, sample.watch(request.texts), request)
    if not words:
        raise empty_corpus()
    return words


@hookimpl
def tokkit_algorithms() -> list[Algorithm]:
    return [SuperBpe()]
