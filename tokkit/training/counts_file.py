"""The `.counts` format: a line of JSON for the header, then a line of `[word, count]` each."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from tokkit.contracts.algorithm import WordPipeline
from tokkit.errors import FormatError, TokkitError
from tokkit.storage.tokkit_file import stage_from_json
from tokkit.support.files import check_version, write_files
from tokkit.training.word_counts import WordCounts

VERSION = 1
_MARK = "tokkit_word_counts"
_LINES_AT_ONCE = 1 << 14
_LONGEST_HEADER = 1 << 24


def write_counts(words: WordCounts, path: Path) -> None:
    header = {
        _MARK: VERSION,
        "normalizers": [stage.to_json() for stage in words.pipeline.normalizers],
        "splitters": [stage.to_json() for stage in words.pipeline.splitters],
        "texts": words.texts,
        "bytes": words.bytes,
        "words": len(words),
    }
    encode = json.JSONEncoder(ensure_ascii=False).encode
    lines = (f"[{encode(word)}, {count}]\n" for word, count in words.items())
    write_files({path: f"{encode(header)}\n{''.join(lines)}".encode()})


def read_counts(path: Path) -> WordCounts:
    with _opened(path) as (header, lines):
        counts = dict(_rows(lines))
        if len(counts) != header["words"]:
            raise ValueError(f"it has {len(counts):,} of its {header['words']:,} words")
        texts, size = int(header["texts"]), int(header["bytes"])
        return WordCounts(counts, _pipeline(header), texts=texts, bytes=size)


def read_pipeline(path: Path) -> WordPipeline:
    """The pipeline that a file records. Its words are not read."""
    with _opened(path) as (header, _):
        return _pipeline(header)


def _pipeline(header: Any) -> WordPipeline:
    return WordPipeline(
        tuple(map(stage_from_json, header["normalizers"])),
        tuple(map(stage_from_json, header["splitters"])),
    )


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, Iterator[str]]]:
    """The header and the lines after it. Any fault in reading them becomes a `FormatError`."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield _header(file.readline(_LONGEST_HEADER), path), file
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


def _header(line: str, path: Path) -> Any:
    if _MARK not in line:
        raise FormatError(f"{path} is not a file of word counts. `tokkit count` writes one.")
    header = json.loads(line)
    check_version(path, header[_MARK], VERSION)
    return header


def _rows(lines: Iterator[str]) -> Iterator[Any]:
    while batch := list(islice(lines, _LINES_AT_ONCE)):
        yield from json.loads(f"[{','.join(filter(str.strip, batch))}]")
