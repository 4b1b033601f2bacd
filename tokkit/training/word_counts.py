"""The words of a corpus with their counts, which is all that most trainers need of it."""

import json
import os
from collections import Counter
from collections.abc import Callable, ItemsView, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from tokkit.contracts.algorithm import Options, TrainContext, WordPipeline
from tokkit.contracts.registry import registry
from tokkit.engine.encoding import Encoder, added_spellings, normalize, split
from tokkit.engine.native.buffers import ChunkedTexts
from tokkit.errors import ConfigError, FormatError, InputError, TokkitError
from tokkit.stages.aligned import Aligned
from tokkit.stages.byte_pieces import BYTE_ALPHABET
from tokkit.stages.space_runs import before_space_runs
from tokkit.stages.splitters import ByteLevel, Split
from tokkit.stages.typed_marker import ESCAPE_MARKER
from tokkit.storage.tokkit_file import stage_from_json
from tokkit.support import arguments
from tokkit.support.caching import cached_property
from tokkit.support.files import check_version, write_files
from tokkit.support.kernel import has_kernel, kernel
from tokkit.support.limits import MAX_CORPUS_BYTES
from tokkit.support.progress import Listener, Progress, ignore_progress, listening
from tokkit.training.added_tokens import stand_in
from tokkit.training.options import parse_options, pipeline_of

Texts = Iterable[str] | Mapping[str, int]
_Counted = tuple[Any, dict[str, int]]
"""The words, and how much was read: `texts`, `bytes` and `added_tokens`."""
_READING = "Reading texts"

VERSION = 2
_TOKEN_LISTS = ("whole_tokens", "allowed_special")
_MARK = "tokkit_word_counts"
_LINES_AT_ONCE = 1 << 14
_LONGEST_HEADER = 1 << 24


