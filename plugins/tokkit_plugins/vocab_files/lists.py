"""Reads and writes lines, vocabularies and merges."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from tokkit import ConfigError, FormatError, UnsupportedError
from tokkit.plugin import MergeBpe, Stage, pieces_by_id, read_json, read_text

Merge = tuple[str, str]


def read_lines(path: Path) -> list[str]:
    """Not `splitlines`, which also cuts at characters that pieces hold, such as U+2028."""
    return read_text(path).replace("\r\n", "\n").replace("\r", "\n").split("\n")


def read_vocab(path: Path) -> tuple[str | None, ...]:
    """The pieces of a JSON object that gives each one's id."""
    pairs = read_json(path, object_pairs_hook=tuple)  # a dictionary would hide a repeated key
    if not isinstance(pairs, tuple) or not pairs:
        raise FormatError(f"{path} is not a vocabulary: expected an object of pieces and ids.")
    if len(ids := dict(pairs)) < len(pairs):
        repeated = Counter(piece for piece, _ in pairs).most_common(1)[0][0]
        raise FormatError(f"{path}: the piece {repeated!r} is listed twice.")
    try:
        return pieces_by_id(ids)
    except ConfigError as error:
        raise FormatError(f"{path}: {error}") from None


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
