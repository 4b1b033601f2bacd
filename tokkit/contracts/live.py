"""A tokenizer that another library has already opened."""

from abc import abstractmethod
from collections.abc import Callable
from pathlib import Path

from tokkit.contracts.backend import Runner
from tokkit.spec import Spec
from tokkit.support.frozen import frozen


class Live(Runner):
    """Runs another library's own object, and never changes it. It does not pad, cut or sample."""

    name: str
    """What a report calls it, such as the object's class."""
    spec: Spec
    """The object as tokkit reads it. It names pieces and explains differences, and is not run."""
    matches_special: bool | None = None
    """Whether it always or never matches typed special tokens; None if it heeds the request."""
    decodes_special: bool = True
    """False if it leaves special tokens out of decoded text, even when asked to keep them."""

    @abstractmethod
    def encode_source(self, variable: str, add_special_tokens: bool, allows_special: bool) -> str:
        """A Python expression for the ids of `text`, by the object in `variable`."""


@frozen(kw_only=True)
class FolderLoader:
    """How a library opens a model's folder by itself."""

    name: str
    """What the report of `audit` calls it."""
    open: Callable[[Path], Live]
    """It runs no code from the folder. A `TokkitError` says why it cannot open it."""
    source: str
    """The same as lines of Python, with `{variable}` and `{folder}` to fill in."""
