"""Ids to text in plain Python, whole or as a stream."""

import codecs
from collections.abc import Iterable

from tokkit.contracts.backend import Stream
from tokkit.engine.encoding import normalize
from tokkit.spec import Spec
from tokkit.stages.aligned import Aligned
from tokkit.stages.base import Decoder, DecoderRun, Place
from tokkit.stages.decoders import ByteLevelDecoder, Join, Verbatim
from tokkit.stages.normalizers import SpellBytes
from tokkit.support.arguments import check_id

_REPLACE_ESCAPED_BYTES = dict.fromkeys(range(0xDC80, 0xDD00), 0xFFFD)
_utf8_stream = codecs.getincrementaldecoder("utf-8")


class Detokenizer:
    """A spec's decoders."""

    def __init__(self, spec: Spec) -> None:
        self.decoders = spec.decoders
        self.entries = spec.pieces
        self.special_ids = frozenset(spec.special_tokens.values())
        self.replaces_each_byte = ByteLevelDecoder() not in spec.decoders and any(
            decoder.replaces_each_byte for decoder in spec.decoders
        )
        pieces = [piece or "" for piece in spec.pieces]
        for token in spec.added_tokens:
            # A token stands for the text that it matches, with any space that a normalizer marked.
            normalizers = spec.normalizers if token.normalized else ()
            spelling = normalize(Aligned.of(token.content), normalizers).text
            # An id that the model can also give is spelled in the model's alphabet.
            from_model = not token.special and spec.model.ids.get(token.content) == token.id
            is_spelled = from_model or SpellBytes() in normalizers
            pieces[token.id] = spelling if is_spelled else Verbatim(spelling)
        self.pieces = pieces

    @property
    def errors(self) -> str:
        return "surrogateescape" if self.replaces_each_byte else "replace"

    def decode_bytes(self, ids: Iterable[int], skip_special_tokens: bool) -> bytes:
        skipped = self.special_ids if skip_special_tokens else ()
        pieces = [self.pieces[token] for token in ids if token not in skipped]
        for decoder in self.decoders:
            pieces = decoder.decode(pieces)
        return "".join(pieces).encode("utf-8", "surrogateescape")

    def decode(self, ids: Iterable[int], skip_special_tokens: bool) -> str:
        return self.text_of(self.decode_bytes(ids, skip_special_tokens))

    def text_of(self, data: bytes) -> str:
        text = data.decode("utf-8", self.errors)
        return text.translate(_REPLACE_ESCAPED_BYTES) if self.replaces_each_byte else text


class DecodeStream(Stream):
    """Passes each piece down the decoders, which hold back only what is not yet final."""

    def __init__(self, detokenizer: Detokenizer, skip_special_tokens: bool) -> None:
        self._pieces = detokenizer.pieces
        self._entries = detokenizer.entries
        self._skipped = detokenizer.special_ids if skip_special_tokens else ()
        self._text = _utf8_stream(detokenizer.errors)
        self._runs: list[DecoderRun | _Characters] = []
        decoders: list[Decoder] = [*detokenizer.decoders, Join()]
        fused = False
        for decoder, following in zip(decoders, decoders[1:], strict=False):  # noqa: RUF007
            self._runs.append(decoder.start(Place(fused, before_fuse=following == Join())))
            if decoder.fuses:
                self._runs.append(_Characters())
                fused = True

    def push(self, id: int) -> str:
        id = check_id(id, self._entries)
        return "" if id in self._skipped else self._pass([self._pieces[id]], final=False)

    def finish(self) -> str:
        return self._pass([], final=True)

    def _pass(self, pieces: list[str], final: bool) -> str:
        for run in self._runs:
            pieces = [ready for piece in pieces for ready in run.push(piece)]
            if final:
                pieces += run.finish()
        data = "".join(pieces).encode("utf-8", "surrogateescape")
        return self._text.decode(data, final).translate(_REPLACE_ESCAPED_BYTES)


class _Characters:
    """After a fuse, holds back the bytes of a character until it is whole."""

    def __init__(self) -> None:
        self._text = _utf8_stream("surrogateescape")

    def push(self, piece: str) -> list[str]:
        return [self._text.decode(piece.encode("utf-8", "surrogateescape"))]

    def finish(self) -> list[str]:
        return [self._text.decode(b"", True)]
