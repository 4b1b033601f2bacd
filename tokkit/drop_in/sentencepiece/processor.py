"""sentencepiece's processor, with encoding taken over from its compiled core.

The library's Python class resolves every argument and spelling, then calls its core with all
settings in order. So that is where tokkit steps in, and the class itself is inherited whole.
"""

import re
from functools import wraps
from typing import Any

import sentencepiece

from tokkit.contracts.registry import registry
from tokkit.drop_in.twin import twin_of
from tokkit.errors import InputError
from tokkit.support import arguments
from tokkit.support.caching import cached_property
from tokkit.tokenizer import Tokenizer

# Imported now, or the first call that encodes would hold up the program's other threads.
registry.get("format", "sentencepiece")

_READS = re.compile(
    r"_(Encode|Decode|NBestEncode|ParallelEncode|Normalize|pybind|_)|Get|Is|"
    r"IdToPiece|PieceToId|(unk|bos|eos|pad)_id|serialized_model_proto"
)


class SentencePieceProcessor(sentencepiece.SentencePieceProcessor):
    """A call that tokkit cannot do exactly runs in sentencepiece, which also raises every error."""

    @wraps(sentencepiece.SentencePieceProcessor.__init__)  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._processor: Any = _Core(self._processor)

    def __setstate__(self, state: object) -> None:
        super().__setstate__(state)  # type: ignore[misc]
        self._processor = _Core(self._processor)


class _Twin:
    """A loaded model in tokkit."""

    def __init__(self, tok: Tokenizer, core: Any) -> None:
        self.tok = tok
        self.unknown: int = core.unk_id()
        self.bos: int = core.bos_id()
        self.eos: int = core.eos_id()
        self.piece_of: Any = tok.spec.pieces.__getitem__

    def finished(self, ids: list[int], add_bos: bool, add_eos: bool, reverse: bool) -> list[int]:
        if reverse:
            ids.reverse()
        if add_bos:
            ids.insert(0, self.bos)
        if add_eos:
            ids.append(self.eos)
        return ids


class _Core:
    """Stands for the library's compiled processor, and passes on what it does not do itself.

    `settings` are enable_sampling, nbest_size, alpha, add_bos, add_eos and reverse.
    """

    def __init__(self, core: Any) -> None:
        self._core = core
        self._may_change = False

    def __getattr__(self, name: str) -> Any:
        found = vars(self)[name] = getattr(object.__getattribute__(self, "_core"), name)
        if not _READS.match(name):  # a later version's call, which may change the model
            self._may_change = True
        return found

    def LoadFromFile(self, filename: Any) -> Any:
        vars(self).pop("_twin", None)
        return self._core.LoadFromFile(filename)

    def LoadFromSerializedProto(self, serialized: Any) -> Any:
        vars(self).pop("_twin", None)
        return self._core.LoadFromSerializedProto(serialized)

    def _EncodeAsIds(self, text: Any, *settings: Any) -> Any:
        ids = self._ids(text, *settings)
        return self._library("_EncodeAsIds", text, *settings) if ids is None else ids

    def _EncodeAsIdsBatch(self, texts: Any, threads: int, pool: Any, *settings: Any) -> Any:
        rows = self._rows(texts, threads, pool, settings)
        if rows is None:
            return self._library("_EncodeAsIdsBatch", texts, threads, pool, *settings)
        return rows

    def _EncodeAsPieces(self, text: Any, *settings: Any) -> Any:
        ids = self._ids(text, *settings[:-2]) if _wants_strings(*settings[-2:]) else None
        return self._pieces(ids, text, settings)

    def _EncodeAsPiecesBatch(self, texts: Any, threads: int, pool: Any, *settings: Any) -> Any:
        wanted = _wants_strings(*settings[-2:])
        rows = self._rows(texts, threads, pool, settings[:-2]) if wanted else None
        if rows is None:
            return self._library("_EncodeAsPiecesBatch", texts, threads, pool, *settings)
        return [self._pieces(ids, text, settings) for ids, text in zip(rows, texts, strict=True)]

    @cached_property
    def _twin(self) -> _Twin | None:
        try:
            self._library("_EncodeAsIds", "", False, 0, 0.0, False, False, False)
        except (RuntimeError, ValueError, OSError):  # no model is loaded, or a faulty one
            return None
        tok = twin_of(self._core.serialized_model_proto(), "sentencepiece")
        return _Twin(tok, self._core) if tok else None

    def _library(self, method: str, *args: Any) -> Any:
        return getattr(self._core, method)(*args)

    def _twin_for(
        self, sample: Any, nbest_size: Any, alpha: Any, add_bos: Any, add_eos: Any, reverse: Any
    ) -> _Twin | None:
        """None for sampling, which follows the library's seed, and for settings it may refuse."""
        if (
            sample is False
            and not self._may_change
            and type(add_bos) is type(add_eos) is type(reverse) is bool
            and type(alpha) is float
            and type(nbest_size) is int
            and _fits_c_int(nbest_size)
            and (twin := self._twin)
            and not (add_bos and twin.bos < 0)
            and not (add_eos and twin.eos < 0)
        ):
            return twin
        return None

    def _ids(self, text: Any, *settings: Any) -> list[int] | None:
        if type(text) is str and (twin := self._twin_for(*settings)):
            try:
                return twin.finished(twin.tok.encode(text), *settings[3:])
            except InputError:  # a lone surrogate
                pass
        return None

    def _rows(
        self, texts: Any, threads: int, pool: Any, settings: tuple[Any, ...]
    ) -> list[list[int]] | None:
        if pool is not None or not _fits_c_int(threads) or not (twin := self._twin_for(*settings)):
            return None
        try:
            most = arguments.thread_count(None if threads < 0 else max(threads, 1))
            rows = twin.tok.encode_batch(texts, threads=most)
        except InputError:  # bytes among them, or something worse
            return None
        if any(ends := settings[3:]):
            return [twin.finished(ids, *ends) for ids in rows]
        return rows

    def _pieces(self, ids: list[int] | None, text: Any, settings: tuple[Any, ...]) -> Any:
        """The library spells an unknown piece as the normalized text that it stands for."""
        if ids is None or not (twin := self._twin) or twin.unknown in ids:
            return self._library("_EncodeAsPieces", text, *settings)
        return list(map(twin.piece_of, ids))


def _wants_strings(emit_unk_piece: object, return_bytes: bool) -> bool:
    return emit_unk_piece is False and not return_bytes


def _fits_c_int(number: int) -> bool:
    return abs(number) < 1 << 31
