"""The one reader of corpora: picks each file's format, and streams its texts."""

from collections.abc import Iterable, Iterator
from copy import copy
from itertools import chain

from tokkit.corpus.readers.fields import FIELD, LABEL, WHOLE_FILE, Row, Tally, Wanted
from tokkit.corpus.readers.json_lines import json_rows
from tokkit.corpus.readers.lines import Lines, check_encoding, read_lines, read_whole
from tokkit.corpus.readers.parquet import parquet_rows
from tokkit.corpus.readers.plain_text import plain_lines
from tokkit.corpus.readers.sources import Paths, Source, find_sources
from tokkit.corpus.readers.suffixes import FORMATS
from tokkit.corpus.readers.tables import HEADER_LINES, find_header, table_rows
from tokkit.errors import Argument, ConfigError, InputError, Message
from tokkit.support import arguments
from tokkit.support.progress import Listener, Progress, ignore_progress

Batch = Lines | list[str]
"""Up to about a megabyte of texts. Plain lines stay in one piece until someone needs them apart."""

_DEFAULT_FIELD = "text"


def read_texts(
    paths: Paths,
    *,
    field: str | None = None,
    encoding: str | None = None,
    whole_file: bool = False,
) -> Iterator[str]:
    """Stream the texts of files, folders and globs. "-" is standard input.

    Plain text has a text on each line, blank ones too. JSON Lines, CSV, TSV and Parquet have one
    in `field` ("text" by default) of each row. Any file may be compressed. Files are UTF-8 unless
    `encoding` says otherwise. With `whole_file`, each file is one text, whatever its name.
    """
    return Corpus(paths, field=field, encoding=encoding, whole_file=whole_file).texts()


def texts_of(batch: Batch) -> list[str]:
    return batch.split() if isinstance(batch, Lines) else batch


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
            raise ConfigError(f"field must be the name of a key or a column, not {field!r}.")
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
        return chain.from_iterable(map(texts_of, self.batches(progress)))

    def batches(
        self, progress: Listener = ignore_progress, *, bytes_will_do: bool = False
    ) -> Iterator[Batch]:
        tally = Tally()
        files = self._blocks(progress)
        if self.whole_file:
            yield from arguments.batches(read_whole(b, str(s), self.encoding) for s, b in files)
            return
        for source, blocks in files:
            wanted = Wanted(str(source), [self.field or _DEFAULT_FIELD], tally)
            lines = read_lines(blocks, wanted.name, self.encoding, bytes_will_do=bytes_will_do)
            format, lines = _format(source, lines, self.field, self._plain_is_fine, FIELD)
            if format is None:
                yield from plain_lines(source, lines, tally)
            else:
                yield from arguments.batches(row[0] for row in _rows(source, format, lines, wanted))
        tally.warn()

    def labelled(self, label: str) -> Iterator[Row]:
        """Each text, and the field `label` of its row. A number comes as a string."""
        fields, tally = [self.field or _DEFAULT_FIELD, label], Tally()
        both = Message(FIELD, " and ", LABEL)
        for source, blocks in self._blocks(ignore_progress):
            wanted = Wanted(str(source), fields, tally, numbers=True)
            lines = read_lines(blocks, wanted.name, self.encoding)
            format, lines = _format(source, lines, fields[0], plain_is_fine=False, asked_by=both)
            if format is not None:  # else the file is empty
                yield from _rows(source, format, lines, wanted)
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
    lines: Iterator[Lines],
    field: str | None,
    plain_is_fine: bool,
    asked_by: str | Argument,
) -> tuple[str | None, Iterator[Lines]]:
    """The file's format, None for plain text, and its lines with none used up.

    The name decides. Where it does not, and a field is asked for, the first lines do.
    """
    if source.suffix in FORMATS or field is None:
        return FORMATS.get(source.suffix), lines
    seen: list[Lines] = []
    for block in lines:
        seen.append(block)
        if block.first + block.count > HEADER_LINES:
            break
    head = [line for block in seen for line in block.split()][:HEADER_LINES]
    lines = chain(seen, lines)
    start = next(filter(None, map(str.strip, head)), "")
    if start.startswith("{"):
        return "json", lines
    header = find_header(head, field, "\t")
    # In prose, too, the field's name may stand between two commas.
    if header and (not plain_is_fine or (header.line == 1 and len(header.names) > 1)):
        return ("tsv" if header.delimiter == "\t" else "csv"), lines
    if plain_is_fine or not head:
        return None, lines
    cause = f"{source} has no field {field!r}: it starts with {start[:80]!r}."
    raise InputError(cause, " For plain text, leave out ", asked_by, ".")


def _rows(source: Source, format: str, blocks: Iterator[Lines], wanted: Wanted) -> Iterator[Row]:
    if format == "parquet" and source.path:
        return parquet_rows(source.path, wanted)
    lines = chain.from_iterable(block.split() for block in blocks)
    if format == "json":
        return json_rows(lines, wanted)
    return table_rows(lines, wanted, is_tsv=format == "tsv")


def _megabytes(size: int) -> int:
    return -(-size // 1_000_000)
