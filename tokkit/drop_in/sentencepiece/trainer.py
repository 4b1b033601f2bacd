"""sentencepiece's trainer: the library's flags and files, around tokkit's trainers."""

import logging
import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import sentencepiece

from tokkit.drop_in.sentencepiece.flags import LeftToLibrary, blank_model, parse_flags
from tokkit.drop_in.sentencepiece.learning import RESERVED, learn
from tokkit.errors import TokkitError

_log = logging.getLogger("tokkit.drop_in")
_RESERVED = RESERVED.encode()


class SentencePieceTrainer(sentencepiece.SentencePieceTrainer):
    """A call that tokkit cannot honour runs in sentencepiece, which also raises every error."""

    @staticmethod
    def Train(arg: Any = None, logstream: Any = None, **kwargs: Any) -> Any:  # type: ignore[override]
        flags = dict(kwargs)
        writer, source = flags.pop("model_writer", None), flags.pop("sentence_iterator", None)
        if isinstance(source, Iterator):
            source = kwargs["sentence_iterator"] = _Replay(source)
        try:
            if arg is not None:
                if kwargs or not isinstance(arg, str):
                    raise LeftToLibrary("both forms of arguments")
                flags = parse_flags(arg)
            log = None if logstream is None else logstream.fileno()
            model = _trained(flags, source, has_writer=writer is not None)
            if writer is None:
                _save(model)
        except (LeftToLibrary, TokkitError, OSError, UnicodeError) as reason:
            _log.info("Training in sentencepiece, because of %s.", reason)
        else:
            if writer is not None:
                writer.write(model.SerializeToString())
            if log is not None:
                os.write(log, b"Trained %d pieces in tokkit.\n" % len(model.pieces))
            return True if arg else None
        return sentencepiece.SentencePieceTrainer.Train(arg, logstream, **kwargs)

    train = Train  # type: ignore[assignment]


class _Replay(Iterator[Any]):
    """An iterator that tokkit reads ahead of the library, which still gets all that it gave."""

    def __init__(self, source: Iterator[Any]) -> None:
        self._source, self._seen = source, list[Any]()
        self._again = chain(self._seen, self._rest())
        self._failure: Exception | None = None

    def __next__(self) -> Any:
        return next(self._again)

    def lines(self) -> Iterator[bytes]:
        try:
            for item in self._source:
                self._seen.append(item)
                if not isinstance(item, str | bytes):
                    break
                yield (
                    item.encode(errors="surrogatepass") if isinstance(item, str) else item
                ).rstrip(b"\r\n")
            else:
                return
        except Exception as error:
            self._failure = error
        raise LeftToLibrary("an iterator that fails, or gives something other than text")

    def _rest(self) -> Iterator[Any]:
        if self._failure:
            raise self._failure
        for item in self._source:  # noqa: UP028 (`yield from` would close the caller's file)
            yield item


def _trained(flags: dict[str, Any], source: Any, *, has_writer: bool) -> Any:
    model = blank_model(flags)
    spec = model.trainer_spec
    if has_writer == bool(spec.model_prefix):
        raise LeftToLibrary("not exactly one of model_prefix and model_writer")
    if source is None and spec.input:
        lines = _file_lines(spec.input)
    elif isinstance(source, _Replay) and not spec.input:
        lines = source.lines()
    else:
        raise LeftToLibrary("not exactly one of input and sentence_iterator")

    special = {id: piece for id, piece in enumerate(model.pieces) if piece.type != piece.NORMAL}
    names = {piece.piece for piece in special.values()}
    learned = iter(learn(model, _sentences(lines, spec), names).items())
    del model.pieces[:]
    for id in range(spec.vocab_size):
        if id in special:
            model.pieces.append(special[id])
        else:
            piece, score = next(learned)
            model.pieces.add(piece=piece, score=score)
    return model


def _file_lines(paths: Iterable[str]) -> Iterator[bytes]:
    for path in paths:
        with open(path, "rb") as file:
            for line in file:
                yield line.removesuffix(b"\n")


def _sentences(lines: Iterable[bytes], spec: Any) -> Iterator[str]:
    """The lines that the library trains on."""
    longest, most = spec.max_sentence_length, spec.input_sentence_size
    usable = (line for line in lines if 0 < len(line) <= longest and _RESERVED not in line)
    for number, line in enumerate(usable, 1):
        if 0 < most < number:
            raise LeftToLibrary("more sentences than input_sentence_size")
        yield line.decode()
        if number == most and not spec.shuffle_input_sentence:
            return


def _save(model: Any) -> None:
    spec = model.trainer_spec
    line = "{0.piece}\t{0.score:g}\n" if spec.vocabulary_output_piece_score else "{0.piece}\n"
    Path(f"{spec.model_prefix}.model").write_bytes(model.SerializeToString())
    Path(f"{spec.model_prefix}.vocab").write_bytes("".join(map(line.format, model.pieces)).encode())
