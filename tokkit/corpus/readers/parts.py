"""Divides a corpus into parts that can be read apart, and adds up what their readers noticed."""

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO

from tokkit.corpus.readers.batches import Batch, json_batches
from tokkit.corpus.readers.fields import DEFAULT_FIELD, Tally, Wanted
from tokkit.corpus.readers.lines import Lines, as_utf8, is_utf8, split_lines
from tokkit.corpus.readers.parquet import columnar_batches, row_group_starts
from tokkit.corpus.readers.plain_text import Returns, tidy_lines
from tokkit.corpus.readers.reader import Corpus
from tokkit.corpus.readers.sources import Source
from tokkit.corpus.readers.suffixes import FORMATS
from tokkit.errors import InputError
from tokkit.support.progress import Listener, Progress

_READING = "Reading (MB)"
_LONGEST_LINE = 1 << 24  # no file is cut where a line is longer
_LATER_LINE = 2  # stands for a range's first line, until the ranges before it have been counted
# First lines which show that only a line feed ends a line, and that each line stands alone.
_FIRST_LINES = {
    None: re.compile(rb"[^\r\n]*+\r?\n"),
    "json": re.compile(rb'(\xef\xbb\xbf)?\{ *"[^\r\n]*+\r?\n'),
}


@dataclass(frozen=True)
class Span(Source):
    """A file as it was found, or a range of it. It reads alike from any working folder."""

    name: str
    stamp: tuple[int, int] | None
    """The file's size and time of change. None for a pipe."""
    within: range | None = None
    """The range's bytes. They are whole lines, unless they are row groups."""
    row_groups: range | None = None

    def __str__(self) -> str:
        return self.name

    @property
    def size(self) -> int | None:
        return len(self.within) if self.within else self.stamp and self.stamp[0]

    def has_changed(self) -> bool:
        return self.stamp != _stamp(self.path)

    def checksum(self) -> str | None:
        if self.stamp is None:
            return None
        digest = hashlib.sha256()
        for block in self.stored(within=self.within):
            digest.update(block)
        return digest.hexdigest()


@dataclass
class Notes:
    """What the reader of one part noticed."""

    tally: Tally = field(default_factory=Tally)
    returns: Returns = field(default_factory=Returns)
    lines: int = 0


