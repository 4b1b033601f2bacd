"""Turns a file's bytes into text, a block of whole lines at a time."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tokkit.corpus.readers.archives import peek
from tokkit.engine.native.buffers import count_lines
from tokkit.errors import Argument, ConfigError, InputError, Message
from tokkit.support import limits
from tokkit.support.arguments import too_long

COUNTS_MARK = b'{"tokkit_word_counts"'
LFS_MARK = b"version https://git-lfs"
LFS_POINTER = "is a Git LFS pointer, not the file. Run `git lfs pull`."

_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))
_RETURNS_AND_FEED = re.compile(rb"\r(?<!\r\r)\r*+\n")  # tries each run of CRs once
_FIRST_LINE_BYTES = 1 << 20
# A first line that ends in CR alone, outside any string of JSON or quoted cell.
_ENDS_IN_RETURN = re.compile(
    rb'(?:\{(?:[^"\r\n]|"(?:[^"\\]|\\.)*+")*+|(?!\{)(?:[^"\r\n]|"[^"]*+")*+)\r++[^\n]'
)
_ARROW = "is Arrow, which is read only from a file whose name ends in .arrow or .feather."
_ENCODING = Argument("encoding", ...)
# (offset, bytes) -> why a file that has them is no corpus. Some would decode without an error.
_NOT_TEXT = {
    (0, LFS_MARK): LFS_POINTER,
    (0, b"PK\x03\x04"): (
        "is a zip archive or an Office file. Unpack it, or save it as text or under a name that "
        "ends in .xlsx."
    ),
    (0, b"\xd0\xcf\x11\xe0"): "is an old or locked Office file. Save it as xlsx, CSV or text.",
    (0, b"ARROW1\0\0"): _ARROW,
    (0, b"\xff\xff\xff\xff"): _ARROW,
    (0, b"PAR1\x15"): "is Parquet, which is read only from a file whose name ends in .parquet.",
    (0, b"\x1f\x8b\x08"): "is compressed twice. Decompress it once.",
    (0, b"\x04\x22\x4d\x18"): "is compressed with LZ4. Decompress it first.",
    (0, b"7z\xbc\xaf"): "is a 7-Zip archive. Unpack it, and name the folder.",
    (0, b"%PDF-1."): "is a PDF file. Extract its text first.",
    (0, COUNTS_MARK): (
        "holds word counts, and texts are needed here. Name the corpus itself. Only count and "
        "train take counts: not in a sweep or a mix, and not compressed or from a pipe."
    ),
    (257, b"ustar\x00"): "is a tar archive. Unpack it, and name the folder.",
    (257, b"ustar  \x00"): "is a tar archive. Unpack it, and name the folder.",
}


class Lines(NamedTuple):
    """Whole lines, each ended by one line feed, as valid UTF-8."""

    first: int
    """The number of the first line in its file, from 1."""
    count: int  # type: ignore[assignment]
    data: bytes

    def split(self) -> list[str]:
        lines = self.data.decode().split("\n")
        lines.pop()
        return lines


def check_encoding(encoding: str | None) -> None:
    try:
        if encoding is not None:
            "a".encode(encoding)
    except (LookupError, TypeError, ValueError):
        raise ConfigError(
            f"Unknown encoding {encoding!r}. Use a name such as utf-8, utf-16, cp949 or cp1252."
        ) from None


def read_lines(blocks: Iterable[bytes], name: str, encoding: str | None) -> Iterator[Lines]:
    """The lines of a file. LF, CRLF or CR CR LF ends one, and the last needs none."""
    return split_lines(as_utf8(blocks, name, encoding), name)


def row_lines(utf8: Iterator[bytes], name: str) -> Iterator[str]:
    for lines in row_blocks(utf8, name):
        yield from lines.split()


def row_blocks(utf8: Iterator[bytes], name: str) -> Iterator[Lines]:
    """The lines of a table or of JSON Lines. If the first ends in CR alone, any may."""
    start, utf8 = peek(utf8, _FIRST_LINE_BYTES)
    if _ENDS_IN_RETURN.match(start):
        utf8 = map(str.encode, decoded(utf8, name))
    yield from split_lines(utf8, name)


def decoded(utf8: Iterable[bytes], name: str) -> Iterator[str]:
    """The text in pieces, with a line feed for each CRLF or CR."""
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder("utf-8")(), translate=True)
    line = 1
    try:
        for block in utf8:
            text = decoder.decode(block)
            line += text.count("\n")
            yield text
        yield decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        before = error.object[: error.start] + b"."
        raise _bad_byte(error, name, line + len(before.splitlines()) - 1) from None


def split_lines(utf8: Iterable[bytes], name: str, *, first: int = 1) -> Iterator[Lines]:
    number, doubles_returns = first, False
    for data in _whole_lines(utf8):
        if data is None:
            raise too_long(f"{name}, line {number},")
        if number == 1:
            doubles_returns = _doubles_returns(data)
        data = _with_line_feeds(data, doubles_returns)
        if not data.endswith(b"\n"):
            data += b"\n"
        count = count_lines(data)
        if not count or len(data) > limits.MAX_TEXT_CHARACTERS:
            text = _decode(data, name, number)
            if len(text) > limits.MAX_TEXT_CHARACTERS < text.find("\n"):
                raise too_long(f"{name}, line {number},")
        assert count  # or decoding would have failed
        lines = Lines(number, count, data)
        number += lines.count
        yield lines


def read_whole(blocks: Iterable[bytes], name: str, encoding: str | None) -> str:
    """A file as one text, with a line feed for each CRLF."""
    parts, characters = [], 0
    for block in as_utf8(blocks, name, encoding):
        parts.append(block)
        characters += _characters(block)
        if characters > limits.MAX_TEXT_CHARACTERS:
            raise too_long(name)
    data = b"".join(parts)
    return _decode(_with_line_feeds(data, _doubles_returns(data)), name, 1)


def without_last_returns(data: bytes) -> bytes:
    """Each line without the carriage returns at its end, however many."""
    return _RETURNS_AND_FEED.sub(b"\n", data)


def _doubles_returns(start: bytes) -> bool:
    """Whether a file's first line ends in CR CR LF, as CRLF written in Windows' text mode does.

    In any other file, a text may end a line of its own with CR.
    """
    return start[: start.find(b"\n") + 1].endswith(b"\r\r\n")


def _with_line_feeds(data: bytes, doubles_returns: bool) -> bytes:
    if doubles_returns:
        return without_last_returns(data)
    return data.replace(b"\r\n", b"\n") if b"\r" in data else data


def _whole_lines(blocks: Iterable[bytes]) -> Iterator[bytes | None]:
    """The blocks, cut again at line feeds. None stands for a line past the limit."""
    held: list[bytes] = []
    characters = 0
    for block in blocks:
        if cut := block.rfind(b"\n") + 1:
            yield b"".join([*held, memoryview(block)[:cut]])
            held, characters, block = [], 0, block[cut:]
        held.append(block)
        characters += _characters(block)
        if characters > limits.MAX_TEXT_CHARACTERS + len("\r"):
            yield None
    if any(held):
        yield b"".join(held)


def _characters(data: bytes) -> int:
    return len(data if data.isascii() else data.translate(None, _CONTINUATION_BYTES))


def _decode(data: bytes, name: str, first_line: int) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise _bad_byte(error, name, first_line + data.count(b"\n", 0, error.start)) from None


def _bad_byte(error: UnicodeDecodeError, name: str, line: int) -> InputError:
    cause = f"{name}, line {line}: not UTF-8 (byte 0x{error.object[error.start]:02X}). "
    fix = "If the file is in another encoding, such as cp949 or cp1252, pass "
    return InputError(cause, fix, _ENCODING, " with its name.")


def as_utf8(blocks: Iterable[bytes], name: str, encoding: str | None) -> Iterator[bytes]:
    """The blocks as UTF-8, not yet checked, without a byte order mark."""
    start, blocks = peek(iter(blocks), len(codecs.BOM_UTF32))
    if problem := _misread(start, encoding):
        raise InputError(f"{name} ", problem)
    if encoding is not None and not is_utf8(encoding):
        blocks = _recoded(blocks, name, encoding)
    yield next(filter(None, blocks), b"").removeprefix(codecs.BOM_UTF8)
    yield from blocks


def is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")


def _misread(start: bytes, encoding: str | None) -> str | None:
    """Why reading this file would give nonsense. This only ever refuses; it picks no encoding."""
    for (offset, mark), problem in _NOT_TEXT.items():
        if start.startswith(mark, offset):
            return problem
    if encoding is not None:
        if start.startswith(codecs.BOM_UTF8) and not is_utf8(encoding):
            cause = f"starts with UTF-8's byte order mark, so is not {encoding}."
            return Message(cause, " Drop ", _ENCODING, ".")
        is_wide = codecs.lookup(encoding).name.startswith(("utf-16", "utf-32"))
        if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and not is_wide:
            right = Argument("encoding", "utf-16")
            return Message(
                "starts with UTF-16's byte order mark. Pass ", right, f", not {encoding}."
            )
        return None
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return _not_utf8("is UTF-32", "utf-32")
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return _not_utf8("is UTF-16", "utf-16")
    # Without its mark, UTF-16 is often valid UTF-8: every other byte of a line end is zero.
    if b"\0" in start and start.count(b"\0") > 2 and len(start) % 2 == 0:
        for name, high in ("utf-16-le", start[1::2]), ("utf-16-be", start[::2]):
            ends = start.decode(name, "replace").count("\n")
            if high.count(0) == len(high) or 0 < ends >= 0.9 * start.count(b"\n"):
                return _not_utf8("seems to be UTF-16", name)
    return None


def _not_utf8(cause: str, encoding: str) -> Message:
    right = Argument("encoding", encoding)
    return Message(f"{cause}, not UTF-8. Pass ", right, ", or save it as UTF-8.")


def _recoded(blocks: Iterator[bytes], name: str, encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    try:
        for block in blocks:
            text = decoder.decode(block)
            line += text.count("\n")
            yield text.encode()
        yield decoder.decode(b"", final=True).encode()
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object[: error.start].decode(encoding, "replace").count("\n")
        cause = f"{name}, line {line}: not {encoding} ({getattr(error, 'reason', error)})."
        fix = Message(" Pass the ", Argument("encoding"), " that the file was saved in.")
        raise InputError(cause, fix) from None
