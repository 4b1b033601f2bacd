"""A worker's share of a pack: from one part of the input to its shards."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np

from tokkit.contracts.backend import EncodeRequest
from tokkit.corpus.packs.manifest import Checksums, Plan, Shard
from tokkit.corpus.packs.shards import Rows, write_shards
from tokkit.corpus.readers.batches import Batch, chunk_of, texts_of
from tokkit.corpus.readers.parts import Span
from tokkit.corpus.workers.sharing import Reading, Unreachable
from tokkit.engine.native.buffers import Chunk, texts_in
from tokkit.engine.native.runner import NativeRunner
from tokkit.errors import TokkitError
from tokkit.tokenizer import Tokenizer


@dataclass(frozen=True)
class Encode:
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
        if isinstance(chunk, bytes) and (chunk.endswith(b"\n") or isinstance(runner, NativeRunner)):
            request = EncodeRequest(add_special_tokens=add, allowed_special=allowed)
            with suppress(ValueError):  # the slower way takes longer lines, and explains errors
                return cast(Rows, runner.encode_lines(chunk, request))  # makes no string at all
        return self.tokenizer.encode_flat(
            texts_in(chunk), add_special_tokens=add, allowed_special=allowed, threads=1
        )


@dataclass(frozen=True)
class PackPart:
    """Yields a part's checksums, unless they are known, and then each shard that it lacks."""

    encode: Encode
    staging: Path
    known_parts: int
    packed_texts: Mapping[int, int]
    """For each part, the texts in the shards that stand. They are read for their warnings."""

    def __call__(self, reading: Reading) -> Iterator[Checksums | Shard]:
        number, part = reading.number, reading.part
        if reading.is_by_worker and not os.access(self.staging, os.W_OK):
            raise Unreachable
        if number >= self.known_parts:
            yield Checksums(sha256=part.checksums())
        batches = part.batches(reading.notes, reading.progress)
        results = reading.mapper.map(self.encode, _after(self.packed_texts.get(number, 0), batches))
        rows = (each for result in results for each in result)
        try:
            with closing(write_shards(rows, self.staging, self.encode.plan, number)) as shards:
                # Many files are checked once, after their last shard.
                for ready in [list(shards)] if len(part.spans) > 1 else ([s] for s in shards):
                    require_unchanged(part.spans)
                    yield from ready
        except OSError as error:
            raise cannot_write(self.staging.parent, error) from None


def require_unchanged(spans: Iterable[Span]) -> None:
    for span in filter(Span.has_changed, spans):
        raise TokkitError(f"{span} changed while it was being packed.")


def cannot_write(folder: Path, error: OSError) -> TokkitError:
    return TokkitError(
        f"Cannot write to {folder}: {error.strerror}. "
        "Once that is mended, the same command carries on from the last whole shard."
    )


def _after(skip: int, batches: Iterable[Batch]) -> Iterator[Chunk]:
    """The texts that follow the first `skip`."""
    for batch in batches:
        count = len(batch) if isinstance(batch, list) else batch.count
        if skip < count:
            yield texts_of(batch)[skip:] if skip else chunk_of(batch)
        skip = max(skip - count, 0)
