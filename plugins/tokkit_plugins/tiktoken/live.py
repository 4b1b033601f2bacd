"""A `tiktoken.Encoding`, run as it is."""

import sys
import tempfile
import warnings
from base64 import b64encode
from importlib.metadata import version
from pathlib import Path
from typing import Any

from tokkit import DifferenceWarning, load
from tokkit.plugin import DecodeRequest, EncodeRequest, Live, fork_guard


def adopt(given: object) -> Live | None:
    known = getattr(sys.modules.get("tiktoken"), "Encoding", ())
    return _LiveEncoding(given) if isinstance(given, known) else None


class _LiveEncoding(Live):
    name = "tiktoken.Encoding"
    implementation = "tiktoken"

    def __init__(self, encoding: Any) -> None:
        self.version = version("tiktoken")
        self._encoding = encoding
        parts = vars(encoding)  # tiktoken's README reads these too, to extend an encoding
        # Of two spellings of one id, as in o200k_harmony, a spec holds the first.
        names = {id: name for name, id in reversed(parts["_special_tokens"].items())}
        if lost := parts["_special_tokens"].keys() - names.values():
            message = f"{min(lost)} shares its id with another token, so tokkit reads it as text."
            warnings.warn(message, DifferenceWarning, stacklevel=2)
        special = tuple((name, id) for id, name in names.items())
        options = {"split_pattern": parts["_pat_str"], "special_tokens": special}
        ranks = parts["_mergeable_ranks"].items()
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "live.tiktoken")
            path.write_bytes(b"".join(b"%s %d\n" % (b64encode(k) or b"=", v) for k, v in ranks))
            self.spec = load(path, backend="reference", **options).spec

    def encode_batch(self, request: EncodeRequest) -> list[list[int]]:
        options = {"allowed_special": set(request.allowed_special), "disallowed_special": ()}
        with fork_guard:
            return [self._encoding.encode(text, **options) for text in request.texts]

    def decode_batch(self, request: DecodeRequest) -> list[str]:
        # The library has no such switch, so skipping is done here.
        skipped = set(self.spec.special_tokens.values() if request.skip_special_tokens else ())
        rows = ([id for id in row if id not in skipped] for row in request.rows)
        return list(map(self._encoding.decode, rows))

    def encode_source(self, variable: str, add_special_tokens: bool, allows_special: bool) -> str:
        call = 'encode(text, allowed_special="all")' if allows_special else "encode_ordinary(text)"
        return f"{variable}.{call}"
