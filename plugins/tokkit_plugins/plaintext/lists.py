"""Reads and writes lines, vocabularies and merges."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from tokkit import FormatError, UnsupportedError
from tokkit.plugin import MAX_VOCAB_SIZE, MergeBpe, Stage, read_json, read_text

Merge = tuple[str, str]


def read_lines(path: Path) -> list[str]:
    """Not `splitlines`, which also cuts at characters that pieces hold, such as U+2028."""
    return read_text(path).replace("\r\n", "\n").replace("\r", "\n").split("\n")


def read_vocab(path: Path) -> tuple[str | None, ...]:
    """The pieces of a JSON object that gives each one's id."""
    pairs = read_json(path, object_pairs_hook=tuple)  # a dictionary would hide a repeated key
    if not isinstance(pairs, tuple) or not pairs:
        raise FormatError(f"{path} is not a vocabulary: expected an object of pieces and ids.")
    pieces: dict[int, str] = {}
    for piece, token in pairs:
        if type(token) is not int or not 0 <= token < MAX_VOCAB_SIZE:
            raise FormatError(
                f"{path}: the id of {piece!r} must be a whole number from 0 to the limit of "
                f"{MAX_VOCAB_SIZE - 1:,}. Is it a vocabulary file?"
            )
        if token in pieces:
            raise FormatError(
                f"{path}: the id {token} is given to both {pieces[token]!r} and {piece!r}."
            )
        pieces[token] = piece
    return tuple(map(pieces.get, range(max(pieces) + 1)))


def read_merges(path: Path) -> tuple[str | None, dict[int, Merge]]:
    """The version in the header, if there is one, and each merge by its line number."""
    version = None
    merges: dict[int, Merge] = {}
    for number, line in enumerate(read_lines(path), 1):
        parts = line.strip(" ").split(" ")
        # Only the header is skipped: real merges start with "#" too.
        if line.startswith("#version:") and version is None and not merges:
            version = [*line.removeprefix("#version:").split(), ""][0]
        elif len(parts) == 2:
            merges[number] = parts[0], parts[1]
        elif line.strip():
            raise FormatError(
                f"{path}, line {number}: expected two pieces with a space between, not "
                f"{line[:40]!r}. The file is cut short, damaged or in another format."
            )
    return version, merges


def json_bytes(value: Any) -> bytes:
    return (json.dumps(value, ensure_ascii=False, indent=2) + "\n").encode()


def vocab_bytes(pieces: Sequence[str | None]) -> bytes:
    return json_bytes({piece: token for token, piece in enumerate(pieces) if piece is not None})


def merges_bytes(name: str, version: str, merges: Iterable[Merge]) -> bytes:
    lines = [f"#version: {version}"]
    for left, right in merges:
        lines.append(line := f"{left} {right}")
        if not (left and right) or line.count(" ") > 1 or "\n" in line or "\r" in line:
            raise cannot_hold(name, f"the merge {left!r} + {right!r} does not fit on a line")
    return "".join(f"{line}\n" for line in lines).encode()


def ordered_merges(model: MergeBpe) -> list[Merge]:
    """The merges, each once: libraries disagree on the rank of one that is repeated."""
    return list(dict.fromkeys(reversed(model.merges)))[::-1]


def cannot_hold(name: str, reason: str) -> UnsupportedError:
    return UnsupportedError(
        f"The {name} format cannot hold this tokenizer: {reason}. "
        "Save it as tokenizer.json or as a .tokkit file."
    )


def require_settings(name: str, stage: Stage, wanted: Mapping[str, object]) -> None:
    for setting, value in wanted.items():
        if (actual := getattr(stage, setting)) != value:
            raise cannot_hold(name, f"its {setting} is {actual!r}, not {value!r}")


def kinds(stages: Iterable[Stage]) -> str:
    return ", ".join(stage.kind for stage in stages) or "none"
