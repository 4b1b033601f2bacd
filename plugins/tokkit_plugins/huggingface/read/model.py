"""The model of a tokenizer.json."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tokkit import ConfigError
from tokkit.plugin import (
    BYTE_ALPHABET,
    BYTE_PIECES,
    Lookup,
    MergeBpe,
    Model,
    Unigram,
    WordPiece,
    pieces_by_id,
)
from tokkit_plugins.huggingface.read.strict_json import JsonObject

_NO_LIMIT = 2**31 - 1


def read_model(settings: JsonObject, is_byte_level: bool) -> Model:
    """`is_byte_level` tells whether the model sees nothing but GPT-2's alphabet."""
    kind = settings.choose("type", _READERS.keys(), _implied_type(settings))
    settings.where = f"{kind} model"
    return _READERS[kind](settings, is_byte_level)


def _implied_type(settings: JsonObject) -> str:
    if "merges" in settings:
        return "BPE"
    if "continuing_subword_prefix" in settings:
        return "WordPiece"
    return "WordLevel" if "unk_token" in settings else "Unigram"


def _bpe(settings: JsonObject, is_byte_level: bool) -> MergeBpe:
    ids = settings.take("vocab", dict)
    unknown = settings.take("unk_token", str, default=None)
    byte_fallback = settings.take("byte_fallback", bool, default=False)
    prefix = settings.take("continuing_subword_prefix", str, default="")
    suffix = settings.take("end_of_word_suffix", str, default="")
    if unknown not in ids:
        # tokenizers looks for it only when a character is missing, which may be never.
        spells_bytes = is_byte_level and not prefix + suffix and ids.keys() >= set(BYTE_ALPHABET)
        if spells_bytes or (byte_fallback and ids.keys() >= set(BYTE_PIECES)):
            unknown = None
    return MergeBpe(
        pieces_by_id(ids),
        _merges(settings.take("merges", list)),
        unknown=unknown,
        byte_fallback=byte_fallback,
        fuse_unknown=settings.take("fuse_unk", bool, default=False),
        ignore_merges=settings.take("ignore_merges", bool, default=False),
        prefix=prefix,
        suffix=suffix,
    )


def _merges(merges: list[Any]) -> Any:
    with suppress(TypeError):  # they are not all lines
        if "#version" in "".join(merges):
            return [line for line in merges if not line.startswith("#version")]
    return merges


def _wordpiece(settings: JsonObject, is_byte_level: bool) -> WordPiece:
    return WordPiece(
        pieces_by_id(settings.take("vocab", dict)),
        unknown=settings.take("unk_token", str),
        prefix=settings.take("continuing_subword_prefix", str),
        max_word_length=min(settings.count("max_input_chars_per_word", _NO_LIMIT), _NO_LIMIT),
    )


def _word_level(settings: JsonObject, is_byte_level: bool) -> Lookup:
    ids, unknown = settings.take("vocab", dict), settings.take("unk_token", str)
    return Lookup(pieces_by_id(ids), unknown if unknown in ids else None)


def _unigram(settings: JsonObject, is_byte_level: bool) -> Unigram:
    entries = settings.take("vocab", list)
    try:
        pieces: Any = [piece for piece, _ in entries]
        scores: Any = [score for _, score in entries]
    except (TypeError, ValueError):
        raise ConfigError("Each entry of a Unigram vocab must be a piece and its score.") from None
    if None in pieces:
        raise ConfigError(f"The piece with the id {pieces.index(None)} is null.")
    unknown = settings.count("unk_id", None)
    if unknown is not None and unknown >= len(pieces):
        raise ConfigError(f"unk_id is {unknown}, but there are only {len(pieces)} pieces.")
    if unknown is not None and (first := pieces.index(pieces[unknown])) != unknown:
        raise ConfigError(
            f"unk_id is {unknown}, but that piece already has the id {first}. Give one of the two "
            "another spelling."
        )
    byte_fallback = settings.take("byte_fallback", bool, default=False)
    return Unigram(
        pieces,
        scores,
        unknown=None if unknown is None else pieces[unknown],
        byte_fallback=byte_fallback,
        match_byte_pieces=byte_fallback,
        repeats=len(set(map(str, pieces))) < len(pieces),
    )


_READERS: dict[str, Callable[[JsonObject, bool], Model]] = {
    "BPE": _bpe,
    "Unigram": _unigram,
    "WordLevel": _word_level,
    "WordPiece": _wordpiece,
}
