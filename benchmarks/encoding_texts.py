"""The texts that encoding.py times: your files, and three kinds that it makes itself."""

import json
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path

import tokkit

MADE = ("code", "chat", "long")
LONG_MEGABYTES = 30
TURNS, TURN_LENGTH = 20, 60


def take(texts: Iterable[str], megabytes: float) -> list[str]:
    taken, size = [], 0
    for text in texts:
        if size >= megabytes * 1e6:
            break
        taken.append(text)
        size += len(text.encode())
    return taken


def read(file: Path) -> Iterable[str]:
    return tokkit.read_texts([file], field="text" if file.suffix == ".jsonl" else None)


def code() -> Iterator[str]:
    """The modules of this Python's standard library, each a text."""
    root = Path(sysconfig.get_path("stdlib"))
    for path in sorted(root.rglob("*.py")):
        if not {"site-packages", "dist-packages", "test"} & set(path.relative_to(root).parts):
            yield path.read_text(encoding="utf-8", errors="replace")


def chats(texts: Iterable[str], tokenizer: Path) -> Iterator[str]:
    """Short turns, each between the tokenizer's first and last special token."""
    added = json.loads(tokenizer.read_bytes())["added_tokens"]
    marks = [token["content"] for token in added if token["special"]]
    turns = (
        f"{marks[0]}{('user', 'assistant')[at // TURN_LENGTH % 2]}\n"
        f"{text[at : at + TURN_LENGTH]}{marks[-1]}\n"
        for text in texts
        for at in range(0, len(text), TURN_LENGTH)
    )
    return map("".join, zip(*[turns] * TURNS, strict=False))


def texts_of(name: str, files: dict[str, Path], tokenizer: Path, megabytes: float) -> list[str]:
    """The chat and the long text are made from the first file."""
    first = next(iter(files.values()))
    if name == "long":
        return ["\n".join(take(read(first), LONG_MEGABYTES))]
    if name == "chat":
        return take(chats(read(first), tokenizer), megabytes)
    return take(code() if name == "code" else read(files[name]), megabytes)
