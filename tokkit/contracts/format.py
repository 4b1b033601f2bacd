"""A format turns a spec into files, and back."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO, ClassVar

from tokkit.contracts.difference import Difference
from tokkit.errors import ConfigError
from tokkit.records import Record
from tokkit.spec import Spec
from tokkit.support.frozen import frozen


@frozen(kw_only=True)
class LoadOptions(Record):
    """A format's options for `tokkit.load`. Subclass it to have some."""


@frozen(kw_only=True)
class PrefixOptions(LoadOptions):
    """For a format whose tokenizers may put a space before the text."""

    prefix_space: bool | None = None
    """By default, as the files say."""
    add_prefix_space: bool | None = None
    """The same, as transformers spells it."""

    def validate(self) -> None:
        if {self.prefix_space, self.add_prefix_space} == {True, False}:
            raise ConfigError("prefix_space and add_prefix_space are one option. Give one of them.")

    @property
    def wants_prefix(self) -> bool | None:
        """Whichever of the two was given, or None."""
        return self.add_prefix_space if self.prefix_space is None else self.prefix_space


@frozen(kw_only=True)
class ReadRequest:
    """The main file to read. Any others lie beside it."""

    path: Path
    """The main file."""
    options: Any = LoadOptions()
    """An instance of the format's `options` class."""
    is_folder: bool = False
    """The caller named the folder and no format, so all that its files declare applies."""
    address: str | None = None
    """What followed `NAME://`, for a format that `has_scheme`. Then `path` is no file."""


@frozen(kw_only=True)
class WriteRequest:
    """A spec, and where its main file goes."""

    spec: Spec
    """The tokenizer to write."""
    path: Path
    """The main file. Any others go beside it."""
    is_folder: bool = False
    """The caller named a folder, so companion files under fixed names are welcome."""


@frozen(kw_only=True)
class Written:
    """What `save` puts on disk: the content of each file, the main one last."""

    files: Mapping[Path, bytes]
    """The content of each file, by its path."""
    differences: Sequence[Difference] = ()
    """How the library that owns the format departs from the spec when it runs these files."""
    load_options: Mapping[str, Any] | None = None
    """What `tokkit.load` must be told, because the files do not hold it."""

    @property
    def main(self) -> bytes:
        """The content of the main file."""
        return list(self.files.values())[-1]


@frozen(kw_only=True)
class Owner:
    """A file opened by the library that owns its format."""

    library: str
    """Its name and version."""
    encode_batch: Callable[[Sequence[str]], list[list[int]]]
    """Ids without the template, padding or truncation."""
    matches_special: bool = False
    """Whether those ids are as with `allowed_special="all"`."""


class Format(ABC):
    """A file format, chosen by `name` or by the file's name."""

    name: ClassVar[str]
    """What `format=` calls it."""
    suffixes: ClassVar[tuple[str, ...]] = ()
    """How its files' names end, with the dot."""
    file_names: ClassVar[tuple[str, ...]] = ()
    """Names that mean this format whatever their suffix. The first is written into a folder."""
    finds_by_suffix: ClassVar[bool] = True
    """Whether any file of a folder that has one of the suffixes could be the main file."""
    folder_rank: ClassVar[int] = 100
    """A folder is read by the format of lowest rank that finds a file in it."""
    options: ClassVar[type[LoadOptions]] = LoadOptions
    """The dataclass of the keywords that `tokkit.load` takes for it."""
    applies_settings: ClassVar[bool] = False
    """Whether `read` applies a folder's tokenizer_config.json and its neighbours. If not, a folder
    is refused where they would change the ids."""
    reads_head: ClassVar[bool] = False
    """Whether the tokenizer is only the start of a large file. From the Hub, no more is fetched
    than `skim` reads, of the files that `worth_fetching` names."""
    has_scheme: ClassVar[bool] = False
    """Whether `read` takes addresses that start with the format's name and `://`."""

    @abstractmethod
    def read(self, request: ReadRequest) -> Spec:
        """The spec that the files hold.

        A `ConfigError` from building it is reported as a `FormatError` of this file. Raise
        `LoadOptionError` where the fault lies in the options.
        """

    @abstractmethod
    def write(self, request: WriteRequest) -> Written:
        """Render the files without touching the disk, or raise `UnsupportedError`."""

    def recognizes(self, path: Path) -> bool:
        """Whether a file starts as this format's do. Read only a little, as it may be any file.

        This decides where the name tells nothing, or is one that other formats use too.
        """
        return False

    def find(self, folder: Path) -> list[Path]:
        """The files of `folder` that could be the main file."""
        named = [folder / name for name in self.file_names[:1] if (folder / name).is_file()]
        suffixes = self.suffixes if self.finds_by_suffix else ()
        return named or sorted(p for suffix in suffixes for p in folder.glob(f"[!.]*{suffix}"))

    def companions(self, name: str) -> Sequence[str]:
        """The other files of this format that belong to the file `name`, to be fetched with it."""
        return ()

    def skim(self, stream: BinaryIO) -> None:
        """With `reads_head`: read as far as `read` will, or raise `ConfigError`."""
        stream.read()

    def worth_fetching(self, names: Sequence[str]) -> list[str]:
        """With `reads_head`: the files to fetch for these, less those that hold nothing new."""
        return list(names)

    def known_differences(self) -> Sequence[Difference]:
        """Every difference that `write` may declare, whatever the spec."""
        return ()

    def owner_differences(self, request: WriteRequest) -> Sequence[Difference]:
        """How the installed version of the owner departs, beyond what `write` declares."""
        return ()

    def open_with_owner(self, request: ReadRequest) -> Owner | None:
        """Open a written file in the library that owns the format, if there is one."""
        return None