class WordCounts(Mapping[str, int]):
    """Each word's count, in the order first seen, with the pipeline that made the words.

    Immutable. Counts from one pipeline add up with `+` or `sum`. `texts` and `bytes` say how much
    was read, and `added_tokens` how many whole and special tokens were cut out of it.
    """

    added_tokens = 0  # a pickle may lack it

    def __init__(
        self,
        counts: Mapping[str, int],
        pipeline: WordPipeline,
        *,
        texts: int = 0,
        bytes: int = 0,
        added_tokens: int = 0,
    ) -> None:
        checked = {arguments.check_text(word): _check_count(word, n) for word, n in counts.items()}
        _check_total(sum(len(word) * count for word, count in checked.items()))
        if is_byte_level(pipeline) and (others := set("".join(checked)) - set(BYTE_ALPHABET)):
            raise InputError(
                f"Byte-level words are spelled in GPT-2's alphabet, which lacks {min(others)!r}."
            )
        self._counts = {word: count for word, count in checked.items() if word and count}
        self.pipeline = pipeline
        """The stages that made the words."""
        self.texts = texts
        """How many texts were read."""
        self.bytes = bytes
        """Their size in UTF-8."""
        self.added_tokens = added_tokens
        """How many whole and special tokens were cut out of the texts."""

    @staticmethod
    def from_texts(
        algorithm: str,
        texts: Texts,
        *,
        threads: int | None = None,
        progress: bool | Listener = False,
        **options: Any,
    ) -> "WordCounts":
        """Count the words that `tokkit.train` would find with the same algorithm and options."""
        trainer = registry.get("algorithm", algorithm)
        arguments.require_texts(texts)
        pipeline = pipeline_of(trainer, parse_options(trainer, options))
        with listening(progress) as listener:
            return WordCounts.from_pipeline(pipeline, texts, train_context(threads, listener))

    @staticmethod
    def from_pipeline(pipeline: WordPipeline, texts: Texts, context: TrainContext) -> "WordCounts":
        """Count the words that `pipeline` makes of `texts`, unless they are counted already."""
        if isinstance(texts, WordCounts):
            texts.require_pipeline(pipeline)
            if context.use_kernel:
                texts.kernel_table  # noqa: B018 (counts from a file move into the kernel here)
            return texts
        if isinstance(texts, Mapping):
            _check_total(sum(len(text.encode()) * repeats for text, repeats in with_repeats(texts)))
        if context.use_kernel:
            table, read = _count_in_kernel(texts, pipeline, context)
            return WordCounts._of(pipeline, kernel_table=table, **read)
        counts, read = _count_in_python(texts, pipeline, context)
        return WordCounts._of(pipeline, _counts=counts, **read)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "WordCounts":
        """Read a file written by `save` or `tokkit count`."""
        with _opened(Path(path)) as (header, pipeline, lines):
            counts = dict(_rows(lines))
            if len(counts) != header["words"]:
                raise ValueError(f"it has {len(counts):,} of its {header['words']:,} words")
            texts, size = int(header["texts"]), int(header["bytes"])
            added = int(header.get("added_tokens", 0))
            return WordCounts(counts, pipeline, texts=texts, bytes=size, added_tokens=added)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a `.counts` file: a line of JSON for the header, then `[word, count]` a line."""
        header = {
            _MARK: 1,
            "normalizers": [stage.to_json() for stage in self.pipeline.normalizers],
            "splitters": [stage.to_json() for stage in self.pipeline.splitters],
            "texts": self.texts,
            "bytes": self.bytes,
            "words": len(self),
        }
        if _cuts_tokens(self.pipeline):  # only these need a reader of the later version
            header |= {name: getattr(self.pipeline, name) for name in _TOKEN_LISTS}
            header |= {_MARK: VERSION, "added_tokens": self.added_tokens}
        encode = json.JSONEncoder(ensure_ascii=False).encode
        lines = (f"[{encode(word)}, {count}]\n" for word, count in self.items())
        write_files({Path(path): f"{encode(header)}\n{''.join(lines)}".encode()})

    def require_pipeline(self, wanted: WordPipeline) -> None:
        """Raise `ConfigError` unless the words were made by `wanted`."""
        if self.pipeline != wanted:
            ours, theirs = _describe(self.pipeline, wanted), _describe(wanted, self.pipeline)
            hint = ""
            if set(self.pipeline.normalizers) ^ set(wanted.normalizers) == {ESCAPE_MARKER}:
                hint = " The option that differs is escape_marker."
            if before_space_runs() in set(self.pipeline.splitters) ^ set(wanted.splitters):
                hint += " Only without sentencepiece_rules do bpe and unigram count runs of spaces."
            if self.pipeline.allowed_special not in ((), wanted.allowed_special):
                hint += " To train on these counts, leave allowed_special out: they record it."
            raise ConfigError(
                f"These words were counted with another pipeline ({ours}) than is needed here "
                f"({theirs}). Count again, with the same algorithm and options throughout.{hint}"
            )

    def characters(self) -> dict[str, int]:
        """The count of each character, commonest first and then by code point."""
        counts: Counter[str] = Counter()
        for (char, _, _), count in self.places.items():
            counts[char] += count
        return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))

    def __getitem__(self, word: str) -> int:
        return self._counts[word]

    def __iter__(self) -> Iterator[str]:
        return iter(self._counts)

    def __len__(self) -> int:
        return len(self.kernel_table if self._is_in_kernel else self._counts)

    def items(self) -> ItemsView[str, int]:
        """Each word with its count."""
        return self._counts.items()

    def __eq__(self, other: object) -> bool:
        if isinstance(other, WordCounts) and self.pipeline != other.pipeline:
            return False
        return super().__eq__(other)

    def __add__(self, other: "WordCounts") -> "WordCounts":
        if not isinstance(other, WordCounts):
            return NotImplemented
        other.require_pipeline(self.pipeline)
        total = Counter(self._counts)
        total.update(other._counts)
        texts, size = self.texts + other.texts, self.bytes + other.bytes
        _check_total(size)
        added = self.added_tokens + other.added_tokens
        return WordCounts._of(
            self.pipeline, _counts=dict(total), texts=texts, bytes=size, added_tokens=added
        )

    def __radd__(self, other: int) -> "WordCounts":
        return self if other == 0 else NotImplemented  # `sum` starts from 0

    def __repr__(self) -> str:
        return f"<WordCounts of {len(self):,} distinct words from {self.texts:,} texts>"

    def __getstate__(self) -> dict[str, Any]:
        names = "_counts", "pipeline", "texts", "bytes", "added_tokens"
        return {name: getattr(self, name) for name in names}

    # The words live in a dict, in a kernel table, or both. Each is made from the other on demand.

    @staticmethod
    def _of(pipeline: WordPipeline, **fields: Any) -> "WordCounts":
        """Counts that need no checking, given as `_counts` or as `kernel_table`."""
        made = object.__new__(WordCounts)
        vars(made).update(fields, pipeline=pipeline)
        return made

    @property
    def _is_in_kernel(self) -> bool:
        return "kernel_table" in vars(self)

    @cached_property
    def _counts(self) -> dict[str, int]:
        return self.kernel_table.as_dict()  # type: ignore[no-any-return]

    @cached_property
    def kernel_table(self) -> Any:
        """For the kernel's learners."""
        return kernel.WordTable(self._counts, is_byte_level(self.pipeline))

    @cached_property
    def places(self) -> Mapping[tuple[str, bool, bool], int]:
        """The count of each (character, starts its word, ends its word)."""
        if self._is_in_kernel:
            spell = BYTE_ALPHABET.__getitem__ if is_byte_level(self.pipeline) else chr
            rows = self.kernel_table.places()
            return {(spell(unit), first, last): n for unit, first, last, n in rows}
        places: Counter[tuple[str, bool, bool]] = Counter()
        for word, count in self.items():
            for at, char in enumerate(word):
                places[char, at == 0, at == len(word) - 1] += count
        return places


