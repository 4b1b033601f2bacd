"""An algorithm trains: text to spec."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from tokkit.errors import ConfigError
from tokkit.records import Record
from tokkit.spec import Spec


@dataclass(frozen=True, kw_only=True)
class Options(Record):
    """The options that every algorithm takes. Subclass it to add more."""

    normalize: Literal["nfc", "nfd", "nfkc", "nfkd"] | None = None
    lowercase: bool = False
    min_frequency: int = 1
    max_piece_length: int | None = None

    def validate(self) -> None:
        if self.min_frequency < 0:
            raise ConfigError(f"min_frequency must be 0 or more, not {self.min_frequency}.")
        if self.max_piece_length is not None and self.max_piece_length < 1:
            raise ConfigError(f"max_piece_length must be 1 or more, not {self.max_piece_length}.")


@dataclass(frozen=True)
class Progress:
    """How far a task has come. `total` is None while it is unknown."""

    task: str
    done: int
    total: int | None = None


def ignore_progress(progress: Progress) -> None:
    """The listener of a caller who wants no progress."""


@dataclass(frozen=True, kw_only=True)
class TrainRequest:
    """What `tokkit.train` was asked for, already checked."""

    algorithm: "Algorithm"
    texts: Iterable[str] | Mapping[str, int]
    """Read once. A mapping gives each text's count; a `WordCounts` is already split."""
    vocab_size: int | None = None
    """None leaves it to the algorithm."""
    special_tokens: tuple[str, ...] = ()
    options: Any = Options()
    """An instance of the algorithm's `options` class, defaults filled in."""
    given: Mapping[str, Any] = field(default_factory=dict)
    """The options that the caller spelled out. An adapter honours these or refuses."""
    threads: int = 1
    progress: Callable[[Progress], None] = ignore_progress
    use_kernel: bool = False


class Algorithm(ABC):
    """A trainer, chosen by `name`."""

    name: ClassVar[str]
    options: ClassVar[type[Options]] = Options

    @abstractmethod
    def train(self, request: TrainRequest) -> Spec: ...
