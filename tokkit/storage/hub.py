"""Fetches a tokenizer's files from the Hugging Face Hub, through huggingface_hub and its cache."""

import glob
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from tokkit.contracts.format import Format
from tokkit.contracts.registry import registry
from tokkit.errors import ConfigError, FormatError
from tokkit.interop.transformers_files.folder import CONFIG, MODEL_CONFIG, SETTINGS_FILES
from tokkit.storage import HUB_SCHEME
from tokkit.storage.ranged import read_head
from tokkit.support.files import write_files
from tokkit.support.forking import fork_guard

_MAX_UNUSUAL_BYTES = 16 << 20
"""A file is fetched for its suffix alone only up to this size. Word vectors end in .model too."""


class Repository:
    """One commit of a repository, and the file or folder in it that an address names."""

    def __init__(self, address: str, *, format: str | None = None) -> None:
        self.address = address
        self._id, self._type, self._revision, inside = _parse(address)
        self._folder = PurePosixPath(inside)
        name = self._folder.name
        formats = [registry.get("format", format)] if format else registry.formats_for(name)
        large = next((item for item in formats if item.reads_head), None)
        itself = [glob.escape(inside)] if inside and not large else []
        root = self._download([*itself, *self._patterns(SETTINGS_FILES)])
        # A cache folder is named after its commit, so later files come from the same one.
        self._root, self._revision = root, root.name
        self.path = root / inside
        if large and inside and not self.path.is_dir() and not self._listing():
            self._folder = self._folder.parent
            self.path = self._fetch_head(large, *large.worth_fetching([name]))
        elif self.path.is_file():
            self._folder = self._folder.parent
        self._sizes = self._listing()

    def fetch_file(self, format: Format) -> None:
        """Fetch what the named file needs beside it."""
        self._download(self._patterns([*SETTINGS_FILES, *format.companions(self.path.name)]))

    def fetch(self, names: Iterable[str]) -> None:
        """Fetch those of these files that the folder has."""
        if held := [glob.escape(name) for name in names if name in (self._sizes or ())]:
            self._download(self._patterns(held))

    def holds(self, format: Format) -> bool:
        """Whether the folder has a file that is named as this format's are."""
        return bool(self._names(format, False) or self._names(format, True))

    def fetch_first(self, formats: Sequence[Format]) -> tuple[Format, list[Path]]:
        """The first of `formats` that the folder holds, and its files. Usual names go first."""
        for by_suffix in False, True:
            for format in formats:
                if format.reads_head:
                    if by_suffix and (heads := self.fetch_heads(format)):
                        return format, heads
                    continue
                if names := self._names(format, by_suffix):
                    beside = [other for name in names for other in format.companions(name)]
                    self._download(self._patterns([*map(glob.escape, names), *beside]))
                if found := [path for path in format.find(self.path) if path.name in names]:
                    if len(formats) > 1 and not (self.path / MODEL_CONFIG).is_file():
                        self._require_known(CONFIG)
                    return format, found
                for name in format.file_names[:1]:
                    self._require_known(name)
        raise FormatError(
            f"{self.address} holds no tokenizer file. If the tokenizer is in a subfolder, or has "
            "an unusual name, add that to the address."
        )

    def fetch_heads(self, format: Format) -> list[Path]:
        """For a format that `reads_head`, a file for each tokenizer that the folder holds."""
        names = self._names(format, by_suffix=True)
        if self._sizes is None:
            names += [path.name for path in format.find(self._heads)]
        paths = [self._fetch_head(format, name) for name in format.worth_fetching(names)]
        with TemporaryDirectory() as folder:  # `find` must not see what other calls have fetched
            for path in paths if len(paths) > 1 else ():
                Path(folder, path.name).symlink_to(path)
            distinct = {path.name for path in format.find(Path(folder))}
        return [path for path in paths if path.name in distinct or len(paths) == 1]

    @property
    def _heads(self) -> Path:
        """Kept apart from huggingface_hub's own files, or it would take a head for the whole."""
        from huggingface_hub import cached_assets_path

        cache = cached_assets_path("tokkit", f"{self._type}s/{self._id}", self._root.name)
        return cache / self._folder

    def _fetch_head(self, format: Format, name: str) -> Path:
        from huggingface_hub import hf_hub_url

        whole, head = self._root / self._folder / name, self._heads / name
        if whole.is_file():
            return whole
        if not head.is_file():
            inside = str(self._folder / name)
            url = hf_hub_url(self._id, inside, repo_type=self._type, revision=self._revision)
            with self._explaining():
                data = fork_guard(read_head)(url, format)
            write_files({head: data})
            self._root.mkdir(parents=True, exist_ok=True)  # offline, a commit needs its folder
        return head

    def _names(self, format: Format, by_suffix: bool) -> list[str]:
        sizes = self._sizes
        if sizes is None:  # offline, and nothing says what the repository has beyond the cache
            sizes = {path.name: 0 for path in self.path.glob("*")}
        if not format.file_names:
            return [name for name in sizes if name.endswith(format.suffixes)]
        if not by_suffix:
            return [name for name in format.file_names if name in sizes]
        suffixes = format.suffixes if format.finds_by_suffix else ()
        return [n for n in sizes if n.endswith(suffixes) and sizes[n] <= _MAX_UNUSUAL_BYTES]

    def _require_known(self, name: str) -> None:
        """Offline, a file that the cache lacks may still be in the repository."""
        from huggingface_hub import try_to_load_from_cache

        if self._sizes is None and not try_to_load_from_cache(
            self._id, str(self._folder / name), revision=self._revision, repo_type=self._type
        ):
            raise FormatError(
                f"{self.address} is only partly in the cache, which does not say whether it has "
                f"{name}, and that decides ids. Load it once online, or add a file's name to the "
                "address for that file's own ids."
            )

    def _listing(self) -> dict[str, int] | None:
        """The size of each file in the folder."""
        from huggingface_hub import errors, get_cached_repo_tree

        with suppress(errors.CachedRepoTreeNotFoundError):
            files = get_cached_repo_tree(self._id, repo_type=self._type, revision=self._revision)
            sizes = {PurePosixPath(file.path): file.size for file in files}
            return {path.name: sizes[path] for path in sizes if path.parent == self._folder}
        return None

    def _patterns(self, names: Iterable[str]) -> list[str]:
        return [str(PurePosixPath(glob.escape(str(self._folder)), name)) for name in names]

    def _download(self, patterns: list[str]) -> Path:
        from huggingface_hub import snapshot_download
        from huggingface_hub.utils import tqdm  # type: ignore[attr-defined]

        class NoBar(tqdm):
            def __init__(self, *args: object, **options: object) -> None:
                super().__init__(*args, **options | {"disable": True})  # type: ignore[no-untyped-call]

        with self._explaining():
            folder = fork_guard(snapshot_download)(
                self._id,
                repo_type=self._type,
                revision=self._revision,
                allow_patterns=patterns,
                tqdm_class=NoBar,
            )
        return Path(folder)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        """Turns a failed download into an error with its cause and its fix."""
        from huggingface_hub import errors

        try:
            yield
            return
        except ConfigError as error:
            raise FormatError(f"{self.address}: {error}") from None
        except errors.RemoteEntryNotFoundError:
            problem = "was not found. Check the file's name."
        except errors.HFValidationError as error:
            raise ConfigError(f"{self.address} is not a repository's name. {error}") from None
        except errors.GatedRepoError:
            problem = "is gated. Accept its terms on its page, then run `hf auth login`."
        except errors.RepositoryNotFoundError:
            problem = "was not found. Check the name; for a private one, run `hf auth login`."
        except errors.RevisionNotFoundError:
            problem = (
                f"has no revision {self._revision!r}. Give a branch, a tag or a commit, with %2F "
                "for a slash in it."
            )
        except errors.LocalEntryNotFoundError as error:
            cause = _first_line(error.__cause__ or "HF_HUB_OFFLINE is set")
            problem = f"is not in the cache, or not whole, and could not be downloaded ({cause})."
        except Exception as error:  # the HTTP client's own errors pass through huggingface_hub
            problem = f"could not be downloaded ({_first_line(error)})."
        raise FormatError(f"{self.address} {problem}")


def _parse(address: str) -> tuple[str, Any, str | None, str]:
    """The repository, its type, the revision and the path inside it."""
    from huggingface_hub import errors, parse_hf_uri

    expected = f"Expected {HUB_SCHEME}org/name[@revision][/folder-or-file], not {address}."
    # The Hub still answers to old names such as gpt2, which its parser does not take.
    name = address.removeprefix(HUB_SCHEME).rstrip("/")
    owner = "" if "/" in name.partition("@")[0] else "any/"
    try:
        uri = parse_hf_uri(f"{HUB_SCHEME}{owner}{name}")
    except errors.HfUriError:
        raise ConfigError(expected) from None
    if uri.type == "bucket" or ".." in uri.path_in_repo.split("/"):
        raise ConfigError(expected)
    return uri.id.removeprefix(owner), uri.type, uri.revision, uri.path_in_repo


def _first_line(error: object) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
