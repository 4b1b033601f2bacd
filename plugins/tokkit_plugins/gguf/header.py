"""The typed pairs that a GGUF file begins with. A fault in them is a `ConfigError`."""

import struct
import sys
from array import array
from dataclasses import dataclass, field
from typing import Any, BinaryIO

from tokkit import ConfigError

MAGIC = b"GGUF"
STRING, ARRAY = 8, 9
MAX_HEADER_BYTES = 1 << 27
MAX_PAIRS = 1 << 16
MAX_STRINGS = 1 << 22
"""In all arrays together."""

_NUMBERS = dict(zip((0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12), "BbHhIif?Qqd", strict=True))
_AGAIN = "Download or convert it again."


@dataclass
class Header:
    """Strings stay bytes until they are asked for, so a stray byte elsewhere does no harm."""

    values: dict[str, Any] = field(default_factory=dict)
    spans: dict[str, tuple[int, int]] = field(default_factory=dict)
    """Where each pair lies in the file."""

    def get(self, key: str, kind: type, *, default: Any = None) -> Any:
        if key not in self.values:
            return default
        if type(value := self.values[key]) is not kind:
            raise ConfigError(f"{key} has the wrong type. {_AGAIN}")
        return value

    def setting(self, name: str, kind: type, *, default: Any = None) -> Any:
        return self.get(f"tokenizer.ggml.{name}", kind, default=default)

    def text(self, key: str) -> str:
        return _decoded(key, [self.get(key, bytes, default=b"")])[0]

    def texts(self, key: str) -> list[str]:
        return _decoded(key, self.get(key, list, default=[]))

    @property
    def model(self) -> str:
        return self.text("tokenizer.ggml.model")

    @property
    def pre(self) -> str:
        return self.text("tokenizer.ggml.pre")

    @property
    def architecture(self) -> str:
        return self.text("general.architecture")

    @property
    def has_tokenizer(self) -> bool:
        return "tokenizer.ggml.tokens" in self.values


def _decoded(key: str, strings: list[bytes]) -> list[str]:
    try:
        return list(map(bytes.decode, strings))
    except UnicodeDecodeError as error:
        raise ConfigError(f"{key} holds {error.object[:40]!r}, which is not UTF-8.") from None


def read_header(stream: BinaryIO) -> Header:
    """Leaves `stream` at the end of the pairs, before anything of the weights."""
    reader = _Reader(stream)
    if reader.take(4) != MAGIC:
        raise ConfigError("It does not begin with GGUF, so it is not a GGUF file.")
    version = reader.take(4)
    reader.order = ">" if version.startswith(b"\0\0") else "<"
    if (number := struct.unpack(f"{reader.order}I", version)[0]) not in (2, 3):
        raise ConfigError(f"It has the GGUF version {number}, and tokkit reads 2 and 3.")
    reader.number("Q")  # the count of tensors
    count = reader.number("Q")
    _check_claim(count, MAX_PAIRS, "keys")
    header = Header()
    for _ in range(count):
        start = reader.position
        key = reader.string().decode(errors="replace")
        if not key or key in header.values:
            raise ConfigError(f"The key {key[:80]!r} is empty or listed twice. {_AGAIN}")
        header.values[key] = reader.value()
        header.spans[key] = start, reader.position
    return header


def _check_claim(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise ConfigError(
            f"It claims {count:,} {what}, over the limit of {limit:,}, so it is damaged. {_AGAIN}"
        )


class _Reader:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._string_count = 0
        self.order = "<"
        self.position = 0

    def take(self, size: int) -> bytes:
        self.position += size
        if self.position > MAX_HEADER_BYTES or len(data := self._stream.read(size)) < size:
            raise self._overrun()
        return data

    def _overrun(self) -> ConfigError:
        _check_claim(self.position, MAX_HEADER_BYTES, "bytes of metadata")
        return ConfigError(f"It is cut short inside its metadata. {_AGAIN}")

    def number(self, code: str) -> Any:
        return struct.unpack(self.order + code, self.take(struct.calcsize(code)))[0]

    def string(self) -> bytes:
        return self.take(self.number("Q"))

    def value(self) -> Any:
        kind = self.number("I")
        if kind == STRING:
            return self.string()
        if kind != ARRAY:
            return self.number(_code(kind))
        kind, count = self.number("I"), self.number("Q")
        if kind == STRING:
            return self._strings(count)
        numbers = array(_code(kind).replace("?", "B"))
        numbers.frombytes(self.take(count * numbers.itemsize))
        if (self.order == "<") != (sys.byteorder == "little"):
            numbers.byteswap()
        return numbers

    def _strings(self, count: int) -> list[bytes]:
        self._string_count += count
        _check_claim(self._string_count, MAX_STRINGS, "strings")
        take, unpack = self.take, struct.Struct(f"{self.order}Q").unpack
        return [take(*unpack(take(8))) for _ in range(count)]


def _code(kind: int) -> str:
    if kind not in _NUMBERS:  # llama.cpp refuses an array of arrays too
        raise ConfigError(f"A value has the type {kind}, which cannot stand there. {_AGAIN}")
    return _NUMBERS[kind]
