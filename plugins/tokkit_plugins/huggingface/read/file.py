"""A tokenizer.json as a spec, giving the ids of the release that writes its version."""

import reprlib
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from tokkit import ConfigError, FormatError, Spec
from tokkit.plugin import (
    FLAGS,
    AddedToken,
    ByteLevel,
    ByteLevelDecoder,
    Join,
    MarkWords,
    Metaspace,
    Model,
    Normalizer,
    Splitter,
    Unigram,
    read_json,
)
from tokkit_plugins.huggingface.generations import (
    NEW,
    OWNERS,
    Generation,
    may_drop_start,
    stray_piece,
)
from tokkit_plugins.huggingface.read.model import read_model
from tokkit_plugins.huggingface.read.stages import read_section, rejoin_metaspace
from tokkit_plugins.huggingface.read.strict_json import JsonObject
from tokkit_plugins.huggingface.read.template import read_template
from tokkit_plugins.huggingface.scores import misread

_DIRECTIONS = ("Left", "Right")


def read_file(path: Path) -> Spec:
    document = read_json(path, parse_float=misread, parse_constant=_refuse_constant)
    if not isinstance(document, dict) or not isinstance(document.get("model"), dict):
        raise FormatError(
            f'{path} is not a tokenizer.json: it has no "model" object. If it is one of '
            "a tokenizer's other files, load the folder."
        )
    if "format" in document:
        raise FormatError(f"{path} looks like tokkit's own file. Give it the suffix .tokkit.")
    try:
        return read_document(document)
    except RecursionError:
        raise FormatError(f"{path} is nested too deeply to be a tokenizer file.") from None


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"It holds {name} where a finite number is needed, such as for a score.")


def read_document(document: dict[str, Any]) -> Spec:
    with JsonObject(document, "file", strict=True) as file:
        generation: Generation = file.choose("version", OWNERS, "1.0")

        def stages(section: str) -> list[Any]:
            return read_section(file.take(section, dict, default=None), section, generation)

        normalizers, splitters = stages("normalizer"), stages("pre_tokenizer")
        decoders = stages("decoder") if document.get("decoder") else [Join(" "), *stages("decoder")]
        metadata: dict[str, Any] = {}
        if generation is NEW:
            splitters = rejoin_metaspace(stages("piece_normalizer") + splitters)
            _check_first_word(normalizers, splitters)
            metadata["roles"] = file.take("role_to_token", dict, default={})

        with JsonObject(file.take("model", dict), "model") as settings:
            if generation is NEW and settings.take("byte_level", bool, default=False):
                splitters.append(ByteLevel())
                # 1.0 runs such a model on bytes, and heeds neither of these.
                settings.take("byte_fallback", bool, default=False)
                decoders = [ByteLevelDecoder()]
            metadata["dropout"] = settings.take("dropout", float, int, default=None)
            model = read_model(settings, is_byte_level=splitters[-1:] == [ByteLevel()])
        if _is_guarded(model, splitters):
            splitters.pop()
            model = replace(model, match_byte_pieces=False)  # type: ignore[call-arg]

        added_tokens = _added_tokens(file.take("added_tokens", list, default=[]), model)
        template = read_template(file.take("post_processor", dict, default=None))
        metadata["padding"] = _padding(file.take("padding", dict, default=None))
        metadata["truncation"] = _truncation(file.take("truncation", dict, default=None))

    spec = Spec(
        model,
        added_tokens=added_tokens,
        normalizers=tuple(normalizers),
        splitters=tuple(splitters),
        template=template,
        decoders=tuple(decoders),
        metadata={key: value for key, value in metadata.items() if value not in (None, {})},
    )
    if generation is not NEW:
        return spec
    if (piece := stray_piece(spec)) is not None:
        raise ConfigError(f"The model is byte_level, but {piece!r} is not in the byte alphabet.")
    return generation.adopt_search(spec)


def _is_guarded(model: Model, splitters: list[Any]) -> bool:
    if not (isinstance(model, Unigram) and model.byte_fallback and splitters):
        return False
    from tokkit_plugins.huggingface.byte_guard import GUARDS, is_harmless  # parses five patterns

    return splitters[-1] in GUARDS and is_harmless(splitters[-1], model)


def _check_first_word(normalizers: list[Normalizer], splitters: list[Splitter]) -> None:
    for splitter in splitters:
        if isinstance(splitter, Metaspace | MarkWords) and splitter.prepend == "first":
            for normalizer in normalizers:
                if may_drop_start(normalizer, splitter.marker):
                    raise ConfigError(
                        'tokkit cannot run the piece_normalizer with prepend "first" after a '
                        f"normalizer ({normalizer.kind}) that may drop the start of the text. "
                        "Load the tokenizer's version 1.0 file."
                    )


def _added_tokens(entries: list[Any], model: Model) -> tuple[AddedToken, ...]:
    """tokenizers ignores the ids written: a token is in the model, or takes the next free id."""
    tokens: dict[str, AddedToken] = {}
    written: dict[int, str] = {}
    next_id = len(model.vocab) - model.vocab.count(None)
    for entry in entries:
        with JsonObject(entry, "added token") as settings:
            content, written_id = settings.take("content", str), settings.count("id")
            settings.where = f"added token {reprlib.repr(content)}"
            flags = {flag: settings.take(flag, bool) for flag in FLAGS}
        if not content:
            continue
        in_model = model.vocab[written_id] if written_id < len(model.vocab) else None
        if (other := written.setdefault(written_id, in_model or content)) != content:
            raise ConfigError(f"The id {written_id} is given to both {other!r} and {content!r}.")
        if content in tokens:
            token_id = tokens[content].id
        elif content in model.ids:
            token_id = model.ids[content]
        else:
            token_id, next_id = next_id, next_id + 1
        tokens[content] = AddedToken(token_id, content, **flags)
    return tuple(tokens.values())


def _padding(data: object) -> dict[str, Any] | None:
    if data is None:
        return None
    with JsonObject(data, "padding") as settings:
        strategy = settings.take("strategy", str, dict)
        if strategy != "BatchLongest":
            with JsonObject(strategy, "padding strategy", strict=True) as fixed:
                fixed.count("Fixed")
        return {
            "strategy": strategy,
            "direction": settings.choose("direction", _DIRECTIONS),
            "pad_to_multiple_of": settings.count("pad_to_multiple_of", None),
            "pad_id": settings.count("pad_id"),
            "pad_type_id": settings.count("pad_type_id"),
            "pad_token": settings.take("pad_token", str),
        }


def _truncation(data: object) -> dict[str, Any] | None:
    if data is None:
        return None
    with JsonObject(data, "truncation") as settings:
        return {
            "direction": settings.choose("direction", _DIRECTIONS, "Right"),
            "max_length": settings.count("max_length"),
            "strategy": settings.choose("strategy", ("LongestFirst", "OnlyFirst", "OnlySecond")),
            "stride": settings.count("stride"),
        }
