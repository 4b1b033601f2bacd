"""A check is one named test of the conformance suite."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from tokkit.contracts.difference import Aspect
from tokkit.support.frozen import frozen

if TYPE_CHECKING:
    from tokkit.tokenizer import Tokenizer

StageName = Literal[
    "added_tokens", "normalizer", "splitter", "model", "template", "decoder", "offsets"
]


@frozen(kw_only=True)
class Finding:
    """One thing that is wrong. Findings of equal `stage` and `cause` are reported as one."""

    cause: str
    """A sentence that does not mention the text, so that it is the same for every text."""
    stage: StageName | None = None
    """Leave it out when `actual` holds wrong ids, and tokkit works out the stage and the cause."""
    text: str = ""
    """If it is one of the request's texts, it is shrunk by running the check again."""
    expected: Any = None
    """The right answer."""
    actual: Any = None
    """The answer that was given."""
    aspect: Aspect | None = None
    """Given when `expected` is the spec's own answer, so that a known difference may excuse it."""
    ids: Sequence[int] | None = None
    """What was decoded, if that is not all of the text's ids."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The keywords that `encode` and `decode` were given."""
    snippet: str = ""
    """Python that shows the fault, using the names `tok`, `reference` and `text`."""
    advisory: bool = False
    """Worth a note in the report, but no failure."""


@frozen(kw_only=True)
class CheckRequest:
    """A tokenizer and some texts. A check gets many such requests in one run."""

    tokenizer: Tokenizer
    """The one under test: on the backend being checked, or read back from `path`."""
    reference: Tokenizer
    """The spec on the reference backend."""
    texts: Sequence[str] = ()
    """The texts to try."""
    format: str | None = None
    """For a check of formats, the one in which the spec was saved to `path`."""
    path: Path | None = None
    """For a check of formats, the main file."""
    load_options: Mapping[str, Any] = field(default_factory=dict)
    """What `tokkit.load` needs to read that file."""
    cache: dict[Any, Any] = field(default_factory=dict)
    """The check's own, shared by all requests for one tokenizer. Keep slow set-up here."""


class Check(ABC):
    """A conformance check, reported under `name`."""

    name: ClassVar[str]
    """What reports and `skip=` call it."""
    scope: ClassVar[Literal["backend", "format", "spec"]] = "backend"
    """Whether it runs on each backend, on each format that can hold the spec, or once."""
    reads_texts: ClassVar[bool] = True
    """If not, it gets a single request."""
    compares: ClassVar[bool] = False
    """Whether it compares with the reference, which therefore is not put to it."""

    @abstractmethod
    def run(self, request: CheckRequest) -> Iterable[Finding]:
        """Yield what is wrong, or raise `UnsupportedError` if the check does not apply."""
