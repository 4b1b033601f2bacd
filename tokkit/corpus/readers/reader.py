"""The one reader of corpora: picks each file's format, and streams its texts."""

import re
from collections.abc import Iterable, Iterator
from copy import copy
from itertools import chain

from tokkit.corpus.readers.batches import Batch, chunk_of, json_batches, row_batches
from tokkit.corpus.readers.fields import DEFAULT_FIELD, FIELD, LABEL, WHOLE_FILE, Row, Tally, Wanted
from tokkit.corpus.readers.headerless import numbered_header
from tokkit.corpus.readers.json_lines import is_in_lines, json_records
from tokkit.corpus.readers.lines import (
    LFS_MARK,
    LFS_POINTER,
    as_utf8,
    check_encoding,
    decoded,
    read_whole,
    row_blocks,
    row_lines,
    split_lines,
)
from tokkit.corpus.readers.parquet import columnar_batches, columnar_records
from tokkit.corpus.readers.plain_text import plain_lines
from tokkit.corpus.readers.records import record_rows
from tokkit.corpus.readers.sources import Paths, Source, find_sources
from tokkit.corpus.readers.suffixes import FORMATS
from tokkit.corpus.readers.tables import HEADER_LINES, find_header, table_rows
from tokkit.corpus.readers.workbooks import workbook_rows
from tokkit.engine.native.buffers import ChunkedTexts
from tokkit.errors import Argument, ConfigError, InputError, Message
from tokkit.support import arguments
from tokkit.support.progress import Listener, Progress, ignore_progress

_HEAD_CHARACTERS = 1 << 20
_JSON_START = re.compile(r'\s*(\{|\[\s*\{\s*")')


def read_texts(
    paths: Paths,
    *,
    field: str | None = None,
    encoding: str | None = None,
    whole_file: bool = False,
) -> Iterator[str]:
    """Stream the texts of files, folders and globs. "-" is standard input.

    Plain text has a text on each line, blank ones too. JSON, CSV, TSV, xlsx, Parquet and Arrow
    have one in `field` ("text" by default) of each row. That may be a dotted path, or the number
    of a column in a table with no header. A file of text may be compressed, and is UTF-8 unless
    `encoding` says otherwise. With `whole_file`, each file is one text, whatever its name.
    """
    return Corpus(paths, field=field, encoding=encoding, whole_file=whole_file).texts()


class Corpus:
    """Files and how to read them. A missing file or a wrong setting is refused at once."""

    def __init__(
        self,
        paths: Paths,
        *,
        field: str | None = None,
        encoding: str | None = None,
        whole_file: bool = False,
    ) -> None:
        if field is not None and (not isinstance(field, str) or not field.strip()):
            raise ConfigError(f"field must be a string, such as 'text' or '2', not {field!r}.")
        if field is not None and whole_file:
            raise ConfigError(WHOLE_FILE, " reads no fields. Drop either it or ", FIELD, ".")
        check_encoding(encoding)
        self.sources = find_sources(paths, whole_file=bool(whole_file))
        self.field, self.encoding, self.whole_file = field, encoding, bool(whole_file)
        # Beside files that have fields, a plain one is welcome. Alone, it is a mistake.
        self._plain_is_fine = any(source.suffix in FORMATS for source in self.sources)

    def part(self, sources: Iterable[Source]) -> "Corpus":
        """Some of the files, each read as it would be among the rest."""
        part = copy(self)
        part.sources = list(sources)
        return part

    def found_by(self, paths: Paths) -> "Corpus":
        """The part that some of the paths name."""
        return self.part(find_sources(paths, whole_file=self.whole_file))

    def texts(self, progress: Listener = ignore_progress) -> Iterator[str]:
        return ChunkedTexts(map(chunk_of, self.batches(progress)))

    def batches(self, progress: Listener = ignore_progress) -> Iterator[Batch]:
        tally = Tally()
        yield from self.tallied_batches(progress, tally)
        tally.warn()

    def tallied_batches(self, progress: Listener, tally: Tally) -> Iterator[Batch]:
        """The texts, with the warnings left to the caller."""
        files = self._blocks(progress)
        if self.whole_file:
            yield from arguments.batches(read_whole(b, str(s), self.encoding) for s, b in files)
            return
        for source, blocks in files:
            wanted = Wanted(str(source), [self.field or DEFAULT_FIELD], tally)
            utf8 = as_utf8(blocks, wanted.name, self.encoding)
            format, utf8 = _format(source, utf8, self.field, self._plain_is_fine, FIELD)
            if format is None:
                lines = split_lines(utf8, wanted.name)
                yield from plain_lines(source, lines, tally)
            else:
                yield from _batches(source, format, utf8, wanted)

    def labelled(self, label: str) -> Iterator[Row]:
        """Each text, and the field `label` of its row. A number comes as a string."""
        fields, tally = [self.field or DEFAULT_FIELD, label], Tally()
        both = Message(FIELD, " and ", LABEL)
        for source, blocks in self._blocks(ignore_progress):
            wanted = Wanted(str(source), fields, tally, numbers=True)
            utf8 = as_utf8(blocks, wanted.name, self.encoding)
            format, utf8 = _format(source, utf8, fields[0], plain_is_fine=False, asked_by=both)
            if format is not None:  # else the file is empty
                yield from _rows(source, format, utf8, wanted)
        tally.warn()

    def _blocks(self, progress: Listener) -> Iterator[tuple[Source, Iterator[bytes]]]:
        sizes = [source.size for source in self.sources]
        total = None if None in sizes else _megabytes(sum(size or 0 for size in sizes))
        before = 0

        def on_read(done: int) -> None:
            progress(Progress("Reading (MB)", _megabytes(before + done), total))

        for source, size in zip(self.sources, sizes, strict=True):
            on_read(0)
            yield source, source.blocks(on_read)
            before += size or 0


