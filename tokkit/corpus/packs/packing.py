"""Plans a pack, and gathers the shards that workers write, picking up where a run stopped."""

import os
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path

from tokkit.corpus.packs import folder as pack_folder
from tokkit.corpus.packs.encoding import Encode, PackPart, cannot_write, require_unchanged
from tokkit.corpus.packs.manifest import JOURNAL, MANIFEST, Checksums, File, Manifest, Plan
from tokkit.corpus.readers.parts import Part, Span, divide, spans_of
from tokkit.corpus.readers.reader import Corpus
from tokkit.corpus.workers.jobs import Mapper, Workers
from tokkit.corpus.workers.pool import Engine
from tokkit.corpus.workers.sharing import over_parts
from tokkit.errors import ConfigError, InputError, unknown_name
from tokkit.spec import AllowedSpecial
from tokkit.support.arguments import positive_int
from tokkit.support.progress import Listener, Progress, ignore_progress
from tokkit.tokenizer import Tokenizer

SMALLEST_PART = 1 << 20
_BYTES_AN_ID = 4  # about, so that a part of the input about fills a shard

# An adapter may give other ids for the same spec, so a run must not resume on another backend.
_BACKEND_ALIASES = {"reference": "native"}


def pack_corpus(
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
    shard_size = positive_int(shard_size, "shard_size")
    spans = spans_of(_outside(corpus, folder))
    plan = Plan(
        fingerprint=tokenizer.fingerprint,
        vocab_size=tokenizer.vocab_size,
        dtype="uint16" if tokenizer.vocab_size <= 1 << 16 else "uint32",
        end_id=_end_id(tokenizer, end_token),
        add_special_tokens=add_special_tokens,
        allowed_special=tuple(sorted(tokenizer.spec.allowed(allowed_special))),
        backend=_BACKEND_ALIASES.get(tokenizer.backend, tokenizer.backend),
        shard_size=shard_size,
        part_bytes=max(shard_size * _BYTES_AN_ID, SMALLEST_PART),
        field=corpus.field,
        encoding=corpus.encoding,
        whole_file=corpus.whole_file,
        inputs=tuple(map(_described, spans)),
    )
    is_new = not folder.exists()
    try:
        if not is_new and not folder.is_dir():
            raise ConfigError(f"{folder} is a file. Pack into a new or empty folder.")
        folder.mkdir(parents=True, exist_ok=True)
        with pack_folder.locked(folder):
            if earlier := pack_folder.earlier_run(folder):
                plan = replace(plan, part_bytes=earlier.plan.part_bytes)
                pack_folder.require_same_plan(folder, earlier.plan, plan)
            if plan.part_bytes is None:
                parts = [Part(tuple(spans), corpus.part([]))]
            else:
                parts = divide(corpus, spans, plan.part_bytes)
            return _Run(tokenizer, plan, parts, folder, progress).on(engine, earlier)
    except OSError as error:
        raise cannot_write(folder, error) from None
    finally:
        if is_new and folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()


@dataclass(frozen=True)
class _Run:
    tokenizer: Tokenizer
    plan: Plan
    parts: list[Part]
    folder: Path
    progress: Listener

    def on(self, engine: Engine, earlier: Manifest | None) -> Manifest:
        folder, start = self.folder, Manifest(self.plan, (), ())
        # The workers stop before their folder is removed.
        with ExitStack() as cleanup, engine.start() as workers:
            if earlier:
                self._require_same_input(earlier, workers)
                start = replace(earlier, shards=pack_folder.sound_shards(folder, earlier))
                if start == earlier and (folder / MANIFEST).exists():
                    pack_folder.tidy(folder)
                    return earlier
            pack_folder.begin(folder, start)
            staging = cleanup.enter_context(pack_folder.staging(folder))
            try:
                manifest = self._continue_from(start, workers, staging)
            except InputError:
                # With no shard, nothing is lost, and the mended input will not be refused.
                if not any(folder.glob("*.ids.npy")):
                    cleanup.callback(pack_folder.tidy, folder)
                raise
        pack_folder.finish(folder, manifest)
        return manifest

    def _require_same_input(self, earlier: Manifest, workers: Workers) -> None:
        parts = self.parts[: len(earlier.parts)]
        self.progress(Progress("Checksums of the input", 0, len(parts)))
        found = workers.each(_checksums, parts)
        for done, (part, before, now) in enumerate(
            zip(parts, earlier.parts, found, strict=False), 1
        ):
            for span, old, new in zip_longest(part.spans, before.sha256, now or part.checksums()):
                if old != new:
                    name = _described(span or part.spans[-1]).name
                    raise pack_folder.refusal(self.folder, f"from other input: {name} has changed")
            self.progress(Progress("Checksums of the input", done, len(parts)))

    def _continue_from(self, start: Manifest, workers: Workers, staging: Path) -> Manifest:
        plan, checksums, shards = start.plan, list(start.parts), list(start.shards)
        packed: Counter[int] = Counter()
        for shard in shards:
            packed[shard.part] += shard.texts
        # Workers need no list of all the files.
        encode = Encode(self.tokenizer, replace(plan, inputs=()))
        job = PackPart(encode, staging, len(checksums), packed)
        for result in over_parts(job, self.parts, plan.part_bytes or 0, workers, self.progress):
            if isinstance(result, Checksums):
                pack_folder.record(self.folder, result)
                checksums.append(result)
            else:
                shards.append(pack_folder.admit(self.folder, staging, result, len(shards)))
        require_unchanged(span for part in self.parts for span in part.spans)
        if not shards:
            raise InputError("The corpus is empty: there is no text to pack.")
        return Manifest(plan, tuple(checksums), tuple(shards))


def _checksums(part: Part, mapper: Mapper) -> tuple[str | None, ...] | None:
    return part.checksums() if part.is_visible() else None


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
        is_ours = path.name in (MANIFEST, JOURNAL) or path.name.endswith((".npy", ".npy.partial"))
        return is_ours and path.parent.resolve() == target

    return corpus.part(s for s in corpus.sources if not s.path or not is_packed(s.path))


def _described(span: Span) -> File:
    if span.path is None or span.stamp is None:
        return File(name="-")
    return File(name=os.fsencode(span.path.name).decode(errors="replace"), bytes=span.stamp[0])
