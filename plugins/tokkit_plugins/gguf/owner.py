"""Runs a file in llama.cpp, through llama-cpp-python."""

import json
import struct
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from tokkit import UnsupportedError
from tokkit.plugin import Owner, missing_extra
from tokkit_plugins.gguf.header import MAGIC, STRING, Header
from tokkit_plugins.gguf.tokens import stripping_mask


def open_in_llama_cpp(path: Path, header: Header) -> Owner:
    if find_spec("llama_cpp") is None:
        raise missing_extra("Running llama.cpp", "llama-cpp")
    library = f"llama-cpp-python {version('llama-cpp-python')}"
    process = _Process(library, _vocabulary_file(path, header))
    process.encode_batch([])
    return Owner(library=library, encode_batch=process.encode_batch, matches_special=True)


def _vocabulary_file(path: Path, header: Header) -> bytes:
    """The tokenizer's pairs, byte for byte, in a file that names no weights and no other parts.

    llama.cpp refuses an architecture that is newer than itself, so that is kept only where it
    decides ids.
    """
    decides_ids = stripping_mask(header) == "<mask>"
    key = b"general.architecture"
    value = header.architecture.encode() if decides_ids else b"llama"
    pairs = [struct.pack("<Q", len(key)) + key + struct.pack("<IQ", STRING, len(value)) + value]
    with path.open("rb") as file:
        for name, (start, end) in header.spans.items():
            if name.startswith("tokenizer.") or name == "general.name":
                file.seek(start)
                pairs.append(file.read(end - start))
    return b"".join([MAGIC, struct.pack("<IQQ", 3, 0, len(pairs)), *pairs, bytes(32)])


class _Process:
    """llama.cpp aborts on some files and texts, so it runs apart, and is started again after."""

    def __init__(self, library: str, vocabulary: bytes) -> None:
        self._library, self._vocabulary = library, vocabulary
        self._running = ExitStack()
        self._child: Any = None
        weakref.finalize(self, self._running.close)

    def encode_batch(self, texts: Sequence[str]) -> list[list[int]]:
        if self._child is None:
            self._start()
        with suppress(BrokenPipeError):
            self._child.stdin.write(json.dumps(list(texts)).encode() + b"\n")
            self._child.stdin.flush()
        if (answer := self._child.stdout.readline()).endswith(b"\n"):
            return list(json.loads(answer))
        status, log = self._child.wait(), self._log.read_text(errors="replace").splitlines()
        self._running.close()
        self._child = None
        errors = [line for line in log if any(w in line for w in ("rror", "ASSERT", "what()"))]
        reason = errors[-1].strip() if errors else f"it ended with the status {status}"
        raise UnsupportedError(f"{self._library} failed: {reason}")

    def _start(self) -> None:
        enter = self._running.enter_context
        folder = Path(enter(tempfile.TemporaryDirectory()))
        model, self._log = folder / "vocabulary.gguf", folder / "log"
        model.write_bytes(self._vocabulary)
        command = [sys.executable, "-P", str(Path(__file__).with_name("worker.py")), str(model)]
        enter(suppress(BrokenPipeError))  # closing its input flushes that
        pipe, log = subprocess.PIPE, enter(self._log.open("wb"))
        self._child = enter(subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log))
        self._running.callback(self._child.kill)
