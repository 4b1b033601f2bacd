"""Which files are GGUF, and which of a folder's many holds the tokenizer."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from tokkit import ConfigError, FormatError, Spec, UnsupportedError
from tokkit.plugin import (
    Difference,
    Format,
    Owner,
    ReadRequest,
    WriteRequest,
    Written,
    before_reading,
    read_bytes,
)
from tokkit_plugins.gguf import differences, owner
from tokkit_plugins.gguf.header import MAGIC, Header, read_header
from tokkit_plugins.gguf.reading import GgufOptions, build_spec

_PART = re.compile(r"-\d{5}(-of-\d{5}\.gguf)$")
_QUANTIZATION = re.compile(
    r"(?:^|[-._])(?:ud-|i1-)?(?:[it]?q\d(?:_[a-z\d]{1,3})*|(?:bf|fp|f|mxfp|nvfp)\d+(?:_moe)?)\b"
)
_NO_MODEL = re.compile(r"mmproj|(?:^|[-._])imatrix(?:_\w+)?\.gguf$")
_MAX_STAND_IN_BYTES = 1 << 20


class GgufFormat(Format):
    """The tokenizer in a GGUF model. Read only."""

    name = "gguf"
    suffixes = (".gguf",)
    folder_rank = 90
    options = GgufOptions
    applies_settings = True  # the conversion has put them into the file
    reads_head = True

    def recognizes(self, path: Path) -> bool:
        with suppress(OSError), path.open("rb") as file:
            return file.read(len(MAGIC)) == MAGIC
        return False

    def read(self, request: ReadRequest) -> Spec:
        path = _first_part(request.path)
        return build_spec(self._header(path), request.options, str(path))

    def write(self, request: WriteRequest) -> Written:
        raise UnsupportedError(
            "tokkit reads GGUF and does not write it, since the file holds the weights too. Save "
            "into the model's folder, and convert that with llama.cpp."
        )

    def find(self, folder: Path) -> list[Path]:
        """One file for each different tokenizer. A damaged file counts as one."""
        paths = sorted({_first_part(path) for path in super().find(folder) if not path.is_dir()})
        if len(paths) == 1:
            return paths
        found, seen = [], []
        for path in paths:
            with suppress(ConfigError, FormatError):
                header = self._header(path)
                own = {key: v for key, v in header.values.items() if key.startswith("tokenizer.")}
                if not header.has_tokenizer or own in seen:
                    continue
                seen.append(own)
            found.append(path)
        return found

    def skim(self, stream: BinaryIO) -> None:
        read_header(stream)

    def worth_fetching(self, names: Sequence[str]) -> list[str]:
        """The first part of one quantization of each model."""
        models = [name for name in names if not _NO_MODEL.search(name.lower())] or names
        chosen: dict[str, str] = {}
        for name in sorted(_first_part(Path(name)).name for name in models):
            chosen.setdefault(_QUANTIZATION.sub("", _PART.sub(".gguf", name).lower()), name)
        return list(chosen.values())

    def known_differences(self) -> Sequence[Difference]:
        return differences.KNOWN

    def owner_differences(self, request: WriteRequest) -> Sequence[Difference]:
        return differences.departures(request.spec, self._header(_first_part(request.path)))

    def open_with_owner(self, request: ReadRequest) -> Owner | None:
        path = _first_part(request.path)
        return owner.open_in_llama_cpp(path, self._header(path))

    def _header(self, path: Path) -> Header:
        before_reading(path)
        try:
            if path.stat().st_size < _MAX_STAND_IN_BYTES and not self.recognizes(path):
                read_bytes(path)  # which names a Git LFS pointer or an error page as such
            with path.open("rb") as file:
                return read_header(file)
        except OSError as error:
            note = " The first part holds the tokenizer." if _PART.search(path.name) else ""
            raise FormatError(f"{path} cannot be read: {error.strerror}.{note}") from None


def _first_part(path: Path) -> Path:
    return path.with_name(_PART.sub(r"-00001\1", path.name))
