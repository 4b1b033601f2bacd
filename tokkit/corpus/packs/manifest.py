"""The manifest of a packed corpus: what went in, and each shard's counts and checksums."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from tokkit.errors import ConfigError, FormatError
from tokkit.records import Record
from tokkit.support.files import check_version

VERSION = 2
MANIFEST = "manifest.json"
"""Written last. A folder without it is not whole."""
JOURNAL = "unfinished.jsonl"
"""While packing: the manifest so far, then a line for each part and each finished shard."""
_MARK = "tokkit_packed"


@dataclass(frozen=True, kw_only=True)
class File(Record):
    """A file's name without its folder, its size and, for a shard, its checksum.

    A pipe has only a name.
    """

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
    part_bytes: int | None
    """How much input is one unit of work. None for all of it, as in version 1."""
    field: str | None
    encoding: str | None
    whole_file: bool
    inputs: tuple[File, ...]


@dataclass(frozen=True, kw_only=True)
class Checksums(Record):
    """Those of one part of the input: one for each of its files, or for its range of a file."""

    sha256: tuple[str | None, ...]


@dataclass(frozen=True, kw_only=True)
class Shard(Record):
    """Whole texts. Text i of the shard has `ids[starts[i] : starts[i + 1]]`."""

    texts: int
    tokens: int
    ids: File
    starts: File
    part: int = 0

    def damaged_file(self, folder: Path, *, checksum: bool) -> File | None:
        files = (self.ids, self.starts)
        return next((file for file in files if not file.is_in(folder, checksum=checksum)), None)


@dataclass(frozen=True)
class Manifest:
    plan: Plan
    parts: tuple[Checksums, ...]
    shards: tuple[Shard, ...]

    @property
    def texts(self) -> int:
        return sum(shard.texts for shard in self.shards)

    @property
    def tokens(self) -> int:
        return sum(shard.tokens for shard in self.shards)

    def to_json(self) -> dict[str, Any]:
        shards = [shard.to_json() for shard in self.shards]
        parts = [part.to_json() for part in self.parts]
        counts = {"texts": self.texts, "tokens": self.tokens}
        plan = self.plan.to_json() | {
            "inputs": [f.to_json(defaults=False) for f in self.plan.inputs]
        }
        return {_MARK: VERSION, **counts, **plan, "parts": parts, "shards": shards}

    def to_journal(self) -> bytes:
        return journal_line(self.to_json())


def journal_line(value: object) -> bytes:
    return json.dumps(value).encode() + b"\n"


def read_manifest(path: Path) -> Manifest:
    """A manifest, or a journal as far as it is whole."""
    try:
        data = path.read_bytes()
        if path.name == MANIFEST:
            return _from_json(json.loads(data), path)
        # A kill or a full disk can cut the last line.
        first, *lines = map(json.loads, data.split(b"\n")[:-1])
        start = _from_json(first, path)
        parts = (Checksums.from_json(line) for line in lines if "sha256" in line)
        shards = (Shard.from_json(line) for line in lines if "sha256" not in line)
        return Manifest(start.plan, (*start.parts, *parts), (*start.shards, *shards))
    except OSError as error:
        raise FormatError(f"Cannot read {path}: {error.strerror}.") from None
    except FormatError:
        raise
    except (ValueError, TypeError, KeyError, RecursionError):
        raise FormatError(f"{path} is cut short or damaged. Pack into a new folder.") from None


def _from_json(data: Any, path: Path) -> Manifest:
    if not isinstance(data, dict) or _MARK not in data:
        raise FormatError(f"{path} was not written by `tokkit pack`.")
    check_version(path, version := data.pop(_MARK), VERSION)
    if version == 1:  # all the input was one part
        checksums = [dict.pop(file, "sha256") for file in data["inputs"]]
        data |= {"part_bytes": None, "parts": [{"sha256": checksums}]}
    parts = tuple(map(Checksums.from_json, data.pop("parts")))
    counts = data.pop("texts"), data.pop("tokens")
    shards = tuple(map(Shard.from_json, data.pop("shards")))
    manifest = Manifest(Plan.from_json(data), parts, shards)
    if counts != (manifest.texts, manifest.tokens):
        raise ValueError("the shards do not add up")
    return manifest


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
