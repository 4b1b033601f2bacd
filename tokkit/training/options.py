"""Training options: those that several algorithms share, and how a caller's are read."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from tokkit.contracts.algorithm import Algorithm, Options, WordPipeline
from tokkit.errors import ConfigError, UnsupportedError, unknown_name
from tokkit.records import field_types
from tokkit.support.limits import MAX_VOCAB_SIZE
from tokkit.training.merges.task import TieBreak


@dataclass(frozen=True, kw_only=True)
class MarkedSpaceOptions(Options):
    """The options of algorithms that work on characters, with `▁` for a space."""

    split: Literal["script", "whitespace"] = "script"
    byte_fallback: bool = True
    character_coverage: float = 0.9995
    split_digits: bool = False
    escape_marker: bool = True

    def validate(self) -> None:
        super().validate()
        if not 0 < self.character_coverage <= 1:
            raise ConfigError(
                f"character_coverage must be above 0 and at most 1, not {self.character_coverage}."
            )


@dataclass(frozen=True, kw_only=True)
class MergeOptions(Options):
    """The options of algorithms that learn a list of merges."""

    merges: int | None = None
    tie_break: TieBreak = "lowest_id"

    def validate(self) -> None:
        super().validate()
        if self.merges is not None and not 0 <= self.merges < MAX_VOCAB_SIZE:
            raise ConfigError(
                f"merges must be from 0 to {MAX_VOCAB_SIZE - 1:,}, not {self.merges}."
            )


def parse_options(algorithm: Algorithm, given: Mapping[str, Any]) -> Options:
    """The algorithm's options, with defaults for those not given."""
    valid = [*field_types(algorithm.options), "progress", "threads"]
    for name in given:
        if name not in valid:
            raise ConfigError(unknown_name(f"{algorithm.name} option", name, valid))
    return algorithm.options.from_json(given, what=f"{algorithm.name} option")


def pipeline_of(algorithm: Algorithm, options: Options) -> WordPipeline:
    pipeline = algorithm.pipeline(options)
    if pipeline is None:
        raise UnsupportedError(
            f"The {algorithm.name} algorithm does not train on word counts. Give it the texts."
        )
    return pipeline
