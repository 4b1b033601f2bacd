"""The backend that runs tiktoken."""

import codecs
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from tokkit import Spec, UnsupportedError
from tokkit.plugin import (
    Backend,
    ByteLevelDecoder,
    DecodeRequest,
    EncodeRequest,
    Live,
    Match,
    Runner,
    RunRequest,
    Stream,
)
from tokkit_plugins.tiktoken.encoding import encode, encoding_of


class TiktokenBackend(Backend):
    """Runs byte-level BPE on tiktoken."""

    name = "tiktoken"

    def load(self, request: RunRequest) -> Runner:
        return _TiktokenRunner(request.spec)

    def adopt(self, given: object) -> Live | None:
        from tokkit_plugins.tiktoken.live import adopt

        return adopt(given)


class _TiktokenRunner(Runner):
    def __init__(self, spec: Spec) -> None:
        from importlib.metadata import version

        self._spec = spec
        self._encoding = encoding_of(spec).open()
        self._always = {token.content for token in spec.added_tokens if not token.special}
        self.version = version("tiktoken")

    def encoder(self, request: EncodeRequest) -> Callable[[str], list[int]]:
        allowed = self._always | request.allowed_special

        def run(text: str) -> list[int]:
            ids = encode(self._encoding, text, allowed)
            return self._spec.template.around(ids) if request.add_special_tokens else ids

        return run

    def encode_batch(self, request: EncodeRequest) -> list[list[int]]:
        run, texts = self.encoder(request), request.texts
        if min(request.threads, len(texts)) < 2:
            return list(map(run, texts))
        size = -(-len(texts) // (8 * request.threads))
        with ThreadPoolExecutor(request.threads) as pool:
            shares = (texts[start : start + size] for start in range(0, len(texts), size))
            done = pool.map(lambda share: list(map(run, share)), shares)
            return [row for rows in done for row in rows]

    def segment_batch(self, request: EncodeRequest) -> list[list[Match]]:
        rows = self.encode_batch(replace(request, add_special_tokens=False))
        located = map(self._locate, request.texts, rows)
        return list(
            map(self._spec.template.apply, located) if request.add_special_tokens else located
        )

    def _locate(self, text: str, ids: list[int]) -> list[Match]:
        """Spans from the lengths of tiktoken's tokens, laid end to end."""
        char_at = [at for at, char in enumerate(text) for _ in char.encode()]
        sizes = list(map(len, self._encoding.decode_tokens_bytes(ids)))
        if sum(sizes) != len(char_at):
            raise UnsupportedError(
                "tiktoken gives no offsets for a text of which its regex drops a part. "
                "Use the native backend."
            )
        template = self._spec.template
        matches: list[Match] = []
        start = 0
        for token, size in zip(ids, sizes, strict=True):
            match = token, char_at[start], char_at[start + size - 1] + 1
            if template.trim_offsets:
                match = template.trim(match, self._spec.pieces[token] or "", is_first=not matches)
            matches.append(match)
            start += size
        return matches

    def decode_bytes(self, request: DecodeRequest) -> list[bytes]:
        if self._spec.decoders != (ByteLevelDecoder(),):
            raise UnsupportedError(
                "tiktoken decodes by joining bytes, and this tokenizer has other decoders. "
                "Use the native backend."
            )
        skipped = set(self._spec.special_tokens.values()) if request.skip_special_tokens else ()
        decode = self._encoding.decode_bytes
        return [decode([token for token in row if token not in skipped]) for row in request.rows]

    def decode_batch(self, request: DecodeRequest) -> list[str]:
        return [data.decode("utf-8", "replace") for data in self.decode_bytes(request)]

    def stream(self, request: DecodeRequest) -> Stream:
        return _ByteStream(self, request.skip_special_tokens)


class _ByteStream(Stream):
    def __init__(self, runner: Runner, skip_special_tokens: bool) -> None:
        self._runner = runner
        self._skip = skip_special_tokens
        self._text = codecs.getincrementaldecoder("utf-8")("replace")

    def push(self, id: int) -> str:
        request = DecodeRequest(rows=[[id]], skip_special_tokens=self._skip)
        return self._text.decode(self._runner.decode_bytes(request)[0])

    def finish(self) -> str:
        return self._text.decode(b"", True)