def train_context(
    threads: int | None, progress: Listener, *, may_use_kernel: bool = True
) -> TrainContext:
    """For work that no backend's `train` has set up."""
    threads, use_kernel = arguments.thread_count(threads), may_use_kernel and has_kernel()
    return TrainContext(threads=threads, progress=progress, use_kernel=use_kernel)


def with_repeats(texts: Texts, progress: Listener = ignore_progress) -> Iterator[tuple[str, int]]:
    """Each text, checked, and how often it counts."""
    counts = texts if isinstance(texts, Mapping) else None
    for row, text in enumerate(arguments.checked_texts(texts)):
        if row % 256 == 0:
            progress(Progress(_READING, row))
        yield text, 1 if counts is None else _check_count(text, counts[text])


def _count_in_python(texts: Texts, pipeline: WordPipeline, context: TrainContext) -> _Counted:
    counts: Counter[str] = Counter()
    read = size = added = 0
    words_of = _word_finder(pipeline)
    for text, repeats in with_repeats(texts, context.progress):
        if repeats:
            for token, word in words_of(text):
                if token is None:
                    counts[word.text] += repeats
                else:
                    added += repeats
            read += repeats
            size += len(text.encode()) * repeats
    return dict(counts), {"texts": read, "bytes": size, "added_tokens": added}


def _word_finder(pipeline: WordPipeline) -> Callable[[str], Iterable[tuple[int | None, Aligned]]]:
    """As `Encoder.words`."""
    if _cuts_tokens(pipeline):
        return Encoder(stand_in(pipeline), frozenset(pipeline.allowed_special)).words
    return lambda text: (
        (None, word)
        for word in split(normalize(Aligned.of(text), pipeline.normalizers), pipeline.splitters)
    )


def _compiled(pipeline: WordPipeline) -> Any:
    from tokkit.engine.native.pipeline import compile_pipeline

    splitters = pipeline.splitters[:-1] if is_byte_level(pipeline) else pipeline.splitters
    if not _cuts_tokens(pipeline):
        return compile_pipeline(pipeline.normalizers, splitters)
    spec, allowed = stand_in(pipeline), frozenset(pipeline.allowed_special)
    raw, normal = (added_spellings(spec, allowed, normalized=after) for after in (False, True))
    return compile_pipeline(spec.normalizers, splitters, raw=raw, normal=normal)


def _cuts_tokens(pipeline: WordPipeline) -> bool:
    return bool(pipeline.whole_tokens or pipeline.allowed_special)


def _count_in_kernel(texts: Texts, pipeline: WordPipeline, context: TrainContext) -> _Counted:
    counter = kernel.WordCounter(_compiled(pipeline), is_byte_level(pipeline), context.threads)
    if isinstance(texts, ChunkedTexts) and texts.is_unread:
        read, size = _add_buffers(counter, texts.buffers(), context.progress)
    else:
        read, size = _add_strings(counter, texts, context.progress)
    return counter.take(), {"texts": read, "bytes": size, "added_tokens": counter.added_tokens()}


