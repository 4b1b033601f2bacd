"""A backend runs a spec, and may train one."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING, ClassVar

from tokkit.contracts.algorithm import TrainRequest
from tokkit.contracts.difference import Difference
from tokkit.errors import UnsupportedError
from tokkit.spec import Spec
from tokkit.stages.base import Match
from tokkit.support.frozen import frozen

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from tokkit.contracts.live import FolderLoader, Live

    Flat = tuple[NDArray[np.uint32], NDArray[np.int64]]


@dataclass(frozen=True, slots=True)
class Token:
    """`start` and `end` are a half-open range of code points in the text as it was typed.

    `piece` is the vocabulary entry of `id`. Byte tokens that split a character share its span,
    but a `.model` keeps sentencepiece's offsets: there, all but the last of them are empty.
    """

    id: int
    """The number that a model sees."""
    piece: str
    """As the vocabulary spells it, such as `Ġthe` or `##ing`."""
    start: int
    """Where it starts in the text."""
    end: int
    """Just past its last character."""


@frozen(kw_only=True)
class RunRequest:
    """The spec that a backend is asked to run."""

    spec: Spec
    """The tokenizer as data."""


@frozen(kw_only=True, slots=True)
class EncodeRequest:
    """Texts to encode. A special token that is not allowed is plain text, to the model too."""

    texts: Sequence[str] = ()
    """The texts, as they were typed."""
    add_special_tokens: bool = False
    """Whether to put the spec's template around each text's ids."""
    allowed_special: frozenset[str] = frozenset()
    """The special tokens that match where they are typed."""
    threads: int = 1
    """The most threads to use."""


@frozen(kw_only=True, slots=True)
class DecodeRequest:
    """Rows of ids to decode."""

    rows: Sequence[Sequence[int]] = ()
    """The ids of each text."""
    skip_special_tokens: bool = False
    """Whether to leave special tokens out of the text."""


class Stream(ABC):
    """Decodes one id at a time. The parts returned add up to the whole decoded text."""

    @abstractmethod
    def push(self, id: int) -> str:
        """Take one id, and return the text that has become final."""

    @abstractmethod
    def finish(self) -> str:
        """Return the text still held back."""


class Runner(ABC):
    """One spec, ready to run on one backend. It must be thread-safe and safe across `fork`."""

    implementation: str = ""
    """The code that really runs, such as "tokenizers". Empty means the backend's name."""
    version: str = ""
    """The version of that code, for reports."""
    differences: Sequence[Difference] = ()
    """The ways in which results depart from this spec's."""
    checks_input: ClassVar[bool] = False
    """Whether bad texts and ids raise `TypeError` or `ValueError` here, so need no check first."""
    stream_checks_ids: ClassVar[bool] = False
    """The same for a stream's `push`, which a bad id must leave as it was."""
    may_use_kernel: ClassVar[bool] = True
    """Whether work beside the backend's own, such as sampling, may use the kernel."""
    make_tokens: Callable[[str, bool, frozenset[str]], list[Token]] | None = None
    """A shortcut for `Tokenizer.segment`, given the text and the request's two settings."""

    @property
    def outside_kernel(self) -> tuple[str, ...]:
        """The names of the stages that tokkit's kernel does not run."""
        return ("every stage",)

    @abstractmethod
    def encode_batch(self, request: EncodeRequest) -> list[list[int]]:
        """The ids of each of the request's texts."""

    @abstractmethod
    def decode_batch(self, request: DecodeRequest) -> list[str]:
        """The text of each of the request's rows."""

    def encode_flat(self, request: EncodeRequest) -> Flat:
        """All ids in one array, and where each row starts."""
        import numpy as np

        rows = self.encode_batch(request)
        starts = np.cumsum([0, *map(len, rows)], dtype=np.int64)
        return np.fromiter(chain.from_iterable(rows), np.uint32, starts[-1]), starts

    def encode_lines(self, data: bytes, request: EncodeRequest) -> Flat:
        """`encode_flat` for texts that each end with a line feed. `data` must be valid UTF-8."""
        return self.encode_flat(replace(request, texts=data.decode().split("\n")[:-1]))

    def encoder(self, request: EncodeRequest) -> Callable[[str], list[int]]:
        """A function that encodes one text with the request's settings. It is kept and reused."""
        add, allowed = request.add_special_tokens, request.allowed_special
        return lambda text: self.encode_batch(
            EncodeRequest(texts=[text], add_special_tokens=add, allowed_special=allowed)
        )[0]

    def count(self, text: str, request: EncodeRequest) -> int:
        """The number of ids in a long text. It is asked for only where `checks_input` is true."""
        return len(self.encoder(request)(text))

    def segment_batch(self, request: EncodeRequest) -> list[list[Match]]:
        """The (id, start, end) of each token, in code points of the input."""
        raise UnsupportedError("This backend gives no offsets. Use the native backend.")

    def decode_bytes(self, request: DecodeRequest) -> list[bytes]:
        """Each row's bytes, with no stray byte replaced."""
        raise UnsupportedError("This backend cannot decode to bytes. Use the native backend.")

    def stream(self, request: DecodeRequest) -> Stream:
        """A streaming decoder. By default it holds everything until `finish`."""
        return _WholeStream(self, request.skip_special_tokens)


class _WholeStream(Stream):
    def __init__(self, runner: Runner, skip_special_tokens: bool) -> None:
        self._runner = runner
        self._skip = skip_special_tokens
        self._ids: list[int] = []

    def push(self, id: int) -> str:
        self._ids.append(id)
        return ""

    def finish(self) -> str:
        request = DecodeRequest(rows=[self._ids], skip_special_tokens=self._skip)
        return self._runner.decode_batch(request)[0]


class Backend(ABC):
    """A way to run specs, chosen by `name`. It must pickle, as a tokenizer carries it along."""

    name: ClassVar[str]
    """What `backend=` calls it."""

    def known_differences(self) -> Sequence[Difference]:
        """Every difference that a runner of this backend may declare, whatever the spec."""
        return ()

    @abstractmethod
    def load(self, request: RunRequest) -> Runner:
        """Prepare the spec, or raise `UnsupportedError` with the reason."""

    def adopt(self, given: object) -> Live | None:
        """`given`, ready to be read and run, if it is a tokenizer of this backend's library."""
        return None

    def folder_loaders(self) -> Sequence[FolderLoader]:
        """The library's own ways to open a model's folder, which `audit` compares with it."""
        return ()

    def trains(self, algorithm: str) -> bool:
        """Whether `train` takes the algorithm of this name."""
        return False

    def train(self, request: TrainRequest) -> Spec:
        """Learn a spec with the library's own trainer, for an algorithm that `trains` takes."""
        raise UnsupportedError(
            f"The {self.name} backend cannot train. Train on the native backend, "
            f"then call with_backend({self.name!r})."
        )