def _format(
    source: Source,
    utf8: Iterator[bytes],
    field: str | None,
    plain_is_fine: bool,
    asked_by: str | Argument,
) -> tuple[str | None, Iterator[bytes]]:
    """The file's format, None for plain text, and its content with none used up.

    The name decides. Where it does not, and a field is asked for, the first lines do.
    """
    if source.suffix in FORMATS or field is None:
        return FORMATS.get(source.suffix), utf8
    text, utf8 = _start(utf8, str(source))
    if _JSON_START.match(text):
        return "json", utf8
    head = text.split("\n", HEADER_LINES)[:HEADER_LINES]
    # In prose, too, there are commas, and the field's name may stand between two.
    if not plain_is_fine or "\t" in head[0]:
        header = numbered_header(head, Wanted(str(source), [field], Tally()), "\t")
        if header and len(header.names) > 1:
            return ("tsv" if header.delimiter == "\t" else "csv"), utf8
    header = find_header(head, field, "\t")
    if header and (not plain_is_fine or (header.line == 1 and len(header.names) > 1)):
        return ("tsv" if header.delimiter == "\t" else "csv"), utf8
    if plain_is_fine or not text:
        return None, utf8
    start = next(filter(None, map(str.strip, head)), "")
    cause = f"{source} has no field {field!r}: it starts with {start[:80]!r}."
    raise InputError(cause, " For plain text, leave out ", asked_by, ".")


def _start(utf8: Iterator[bytes], name: str) -> tuple[str, Iterator[bytes]]:
    """Enough text to hold a header, and the content with none used up."""
    seen: list[bytes] = []

    def kept(block: bytes) -> bytes:
        seen.append(block)
        return block

    text = ""
    for piece in decoded(map(kept, utf8), name):
        text += piece
        if text.count("\n") >= HEADER_LINES or len(text) >= _HEAD_CHARACTERS:
            break
    return text, chain(seen, utf8)


def _batches(source: Source, format: str, utf8: Iterator[bytes], wanted: Wanted) -> Iterator[Batch]:
    if format == "json":
        in_lines, utf8 = is_in_lines(utf8)
        if in_lines:
            return json_batches(row_blocks(utf8, wanted.name), wanted)
    if format in ("parquet", "arrow") and source.path:
        _refuse_pointer(source)
        return columnar_batches(source.path, wanted, is_arrow=format == "arrow")
    return row_batches(_rows(source, format, utf8, wanted))


def _rows(source: Source, format: str, utf8: Iterator[bytes], wanted: Wanted) -> Iterator[Row]:
    if format == "json":
        return record_rows(json_records(utf8, wanted), wanted)
    if format in ("csv", "tsv") or source.path is None:
        return table_rows(row_lines(utf8, wanted.name), wanted, is_tsv=format == "tsv")
    _refuse_pointer(source)
    if format == "xlsx":
        return workbook_rows(source.path, wanted)
    return record_rows(columnar_records(source.path, wanted, is_arrow=format == "arrow"), wanted)


def _refuse_pointer(source: Source) -> None:
    if source.size and next(source.blocks(), b"").startswith(LFS_MARK):
        raise InputError(f"{source} {LFS_POINTER}")


def _megabytes(size: int) -> int:
    return -(-size // 1_000_000)
