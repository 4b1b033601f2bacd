"""The folder of a pack under way: who may write to it, and what of an earlier run stands."""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import takewhile, zip_longest
from pathlib import Path

from tokkit.corpus.packs.manifest import (
    JOURNAL,
    MANIFEST,
    Checksums,
    File,
    Manifest,
    Plan,
    Shard,
    journal_line,
    read_manifest,
)
from tokkit.errors import ConfigError, TokkitError
from tokkit.records import field_types
from tokkit.support.files import writable, write_files
from tokkit.support.temporary import temporary


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep a second pack out. The lock ends with the process, however that ends."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise TokkitError(f"Another `tokkit pack` is writing to {folder}.") from None
        except OSError:
            pass  # some network file systems have no locks
        yield
    finally:
        os.close(descriptor)


def earlier_run(folder: Path) -> Manifest | None:
    """What a run before this one recorded. A folder with other files in it is refused."""
    for name in (MANIFEST, JOURNAL):
        if (folder / name).exists():
            return read_manifest(folder / name)
    if any(
        not path.name.startswith(".") and path.name != "lost+found" for path in folder.iterdir()
    ):
        raise ConfigError(f"{folder} holds other files. Pack into a new or empty folder.")
    return None


def require_same_plan(folder: Path, before: Plan, now: Plan) -> None:
    if before != now:
        raise refusal(folder, _difference(before, now))
    if any(file.bytes is None for file in now.inputs):
        raise refusal(folder, "from a pipe, which cannot be resumed")


def refusal(folder: Path, how: str) -> ConfigError:
    return ConfigError(f"{folder} was packed {how}. Pack into another folder, or delete this one.")


def sound_shards(folder: Path, earlier: Manifest) -> tuple[Shard, ...]:
    """The shards to keep: those before the first damaged one."""
    return tuple(takewhile(lambda s: not s.damaged_file(folder, checksum=True), earlier.shards))


def _difference(before: Plan, now: Plan) -> str:
    if before.fingerprint != now.fingerprint:
        return "with another tokenizer"
    for old, new in zip_longest(before.inputs, now.inputs):
        if old != new:
            if old and new and old.name == new.name:
                return f"from other input: {new.name} has changed"
            were, are = (file.name if file else "no more files" for file in (old, new))
            return f"from other input: {were} then, {are} now"
    name = next(name for name in field_types(Plan) if getattr(before, name) != getattr(now, name))
    return f"with {name}={getattr(before, name)!r}, not {getattr(now, name)!r}"


def begin(folder: Path, manifest: Manifest) -> None:
    """Mark the folder unfinished, before any shard is touched."""
    finished = writable(folder / MANIFEST)
    write_files({folder / JOURNAL: manifest.to_journal()})
    finished.unlink(missing_ok=True)


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """Where this run's shards are written. A worker that outlives its run can harm no other."""
    with temporary(folder.absolute() / f".{os.urandom(6).hex()}.tokkit-tmp") as path:
        path.mkdir()
        yield path


def admit(folder: Path, staged: Path, shard: Shard, number: int) -> Shard:
    """Give a finished shard its place in the folder, and in the journal."""

    def moved(file: File, kind: str) -> File:
        name = f"{number:05}.{kind}.npy"
        shutil.move(staged / file.name, writable(folder / name))
        return replace(file, name=name)

    shard = replace(shard, ids=moved(shard.ids, "ids"), starts=moved(shard.starts, "starts"))
    record(folder, shard)
    return shard


def record(folder: Path, entry: Shard | Checksums) -> None:
    with (folder / JOURNAL).open("ab") as journal:
        journal.write(journal_line(entry.to_json()))


def finish(folder: Path, manifest: Manifest) -> None:
    write_files({folder / MANIFEST: json.dumps(manifest.to_json(), indent=1).encode() + b"\n"})
    tidy(folder)


def tidy(folder: Path) -> None:
    """Remove the journal, and whatever a killed run left half written."""
    for path in [*folder.glob("*.npy.partial"), *folder.glob(".*.tokkit-tmp"), folder / JOURNAL]:
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)
