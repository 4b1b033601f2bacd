"""An algorithm trains: text to spec."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import KW_ONLY, field, replace
from typing import Any, ClassVar, Literal

from tokkit.errors import ConfigError
from tokkit.records import Record
from tokkit.spec import Spec
from tokkit.stages.added_tokens import AddedToken
from tokkit.stages.base import Decoder, Model, Normalizer, Splitter
from tokkit.support import arguments
from tokkit.support.frozen import frozen
from tokkit.support.progress import Progress, ignore_progress


@frozen(kw_only=True)
class Options(Record):
    """The options that every algorithm takes. Subclass it to add more."""

    normalize: Literal["nfc", "nfd", "nfkc", "nfkd"] | None = None
    """The Unicode normal form to put texts in."""
    lowercase: bool = False
    """Whether to lowercase texts, after `normalize`."""
    min_frequency: int = 1
    """The least count of a merged pair, or of a piece."""
    max_piece_length: int | None = None
    """In characters, or bytes if byte-level. None leaves it to the algorithm."""
    whole_tokens: tuple[str, ...] = ()
    """Each is one token wherever it is typed. `tokkit.train` adds them, after the learned ids."""
    allowed_special: Literal["all"] | tuple[str, ...] = ()
    """The special tokens that the texts hold as such. No piece is learned from their spelling."""

    def __post_init__(self) -> None:
        if isinstance(self.allowed_special, Set):  # as `encode` takes it
            object.__setattr__(self, "allowed_special", sorted(self.allowed_special, key=str))
        super().__post_init__()

    def validate(self) -> None:
        arguments.token_list(self.whole_tokens, "whole_tokens")
        if self.allowed_special != "all":
            arguments.token_list(self.allowed_special, "allowed_special")
        if self.min_frequency < 0:
            raise ConfigError(f"min_frequency must be 0 or more, not {self.min_frequency}.")
        if self.max_piece_length is not None and self.max_piece_length < 1:
            raise ConfigError(f"max_piece_length must be 1 or more, not {self.max_piece_length}.")


@frozen
class WordPipeline:
    """The stages that turn a text into the words that a model is trained on."""

    normalizers: tuple[Normalizer, ...]
    """Rewrite each text, in order."""
    splitters: tuple[Splitter, ...]
    """Then cut it into words, in order."""
    _: KW_ONLY
    whole_tokens: tuple[str, ...] = ()
    """Cut out of the texts, so that no word holds one."""
    allowed_special: tuple[str, ...] = ()
    """Both kinds of token are cut out of the text. `count_words` takes them from the options."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "normalizers", tuple(self.normalizers))
        object.__setattr__(self, "splitters", tuple(self.splitters))

    def cutting_tokens(self, options: Options) -> "WordPipeline":
        """These stages, with the tokens that `options` keep out of the words."""
        if options.allowed_special == "all":
            raise ConfigError(
                "Counting knows no special tokens, so allowed_special must name each."
            )
        allowed = tuple(sorted(options.allowed_special))
        return replace(self, whole_tokens=options.whole_tokens, allowed_special=allowed)


@frozen(kw_only=True)
class TrainContext:
    """How counting and learning are run. Nothing here changes their result."""

    threads: int = 1
    """The most threads to use."""
    progress: Callable[[Progress], None] = ignore_progress
    """Call it with each event."""
    use_kernel: bool = False
    """Whether to count and learn in the kernel, rather than in Python."""

    @property
    def is_watched(self) -> bool:
        """Whether anyone listens to `progress`. If not, events need not be worked out."""
        return self.progress is not ignore_progress


@frozen(kw_only=True)
class TrainRequest(TrainContext):
    """What `tokkit.train` was asked for, already checked."""

    algorithm: "Algorithm"
    """The one that was named, for a backend that trains several."""
    texts: Iterable[str] | Mapping[str, int]
    """Read once. A mapping gives each text's count; a `WordCounts` is already split."""
    vocab_size: int | None = None
    """None leaves it to the algorithm."""
    special_tokens: tuple[str, ...] = ()
    """The caller's, in the order of their ids."""
    options: Any = Options()
    """An instance of the algorithm's `options` class, defaults filled in."""
    given: Mapping[str, Any] = field(default_factory=dict)
    """The options that the caller spelled out. An adapter honours these or refuses."""


class Algorithm(ABC):
    """A trainer, chosen by `name`."""

    name: ClassVar[str]
    """What `tokkit.train` and `tokkit train` call it."""
    own_tokens: ClassVar[tuple[str, ...]] = ()
    """The special tokens that it adds to the caller's, so that `allowed_special` may name them."""
    options: ClassVar[type[Options]] = Options
    """The dataclass of the options that it takes."""
    uses_groups: ClassVar[bool] = False
    """Whether it tells a mix's groups apart, so that counts of the whole mix will not do."""

    @abstractmethod
    def train(self, request: TrainRequest) -> Spec:
        """Learn a tokenizer from the request's texts."""

    def pipeline(self, options: Any) -> WordPipeline | None:
        """How texts become words under `options`, or None if it does not train on word counts."""
        return None

    def decoders(self, options: Any) -> tuple[Decoder, ...]:
        """How `assemble` turns pieces back into text under `options`."""
        return ()

    def assemble(self, model: Model, added_tokens: tuple[AddedToken, ...], options: Any) -> Spec:
        """The whole tokenizer around a model, whether `train` or a backend's library learned it."""
        pipeline = self.pipeline(options) or WordPipeline((), ())
        return Spec(
            model,
            added_tokens=added_tokens,
            normalizers=pipeline.normalizers,
            splitters=pipeline.splitters,
            decoders=self.decoders(options),
            metadata={"roles": {"unk_token": model.unknown_piece}} if model.unknown_piece else {},
        )
