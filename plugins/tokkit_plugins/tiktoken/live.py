"""A `tiktoken.Encoding`, or what `as_tiktoken()` gives in its place, run as it is."""

import sys
from dataclasses import replace
from importlib.metadata import version
from typing import Any

from tokkit import Spec, UnsupportedError
from tokkit.plugin import DecodeRequest, EncodeRequest, Live, Template, fork_guard
from tokkit_plugins.tiktoken.encoding import missing_bytes
from tokkit_plugins.tiktoken.format import spec_of
from tokkit_plugins.tiktoken.names import parts_of


def adopt(given: object) -> Live | None:
    ours = getattr(sys.modules.get("tokkit.drop_in.tiktoken"), "TiktokenEncoding", ())
    if isinstance(given, ours):
        spec = replace(vars(given)["_tok"].spec, template=Template())
        return _LiveEncoding(given, spec, "tokkit")
    if not isinstance(given, getattr(sys.modules.get("tiktoken"), "Encoding", ())):
        return None
    parts = parts_of(given)
    if missing := missing_bytes(parts.ranks):
        raise UnsupportedError(f"This encoding has no token for the byte 0x{missing[0]:02X}.")
    return _LiveEncoding(given, spec_of(parts, "this encoding"), "tiktoken")


class _LiveEncoding(Live):
    name = "tiktoken.Encoding"

    def __init__(self, encoding: Any, spec: Spec, library: str) -> None:
        self.implementation, self.version = library, version(library)
        self._encoding, self.spec = encoding, spec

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
