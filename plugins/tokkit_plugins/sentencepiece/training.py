"""Training through sentencepiece, as near to the native algorithms as its settings go."""

import pickle
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, NoReturn

from tokkit import Spec, TokkitError, UnsupportedError
from tokkit.plugin import (
    ESCAPE_MARKER,
    RESTORE_DENORMALIZER,
    Layout,
    Metaspace,
    Normalizer,
    Progress,
    TrainRequest,
    Unigram,
    UnigramTask,
    Whitespace,
    chosen_normalizers,
    each_text,
    empty_corpus,
    fork_guard,
    with_sentencepiece_stages,
    without_sentencepiece_stages,
)
from tokkit_plugins.sentencepiece.reading import read_model
from tokkit_plugins.sentencepiece.schema import MODEL_TYPES, model_message

UNKNOWN = "<unk>"
_SUBWORDS = ("bpe", "unigram")
_LONGEST_PIECE = 512
_LEAST_COVERAGE = 0.98
_BATCH = 256

_PASSED = (
    "lowercase",
    "split",
    "byte_fallback",
    "character_coverage",
    "split_digits",
    "escape_marker",
)
_FIXED = {
    "min_frequency": (0, 1),
    "tie_break": ("sentencepiece",),
    "loss": (),
    "sentencepiece_rules": (True,),
}
"""The only values that sentencepiece honours of these options."""

# The trainer skips a text that holds U+2585, and joins nothing across U+001F. A break in a very
# long word keeps its time in proportion.
_SKIPPED, _BREAK = "\u2585", "\x1f"
_LONG_RUN = re.compile(r"(?<![^ ])[^ ]{4097,}|(?<! ) {4097,}")
_RUN = 4096
_UNCOUNTED = "\0"
_STAND_INS = {ord("\t"): 0xFDD1, ord(_SKIPPED): 0xFDD2}
"""Noncharacters for the two characters that the trainer never learns."""


def train(request: TrainRequest) -> Spec:
    name = request.algorithm.name
    if name not in MODEL_TYPES:
        raise UnsupportedError(
            f"The sentencepiece backend trains {', '.join(sorted(MODEL_TYPES))}, not {name}. "
            "Use the native backend."
        )
    is_subword = name in _SUBWORDS
    byte_fallback = is_subword and request.options.byte_fallback
    layout = Layout(request, [UNKNOWN], byte_fallback=byte_fallback, needed=["▁"])
    _check_options(request)
    if not is_subword:
        layout.room(1)

    data, failure = _run(request, _settings(request, layout))
    if needed := re.search(r"smaller than required_chars\. \d+ vs (\d+)", failure):
        layout.room(int(needed[1]) - len(layout.pieces))
    if re.search(r"all_chars_count|sentences_\.empty|\(sum\)|sum > 0", failure):
        raise empty_corpus()
    if failure:
        raise TokkitError(f"sentencepiece could not train on this text: {failure}")

    spec = read_model(_with_own_characters(data) if name == "char" else data)
    if _escapes_marker(request):
        spec = replace(spec, decoders=(*spec.decoders, RESTORE_DENORMALIZER))
    if spec.pieces[: len(layout.pieces)] != layout.pieces:
        _refuse("these special tokens")
    if is_subword or request.vocab_size is not None:
        layout.vocab([piece or "" for piece in spec.pieces[len(layout.pieces) :]])
    return _portable(spec, request) if is_subword else spec


def _refuse(what: str) -> NoReturn:
    raise UnsupportedError(
        f"The sentencepiece backend cannot train with {what}. Train on the native backend."
    )


def _check_options(request: TrainRequest) -> None:
    options, defaults = request.options, request.algorithm.options()
    for name in request.given:
        value = getattr(options, name)
        if name == "max_piece_length" and value is not None:
            honoured = request.algorithm.name != "word" and value <= _LONGEST_PIECE
        elif name == "split" and request.algorithm.name == "word":
            honoured = value == "whitespace"
        elif name == "character_coverage":
            honoured = value >= _LEAST_COVERAGE
        else:
            honoured = name in _PASSED or value in _FIXED.get(name, [getattr(defaults, name)])
        if not honoured:
            _refuse(f"{name}={value!r}")
    if any("\0" in token for token in request.special_tokens):
        _refuse("U+0000 in special_tokens")


def _settings(request: TrainRequest, layout: Layout) -> dict[str, Any]:
    name, options = request.algorithm.name, request.options
    rules = model_message()().normalizer
    rules.charsmap = _charsmap(request)
    rules.name = b"user_defined" if rules.charsmap else b"identity"
    rules.add_dummy_prefix = name != "char"
    rules.remove_extra_whitespaces = name == "word"
    settings: dict[str, Any] = {
        "normalizer": rules.SerializeToString(),
        "model_type": name,
        "vocab_size": layout.vocab_size,
        "hard_vocab_limit": False,
        "max_sentence_length": 1 << 30,
        "num_threads": request.threads,
        "minloglevel": 2,
        "unk_surface": UNKNOWN if name in _SUBWORDS else " " * (name == "word") + UNKNOWN,
        "unk_id": layout.pieces.index(UNKNOWN),
        "bos_id": -1,
        "eos_id": -1,
    }
    if control := [token.content for token in layout.added_tokens if token.content != UNKNOWN]:
        settings["control_symbols"] = control
    if name not in _SUBWORDS:
        return settings | {"character_coverage": 1.0, "use_all_vocab": request.vocab_size is None}
    by_script = options.split == "script"
    usual_length = 16 if by_script or name == "unigram" else _LONGEST_PIECE
    return settings | {
        "byte_fallback": options.byte_fallback,
        "character_coverage": options.character_coverage,
        "max_sentencepiece_length": options.max_piece_length or usual_length,
        "split_by_unicode_script": by_script,
        "split_digits": options.split_digits,
        "allow_whitespace_only_pieces": not options.sentencepiece_rules,
    }