@dataclass(frozen=True)
class Part:
    """Whole files, or one range of a file."""

    spans: tuple[Span, ...]
    settings: Corpus
    """How to read them. It has no files, so that a part is small to send."""
    first_line: int = _LATER_LINE

    @property
    def size(self) -> int:
        return sum(span.size or 0 for span in self.spans)

    @property
    def has_pipe(self) -> bool:
        return any(span.stamp is None for span in self.spans)

    def is_visible(self) -> bool:
        """Whether this machine has the very files that were found."""
        return not any(s.has_changed() or not os.access(s.path or "", os.R_OK) for s in self.spans)

    def checksums(self) -> tuple[str | None, ...]:
        return tuple(span.checksum() for span in self.spans)

    def batches(self, notes: Notes, progress: Listener) -> Iterator[Batch]:
        span, corpus = self.spans[0], self.settings.part(self.spans)
        if span.within is None:
            return corpus.tallied_batches(progress, notes.tally)
        wanted = Wanted(span.name, [corpus.field or DEFAULT_FIELD], notes.tally)
        if span.path and span.row_groups:
            return columnar_batches(span.path, wanted, is_arrow=False, row_groups=span.row_groups)

        def on_read(done: int) -> None:
            progress(Progress(_READING, done // 1_000_000))

        def counted(block: Lines) -> Lines:
            notes.lines += block.count
            return block

        utf8, first = span.stored(on_read=on_read, within=span.within), self.first_line
        if span.within.start == 0:
            utf8, first = as_utf8(utf8, span.name, corpus.encoding), 1
        blocks = map(counted, split_lines(utf8, span.name, first=first))
        if span.suffix not in FORMATS:
            return tidy_lines(span, blocks, notes.tally, notes.returns)
        return json_batches(blocks, wanted)


class Ledger:
    """Takes the notes of each part in order, and warns as one reader of the whole corpus would."""

    def __init__(self, parts: Sequence[Part], progress: Listener) -> None:
        self._progress, self._done = progress, 0
        has_pipe = any(part.has_pipe for part in parts)
        self._total = None if has_pipe else -(-sum(part.size for part in parts) // 1_000_000)
        self._tally, self._returns, self._lines = Tally(), Returns(), 0
        self.progress(Progress(_READING, 0))

    def progress(self, within_part: Progress) -> None:
        done = -(-self._done // 1_000_000) + within_part.done
        self._progress(Progress(_READING, min(done, self._total or done), self._total))

    def numbered(self, part: Part) -> Part:
        """The next part, with the true numbers of its lines."""
        return replace(part, first_line=self._lines + 1)

    def add(self, part: Part, notes: Notes) -> None:
        span, self._done = part.spans[0], self._done + part.size
        self.progress(Progress(_READING, 0))
        lines = None if span.row_groups else span.within
        shift = self._lines + 1 - part.first_line if lines and lines.start else 0

        def moved(place: str) -> str:
            start, _, line = place.rpartition(" ")
            return f"{start} {int(line) + shift}" if shift else place

        for what, place, count in notes.tally:
            self._tally.add(what, moved(place), count)
        self._lines += notes.lines
        self._returns.count += notes.returns.count
        if notes.returns.crowded and not self._returns.crowded:
            self._returns.crowded = moved(notes.returns.crowded)
        if lines and span.stamp and lines.stop == span.stamp[0]:
            self._returns.report(span, self._lines, self._tally)
            self._returns, self._lines = Returns(), 0

    def warn(self) -> None:
        self._tally.warn()


def spans_of(corpus: Corpus) -> list[Span]:
    return [Span(s.path and s.path.absolute(), str(s), _stamp(s.path)) for s in corpus.sources]


def divide(corpus: Corpus, spans: list[Span], most: int) -> list[Part]:
    """Parts of about `most` bytes at most. A file that cannot be cut may be larger."""
    groups: list[list[Span]] = []
    room = -1
    for span in spans:
        if span.size is None or span.size > most:
            groups += [[each] for each in _ranges(span, corpus, most)]
            room = -1
            continue
        if span.size > room:
            groups.append([])
            room = most
        groups[-1].append(span)
        room -= span.size
    settings = corpus.part([])
    return [Part(tuple(group), settings) for group in groups]


def _ranges(span: Span, corpus: Corpus, most: int) -> list[Span]:
    format = FORMATS.get(span.suffix)
    if span.path is None or span.size is None or corpus.whole_file:
        return [span]
    ranges = -(-span.size // most)
    if format == "parquet":
        wanted = Wanted(span.name, [corpus.field or DEFAULT_FIELD], Tally())
        with suppress(InputError):  # the reader will say why
            return _by_row_groups(span, row_group_starts(span.path, wanted), span.size, ranges)
    is_lines = format == "json" or (format is None and corpus.field is None)
    if not is_lines or not is_utf8(corpus.encoding or "utf-8"):
        return [span]
    with suppress(OSError, InputError), span.path.open("rb") as file:  # the reader will say why
        start = next(span.blocks(), b"")
        next(as_utf8([start], span.name, corpus.encoding))  # it must be text
        is_stored_as_is = start and file.read(len(start)) == start
        if is_stored_as_is and _FIRST_LINES[format].fullmatch(_rest_of_line(file, 0)):
            cuts = _cuts(file, span.size, ranges)
            return [replace(span, within=range(*ends)) for ends in pairwise(cuts)]
    return [span]


def _by_row_groups(span: Span, starts: list[int], size: int, ranges: int) -> list[Span]:
    """Cuts at the first row group of each equal share. The last range has the footer too."""
    cuts = {0: 0}  # row group -> byte
    share = 0
    for group, start in enumerate(starts):
        if group and start < size and start * ranges // size > share:
            cuts[group], share = start, start * ranges // size
    if len(cuts) == 1:
        return [span]
    cuts[len(starts)] = size
    return [
        replace(span, within=range(cuts[first], cuts[end]), row_groups=range(first, end))
        for first, end in pairwise(cuts)
    ]


def _cuts(file: BinaryIO, size: int, ranges: int) -> list[int]:
    cuts = {0, size}
    for number in range(1, ranges):
        if _rest_of_line(file, size * number // ranges).endswith(b"\n"):
            cuts.add(min(file.tell(), size))
    return sorted(cuts)


def _rest_of_line(file: BinaryIO, start: int) -> bytes:
    file.seek(start)
    return file.readline(_LONGEST_LINE)


def _stamp(path: Path | None) -> tuple[int, int] | None:
    if path is None or not os.path.isfile(path):
        return None
    status = path.stat()
    return status.st_size, status.st_mtime_ns
