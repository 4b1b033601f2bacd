"""The words of a corpus with their counts, which is all that most trainers need of it."""

import os
from collections import Counter
from collections.abc import Callable, ItemsView, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from tokkit.contracts.algorithm import WordPipeline
from tokkit.errors import ConfigError, InputError
from tokkit.stages.byte_pieces import BYTE_ALPHABET
from tokkit.stages.splitters import ByteLevel
from tokkit.stages.typed_marker import ESCAPE_MARKER
from tokkit.support import arguments
from tokkit.support.caching import cached_property
from tokkit.support.kernel import has_kernel, load_kernel
from tokkit.support.limits import MAX_CORPUS_BYTES
from tokkit.support.progress import Progress


class WordCounts(Mapping[str, int]):
    """Each word's count, in the order first seen, with the pipeline that made the words.

    Immutable. Counts from one pipeline add up with `+` or `sum`. `texts` and `bytes` say how much
    was read.
    """

    def __init__(
        self, counts: Mapping[str, int], pipeline: WordPipeline, *, texts: int = 0, bytes: int = 0
    ) -> None:
        checked = {arguments.check_text(word): check_count(word, n) for word, n in counts.items()}
        check_total(sum(len(word) * count for word, count in checked.items()))
        if is_byte_level(pipeline) and (others := set("".join(checked)) - set(BYTE_ALPHABET)):
            raise InputError(
                f"Byte-level words are spelled in GPT-2's alphabet, which lacks {min(others)!r}."
            )
        self._counts = {word: count for word, count in checked.items() if word and count}
        self.pipeline = pipeline
        self.texts = texts
        self.bytes = bytes

    @staticmethod
    def from_texts(
        algorithm: str,
        texts: Iterable[str] | Mapping[str, int],
        *,
        threads: int | None = None,
        progress: bool | Callable[[Progress], None] = False,
        **options: Any,
    ) -> "WordCounts":
        """Count the words that `tokkit.train` would find with the same algorithm and options."""
        from tokkit.contracts.registry import registry
        from tokkit.support.progress import listening
        from tokkit.training.feeding import count
        from tokkit.training.options import parse_options, pipeline_of

        trainer = registry.get("algorithm", algorithm)
        arguments.require_texts(texts)
        pipeline = pipeline_of(trainer, parse_options(trainer, options))
        with listening(progress) as listener:
            return count(texts, pipeline, arguments.thread_count(threads), listener, has_kernel())

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "WordCounts":
        """Read a file written by `save` or `tokkit count`."""
        from tokkit.training.counts_file import read_counts

        return read_counts(Path(path))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a `.counts` file."""
        from tokkit.training.counts_file import write_counts

        write_counts(self, Path(path))

    def require_pipeline(self, wanted: WordPipeline) -> None:
        """Raise `ConfigError` unless the words were made by `wanted`."""
        if self.pipeline != wanted:
            ours, theirs = _describe(self.pipeline, wanted), _describe(wanted, self.pipeline)
            hint = ""
            if set(self.pipeline.normalizers) ^ set(wanted.normalizers) == {ESCAPE_MARKER}:
                hint = " The option that differs is escape_marker."
            raise ConfigError(
                f"These words were counted with another pipeline ({ours}) than is needed here "
                f"({theirs}). Count again, with the same algorithm and options throughout.{hint}"
            )

    def __getitem__(self, word: str) -> int:
        return self._counts[word]

    def __iter__(self) -> Iterator[str]:
        return iter(self._counts)

    def __len__(self) -> int:
        return len(self._table if self._is_in_kernel else self._counts)

    def items(self) -> ItemsView[str, int]:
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
        check_total(size)
        return WordCounts._of(self.pipeline, texts, size, _counts=dict(total))

    def __radd__(self, other: int) -> "WordCounts":
        return self if other == 0 else NotImplemented  # `sum` starts from 0

    def __repr__(self) -> str:
        return f"<WordCounts of {len(self):,} distinct words from {self.texts:,} texts>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("_counts", "pipeline", "texts", "bytes")}

    # The words live in a dict, in a kernel table, or both. Each is made from the other on demand.

    @staticmethod
    def _of(pipeline: WordPipeline, texts: int, size: int, **words: Any) -> "WordCounts":
        """Counts that need no checking, given as `_counts` or as `_table`."""
        made = object.__new__(WordCounts)
        vars(made).update(words, pipeline=pipeline, texts=texts, bytes=size)
        return made

    @property
    def _is_in_kernel(self) -> bool:
        return "_table" in vars(self)

    @cached_property
    def _counts(self) -> dict[str, int]:
        return self._table.as_dict()  # type: ignore[no-any-return]

    @cached_property
    def _table(self) -> Any:
        return load_kernel().WordTable(self._counts, is_byte_level(self.pipeline))

    @cached_property
    def _places(self) -> Mapping[tuple[str, bool, bool], int]:
        """The count of each (character, starts its word, ends its word)."""
        if self._is_in_kernel:
            spell = BYTE_ALPHABET.__getitem__ if is_byte_level(self.pipeline) else chr
            return {(spell(unit), first, last): n for unit, first, last, n in self._table.places()}
        places: Counter[tuple[str, bool, bool]] = Counter()
        for word, count in self.items():
            for at, char in enumerate(word):
                places[char, at == 0, at == len(word) - 1] += count
        return places


def is_byte_level(pipeline: WordPipeline) -> bool:
    """Whether the last step spells bytes. The kernel skips it, and holds the bytes themselves."""
    return pipeline.splitters[-1:] == (ByteLevel(),)


def check_count(text: str, count: Any) -> int:
    if isinstance(count, bool) or not hasattr(count, "__index__") or count < 0:
        raise InputError(
            f"The count of {text[:40]!r} must be a whole number, 0 or more, not {count!r:.40}."
        )
    return int(count)


def check_total(size: int) -> None:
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
        name = getattr(getattr(stage, "pattern", None), "name", None)
        names.append(f"{stage.kind} {name}" if name else repr(stage) if differs else stage.kind)
    return " > ".join(names)