def _add_buffers(counter: Any, buffers: Iterator[bytes], progress: Listener) -> tuple[int, int]:
    read_next = partial(next, arguments.batches(buffers, counter.batch_characters()), None)
    read = size = 0
    batch = read_next()
    while batch:
        texts, batch_size, batch = counter.add_buffers(batch, read_next)
        read, size = read + texts, size + batch_size
        progress(Progress(_READING, read))
    return read, size


def _add_strings(counter: Any, texts: Texts, progress: Listener) -> tuple[int, int]:
    read_next = partial(kernel.take_texts, iter(texts), counter.batch_characters())
    row = read = size = 0
    batch = read_next()
    while batch:
        repeats = [int(texts[text]) for text in batch] if isinstance(texts, Mapping) else []
        try:
            batch_size, following = counter.add(batch, repeats, read_next)
        except (TypeError, ValueError):
            for at, text in enumerate(batch, row):
                arguments.check_text(text, at)
            raise
        row += len(batch)
        read += sum(repeats) if repeats else len(batch)
        size += batch_size
        batch = following
        progress(Progress(_READING, row))
    return read, size


def is_byte_level(pipeline: WordPipeline) -> bool:
    """Whether the last step spells bytes. The kernel skips it, and holds the bytes themselves."""
    return pipeline.splitters[-1:] == (ByteLevel(),)


def _check_count(text: str, count: Any) -> int:
    if isinstance(count, bool) or not hasattr(count, "__index__") or count < 0:
        raise InputError(
            f"The count of {text[:40]!r} must be a whole number, 0 or more, not {count!r:.40}."
        )
    return int(count)


def _check_total(size: int) -> None:
    if size > MAX_CORPUS_BYTES:
        raise InputError(
            f"With their counts, the texts are over the limit of {MAX_CORPUS_BYTES:,} bytes. "
            "Scale the counts down."
        )


def _describe(pipeline: WordPipeline, other: WordPipeline) -> str:
    """The kinds of its stages, with the settings of those that `other` has in another form."""
    others = (*other.normalizers, *other.splitters)
    names = []
    for stage in (*pipeline.normalizers, *pipeline.splitters):
        differs = stage not in others and stage.kind in [each.kind for each in others]
        name = stage.pattern.name if isinstance(stage, Split) else None
        names.append(f"{stage.kind} {name}" if name else repr(stage) if differs else stage.kind)
    tokens = [f"{name}={list(held)}" for name in _TOKEN_LISTS if (held := getattr(pipeline, name))]
    return " > ".join([*tokens, *names])


def read_pipeline(path: Path) -> WordPipeline:
    """The pipeline that a file records. Its words are not read."""
    with _opened(path) as (_, pipeline, _):
        return pipeline


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, WordPipeline, Iterator[str]]]:
    """The header, its pipeline, and the lines after it. Any fault becomes a `FormatError`."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            if _MARK not in (line := file.readline(_LONGEST_HEADER)):
                raise FormatError(f"{path} is not a file of word counts. Run `tokkit count`.")
            header = json.loads(line)
            check_version(path, header[_MARK], VERSION)
            normalizers = tuple(map(stage_from_json, header["normalizers"]))
            splitters = tuple(map(stage_from_json, header["splitters"]))
            tokens = Options.from_json({name: header.get(name, ()) for name in _TOKEN_LISTS})
            yield header, WordPipeline(normalizers, splitters).cutting_tokens(tokens), file
    except OSError as error:
        raise FormatError(f"Cannot read {path}: {error.strerror}.") from None
    except FormatError:
        raise
    except TokkitError as error:
        raise FormatError(f"{path}: {error}") from None
    except UnicodeDecodeError:
        raise FormatError(f"{path} is not UTF-8. Save it as UTF-8, or count again.") from None
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
        cause = f": {error}" if type(error) is ValueError else ""
        raise FormatError(f"{path} is cut short or damaged{cause}. Count again.") from None


def _rows(lines: Iterator[str]) -> Iterator[Any]:
    while batch := list(islice(lines, _LINES_AT_ONCE)):
        yield from json.loads(f"[{','.join(filter(str.strip, batch))}]")
