"""Encodes a corpus into shards of ids, in bounded memory, picking up where a run stopped."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np

from tokkit.contracts.backend import EncodeRequest
from tokkit.corpus.packs import folder as pack_folder
from tokkit.corpus.packs.manifest import JOURNAL, MANIFEST, File, Manifest, Plan, sha256_of
from tokkit.corpus.packs.shards import PARTIAL, Rows, write_shards
from tokkit.corpus.readers.lines import Lines
from tokkit.corpus.readers.reader import Batch, Corpus, texts_of
from tokkit.corpus.readers.sources import Source
from tokkit.corpus.workers.jobs import Chunk, chunk_of, texts_in
from tokkit.corpus.workers.pool import Engine
from tokkit.errors import ConfigError, InputError, TokkitError, unknown_name
from tokkit.spec import AllowedSpecial
from tokkit.support.arguments import positive_int
from tokkit.support.progress import Listener, Progress, ignore_progress
from tokkit.tokenizer import Tokenizer


def pack(
    tokenizer: Tokenizer,
    corpus: Corpus,
    folder: Path,
    *,
    shard_size: int,
    engine: Engine,
    end_token: str | None = None,
    add_special_tokens: bool = False,
    allowed_special: AllowedSpecial = (),
    progress: Listener = ignore_progress,
) -> Manifest:
    """Write `corpus` into `folder`, or finish or mend what the same call left there."""
    positive_int(shard_size, "shard_size")
    end_id = _end_id(tokenizer, end_token)
    allowed = tuple(sorted(tokenizer.spec.allowed(allowed_special)))
    corpus = _outside(corpus, folder)
    is_new = not folder.exists()
    try:
        if not is_new and not folder.is_dir():
            raise ConfigError(f"{folder} is a file. Pack into a new or empty folder.")
        folder.mkdir(parents=True, exist_ok=True)
        with pack_folder.locked(folder):
            earlier = pack_folder.earlier_run(folder)
            stamps = _stamps(corpus)
            plan = Plan(
                fingerprint=tokenizer.fingerprint,
                vocab_size=tokenizer.vocab_size,
                dtype="uint16" if tokenizer.vocab_size <= 1 << 16 else "uint32",
                end_id=end_id,
                add_special_tokens=add_special_tokens,
                allowed_special=allowed,
                backend=_BACKEND_ALIASES.get(tokenizer.backend, tokenizer.backend),
                shard_size=shard_size,
                field=corpus.field,
                encoding=corpus.encoding,
                whole_file=corpus.whole_file,
                inputs=tuple(_describe(corpus.sources, progress)),
            )
            kept = pack_folder.sound_shards(folder, earlier, plan) if earlier else ()
            if earlier and kept == earlier.shards and (folder / MANIFEST).exists():
                pack_folder.tidy(folder)
                return earlier
            run = _Run(_Encode(tokenizer, plan), corpus, stamps, folder, engine, progress)
            return run.continue_from(Manifest(plan, kept))
    except OSError as error:
        raise TokkitError(
            f"Cannot write to {folder}: {error.strerror}. "
            "Once that is mended, the same command carries on from the last whole shard."
        ) from None
    finally:
        if is_new and folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()


# An adapter may give other ids for the same spec, so a run must not resume on another backend.
_BACKEND_ALIASES = {"reference": "native"}


@dataclass(frozen=True)
class _Encode:
    tokenizer: Tokenizer
    plan: Plan

    def __call__(self, chunks: list[Chunk]) -> list[Rows]:
        return [self._rows(chunk) for chunk in chunks]

    def _rows(self, chunk: Chunk) -> Rows:
        ids, starts = self._encode(chunk)
        narrow = ids.astype(self.plan.dtype, copy=False)
        if self.plan.end_id is None:
            return narrow, starts
        return np.insert(narrow, starts[1:], self.plan.end_id), starts + np.arange(len(starts))

    def _encode(self, chunk: Chunk) -> Rows:
        add, allowed = self.plan.add_special_tokens, frozenset(self.plan.allowed_special)
        runner = self.tokenizer.runner
        if isinstance(chunk, bytes):
            request = EncodeRequest(add_special_tokens=add, allowed_special=allowed)
            with suppress(ValueError):  # the slower way takes longer lines, and explains errors
                return cast(Rows, runner.encode_lines(chunk, request))  # makes no string at all
        return self.tokenizer.encode_flat(
            texts_in(chunk), add_special_tokens=add, allowed_special=allowed, threads=1
        )


@dataclass(frozen=True)
class _Run:
    encode: _Encode
    corpus: Corpus
    stamps: list[object]
    folder: Path
    engine: Engine
    progress: Listener

    def continue_from(self, start: Manifest) -> Manifest:
        shards = list(start.shards)
        chunks = _after(start.texts, self.corpus.batches(self.progress, bytes_will_do=True))
        with self.engine.start() as workers, closing(workers.map(self.encode, chunks)) as results:
            pack_folder.begin(self.folder, start)
            rows = (part for result in results for part in result)
            try:
                with closing(write_shards(rows, self.folder, start.plan, len(shards))) as written:
                    for shard in written:
                        self._require_same_input()
                        pack_folder.record(self.folder, shard)
                        shards.append(shard)
                if not shards:
                    raise InputError("The corpus is empty: there is no text to pack.")
            except InputError:
                if not shards:  # nothing is lost, and the mended input will not be refused
                    pack_folder.tidy(self.folder)
                raise
        manifest = Manifest(start.plan, tuple(shards))
        pack_folder.finish(self.folder, manifest)
        return manifest

    def _require_same_input(self) -> None:
        for source, old, new in zip(
            self.corpus.sources, self.stamps, _stamps(self.corpus), strict=True
        ):
            if old != new:
                raise TokkitError(f"{source} changed while it was being packed.")


def _end_id(tokenizer: Tokenizer, end_token: str | None) -> int | None:
    if end_token is not None and end_token not in tokenizer.vocab:
        raise ConfigError(
            unknown_name("end token", end_token, tokenizer.special_tokens)
            + " Give a special token, or another piece of the vocabulary."
        )
    return None if end_token is None else tokenizer.vocab[end_token]


def _outside(corpus: Corpus, folder: Path) -> Corpus:
    """The corpus without the shards of an earlier run, should it be a folder around them."""
    target = folder.resolve()

    def is_packed(path: Path) -> bool:
        is_ours = path.name in (MANIFEST, JOURNAL) or path.name.endswith((".npy", ".npy" + PARTIAL))
        return is_ours and path.parent.resolve() == target

    return corpus.part(s for s in corpus.sources if not s.path or not is_packed(s.path))


def _stamps(corpus: Corpus) -> list[object]:
    return [_stamp(source.path) if source.path else None for source in corpus.sources]


def _stamp(path: Path) -> object:
    if not os.path.isfile(path):
        return None
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _describe(sources: list[Source], progress: Listener) -> Iterator[File]:
    for done, source in enumerate(sources):
        progress(Progress("Checksums of the input", done, len(sources)))
        if source.path is None or source.size is None:
            yield File(name="-")
            continue
        try:
            name = os.fsencode(source.path.name).decode(errors="replace")
            yield File(name=name, bytes=source.size, sha256=sha256_of(source.path))
        except OSError as error:
            raise InputError(f"Cannot read {source}: {error.strerror}.") from None
    progress(Progress("Checksums of the input", len(sources), len(sources)))


def _after(skip: int, batches: Iterable[Batch]) -> Iterator[Chunk]:
    """The texts that follow the first `skip`."""
    for batch in batches:
        count = batch.count if isinstance(batch, Lines) else len(batch)
        if skip < count:
            yield texts_of(batch)[skip:] if skip else chunk_of(batch)
        skip = max(skip - count, 0)
