"""The manifest of a packed corpus: what went in, and each shard's counts and checksums."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from tokkit.errors import ConfigError, FormatError
from tokkit.records import Record
from tokkit.support.files import check_version

VERSION = 1
MANIFEST = "manifest.json"
"""Written last. A folder without it is not whole."""
JOURNAL = "unfinished.jsonl"
"""While packing: the plan on the first line, then a line for each finished shard."""
_MARK = "tokkit_packed"


@dataclass(frozen=True, kw_only=True)
class File(Record):
    """A file's name without its folder, its size and its checksum. A pipe has only a name."""

    name: str
    bytes: int | None = None
    sha256: str | None = None

    def validate(self) -> None:
        if Path(self.name).name != self.name:
            raise ConfigError(f"{self.name!r} is not the name of a file.")

    def is_in(self, folder: Path, *, checksum: bool) -> bool:
        path = folder / self.name
        if not path.is_file() or path.stat().st_size != self.bytes:
            return False
        return not checksum or sha256_of(path) == self.sha256


@dataclass(frozen=True, kw_only=True)
class Plan(Record):
    """Everything that decides the content of the shards."""

    fingerprint: str
    vocab_size: int
    dtype: Literal["uint16", "uint32"]
    end_id: int | None
    add_special_tokens: bool
    allowed_special: tuple[str, ...]
    backend: str
    shard_size: int
    field: str | None
    encoding: str | None
    whole_file: bool
    inputs: tuple[File, ...]


@dataclass(frozen=True, kw_only=True)
class Shard(Record):
    """Whole texts. Text i of the shard has `ids[starts[i] : starts[i + 1]]`."""

    texts: int
    tokens: int
    ids: File
    starts: File

    def damaged_file(self, folder: Path, *, checksum: bool) -> File | None:
        files = (self.ids, self.starts)
        return next((file for file in files if not file.is_in(folder, checksum=checksum)), None)


@dataclass(frozen=True)
class Manifest:
    plan: Plan
    shards: tuple[Shard, ...]

    @property
    def texts(self) -> int:
        return sum(shard.texts for shard in self.shards)

    @property
    def tokens(self) -> int:
        return sum(shard.tokens for shard in self.shards)

    def to_json(self) -> dict[str, Any]:
        shards = [shard.to_json() for shard in self.shards]
        counts = {"texts": self.texts, "tokens": self.tokens}
        return {_MARK: VERSION, **counts, **self.plan.to_json(), "shards": shards}

    def to_journal(self) -> bytes:
        lines = [Manifest(self.plan, ()).to_json(), *(shard.to_json() for shard in self.shards)]
        return b"".join(map(journal_line, lines))


def journal_line(value: object) -> bytes:
    return json.dumps(value).encode() + b"\n"


def read_manifest(path: Path) -> Manifest:
    """A manifest, or a journal as far as it is whole."""
    try:
        data = path.read_bytes()
        if path.name == MANIFEST:
            return _from_json(json.loads(data), path)
        plan, *lines = data.split(b"\n")[:-1]  # a kill or a full disk can cut the last line
        shards = tuple(Shard.from_json(json.loads(line)) for line in lines)
        return Manifest(_from_json(json.loads(plan), path).plan, shards)
    except OSError as error:
        raise FormatError(f"Cannot read {path}: {error.strerror}.") from None
    except FormatError:
        raise
    except (ValueError, TypeError, KeyError, RecursionError):
        raise FormatError(f"{path} is cut short or damaged. Pack into a new folder.") from None


def _from_json(data: Any, path: Path) -> Manifest:
    if not isinstance(data, dict) or _MARK not in data:
        raise FormatError(f"{path} was not written by `tokkit pack`.")
    check_version(path, data.pop(_MARK), VERSION)
    counts = data.pop("texts"), data.pop("tokens")
    shards = tuple(map(Shard.from_json, data.pop("shards")))
    manifest = Manifest(Plan.from_json(data), shards)
    if counts != (manifest.texts, manifest.tokens):
        raise ValueError("the shards do not add up")
    return manifest


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