def _escapes_marker(request: TrainRequest) -> bool:
    """The library writes spaces as `▁` in every model, so `word` and `char` need this too."""
    return request.algorithm.name not in _SUBWORDS or request.options.escape_marker


def _rewriters(request: TrainRequest) -> tuple[Normalizer, ...]:
    chosen = chosen_normalizers(request.options)
    return (ESCAPE_MARKER, *chosen) if _escapes_marker(request) else chosen


def _charsmap(request: TrainRequest) -> bytes:
    """The rules of `_rewriters`, and for `word` those that make all whitespace part words."""
    words = (Whitespace(), Metaspace()) if request.algorithm.name == "word" else ()
    pipeline = Spec(
        Unigram((UNKNOWN,), (0.0,), UNKNOWN),
        normalizers=_rewriters(request),
        splitters=words,
    )
    normalizer: Any = with_sentencepiece_stages(pipeline)[0].normalizers[0]
    return bytes(normalizer.charsmap)


def _lines(request: TrainRequest) -> Iterator[str]:
    def broken(run: re.Match[str]) -> str:
        return _BREAK.join(run[0][at : at + _RUN] for at in range(0, len(run[0]), _RUN))

    is_subword = request.algorithm.name in _SUBWORDS
    for text in each_text(request):
        if request.algorithm.name == "char":  # no special token is spelled, no line end is last
            text = "".join(char + _UNCOUNTED for char in text.translate(_STAND_INS))
        text = text.replace(_SKIPPED, _BREAK)
        if is_subword and len(text) > _RUN:
            text = _LONG_RUN.sub(broken, text)
        if is_subword and text.endswith(("\n", "\r")):
            text += _UNCOUNTED  # or the trainer would strip the line end
        yield text


def _with_own_characters(data: bytes) -> bytes:
    """A `char` model with the characters in place of their stand-ins."""
    message = model_message().FromString(data)
    originals = {chr(new).encode(): chr(old).encode() for old, new in _STAND_INS.items()}
    for piece in message.pieces:
        piece.text = originals.get(piece.text, piece.text)
    return bytes(message.SerializeToString())


def _run(request: TrainRequest, settings: dict[str, Any]) -> tuple[bytes, str]:
    """The model, or the trainer's last words."""
    command = [sys.executable, "-P", str(Path(__file__).with_name("worker.py"))]
    lines, pipe = _lines(request), subprocess.PIPE
    with fork_guard(tempfile.TemporaryFile)() as log:
        with fork_guard:  # or a forked child would keep the worker's ends of the pipes open
            worker: Any = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log)
        try:
            with suppress(BrokenPipeError):  # it has given up, and its log says why
                pickle.dump(sys.path, worker.stdin)
                pickle.dump(settings, worker.stdin)
                while batch := list(islice(lines, _BATCH)):
                    pickle.dump(batch, worker.stdin)
                pickle.dump([], worker.stdin)
            request.progress(Progress("Training in sentencepiece", 0))
            data, _ = worker.communicate()
        finally:
            worker.kill()
            worker.wait()
            for stream in (worker.stdin, worker.stdout):
                with suppress(BrokenPipeError):
                    stream.close()
        if worker.returncode == 0:
            return data, ""
        log.seek(0)
        said = log.read().decode(errors="replace").strip().rpartition("\n")[2]
        return b"", said or f"it ended with status {worker.returncode}, perhaps out of memory."


def _portable(spec: Spec, request: TrainRequest) -> Spec:
    """The same tokenizer in the native pipeline, which every backend runs, if that is exact."""
    model, normalizer = spec.model, spec.normalizers[0]
    if isinstance(model, Unigram):
        model = replace(model, scores=tuple(map(UnigramTask.rounded, model.scores)))
    normalizers = (*_rewriters(request), replace(normalizer, charsmap=b""))  # type: ignore[type-var]
    metadata = {"roles": spec.metadata["roles"]}
    with suppress(UnsupportedError):
        portable, differences = without_sentencepiece_stages(
            replace(spec, model=model, normalizers=normalizers, metadata=metadata)
        )
        # No learned piece crosses the pipeline's cuts, which the library has no need to make.
        pipeline: Any = request.algorithm.pipeline(request.options)
        portable = replace(portable, normalizers=pipeline.normalizers, splitters=pipeline.splitters)
        back = with_sentencepiece_stages(portable)[1]
        if all(difference.aspect != "ids" for difference in (*differences, *back)):
            return portable
    return spec
