"""The flags of a training call, as the library understands them."""

import io
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from threading import Lock
from typing import Any

import sentencepiece
from sentencepiece.sentencepiece_model_pb2 import ModelProto, TrainerSpec

from tokkit.support.forking import fork_guard


class LeftToLibrary(Exception):
    """tokkit's trainers would not do what the library does. The message says why."""


_FLAGS = {
    *TrainerSpec.DESCRIPTOR.fields_by_name,
    *("normalization_rule_name", "normalization_rule_tsv", "denormalization_rule_tsv"),
    *("add_dummy_prefix", "remove_extra_whitespaces", "escape_whitespaces", "minloglevel"),
}
_HONOURED = {
    *("input", "model_prefix", "model_type", "vocab_size", "hard_vocab_limit", "num_threads"),
    *("max_sentence_length", "input_sentence_size", "shuffle_input_sentence"),
    *("character_coverage", "max_sentencepiece_length", "split_by_unicode_script", "split_digits"),
    *("control_symbols", "user_defined_symbols", "byte_fallback", "unk_surface"),
    *(f"{role}_{what}" for role in ("unk", "bos", "eos", "pad") for what in ("id", "piece")),
    *("vocabulary_output_piece_score", "train_extremely_large_corpus"),
}
_UNIGRAM_METHOD = {"seed_sentencepiece_size", "shrinking_factor", "num_sub_iterations"}
_BOOLEANS = {"": True, "true": True, "1": True, "false": False, "0": False}
_stderr_lock = Lock()


def parse_flags(command: str) -> dict[str, str]:
    """Flags are parted by single spaces. Of two with one name, the first counts."""
    flags: dict[str, str] = {}
    for flag in command.split(" "):
        name, _, value = flag.removeprefix("--").partition("=")
        if name not in _FLAGS:
            raise LeftToLibrary(f"the flag {name!r}")
        flags.setdefault(name, value)
    return flags


def blank_model(flags: Mapping[str, Any]) -> Any:
    """A model with the settings and the special pieces that the library makes of these flags.

    The library trains on one word to make it. So it parses and checks every flag itself, builds
    the normalizer, and places the special pieces.
    """
    for name in flags:
        if name not in _FLAGS and name != "normalizer":
            raise LeftToLibrary(f"the argument {name}")
    size = str(flags.get("vocab_size", 8000))
    is_hard = _BOOLEANS.get(str(flags.get("hard_vocab_limit", True)).lower())
    if not re.fullmatch("[0-9]+", size) or is_hard is None:
        raise LeftToLibrary("the spelling of vocab_size or hard_vocab_limit")

    others = {name: flags[name] for name in flags.keys() - {"input", "model_prefix"}}
    others["hard_vocab_limit"] = False
    written = io.BytesIO()
    try:
        with _silenced():
            sentencepiece.SentencePieceTrainer.Train(
                **others, sentence_iterator=iter(["ab ab"]), model_writer=written
            )
    except (RuntimeError, ValueError, OSError) as error:
        raise LeftToLibrary(f"these flags ({error})") from None
    model = ModelProto.FromString(written.getvalue())
    spec = model.trainer_spec
    _require_honoured(spec)

    # The file tells a flag that was left out from one that was given its default.
    spec.ClearField("vocab_size")
    spec.ClearField("hard_vocab_limit")
    if "vocab_size" in flags or not is_hard:
        spec.vocab_size = int(size)
    if "hard_vocab_limit" in flags:
        spec.hard_vocab_limit = is_hard
    spec.input.extend(_paths(flags["input"]) if "input" in flags else ())
    if "model_prefix" in flags:
        spec.model_prefix = str(flags["model_prefix"])
    return model


def _require_honoured(spec: Any) -> None:
    if spec.model_type not in (TrainerSpec.UNIGRAM, TrainerSpec.BPE):
        raise LeftToLibrary("this model_type")
    for field, value in spec.ListFields():
        is_usual = value == field.default_value or (field.name, value) == ("input_format", "text")
        is_method = field.name in _UNIGRAM_METHOD and spec.model_type == TrainerSpec.UNIGRAM
        if is_method or not (is_usual or field.name in _HONOURED):
            raise LeftToLibrary(f"the flag {field.name}")


def _paths(input: object) -> list[str]:
    paths = list(map(str, input)) if isinstance(input, list) else str(input).split(",")
    # A pipe could not be read again, and quotes are the library's to read.
    if any('"' in path or not os.path.isfile(path) for path in paths):
        raise LeftToLibrary("an input that is not a plain file")
    return paths


@contextmanager
def _silenced() -> Iterator[None]:
    """The log of training on one word would mislead, and the log level cannot be put back."""
    with fork_guard, _stderr_lock, open(os.devnull, "wb") as nowhere:
        stderr = os.dup(2)
        try:
            os.dup2(nowhere.fileno(), 2)
            yield
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
