"""The ids that a folder's files write down, held to the vocabulary and the roles."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from tokkit.errors import FormatError
from tokkit.interop.transformers_files.folder import CONFIG, MODEL_CONFIG, OLD_ADDED, ModelFolder
from tokkit.spec import Spec
from tokkit.support.caching import cached_property
from tokkit.text.display import quoted

GENERATION_CONFIG = "generation_config.json"
_TOKENIZER = "tokenizer.json"
_ROLES = ("bos_token", "eos_token", "pad_token")
_EXAMPLES = 3

Claim = tuple[Any, Any]
"""A token and its id, as a file has them."""


class WrittenIds:
    """Reads every file, also those that loading passes over, since other programs do not."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def _read(self, name: str) -> dict[str, Any]:
        with suppress(FormatError):  # opening the copies has reported a damaged file
            return ModelFolder(self._folder).read(name)
        return {}

    @cached_property
    def _model_sections(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """A model of text and images keeps its language model's settings apart. They come first."""
        config = self._read(MODEL_CONFIG)
        return _object(config.get("text_config")), config

    @property
    def vocab_size(self) -> int | None:
        """How many ids the model has embeddings for."""
        sizes = (_whole_number(section.get("vocab_size")) for section in self._model_sections)
        return next((size for size in sizes if size is not None), None)

    @cached_property
    def _of_roles(self) -> dict[tuple[str, str], list[int]]:
        """The ids that each of the model's configs gives to each role."""
        text, model = self._model_sections
        sections = {
            GENERATION_CONFIG: self._read(GENERATION_CONFIG),
            MODEL_CONFIG: text | {key: value for key, value in model.items() if value is not None},
        }
        return {
            (file, role): ids
            for file, section in sections.items()
            for role in _ROLES
            if (ids := _ids(section.get(f"{role}_id")))
        }

    @property
    def stop_ids(self) -> list[int]:
        """Where transformers' `generate` stops."""
        return next((ids for (_, role), ids in self._of_roles.items() if role == "eos_token"), [])

    def against_roles(self, spec: Spec) -> Iterator[tuple[str, str]]:
        """The name and the message of each piece of advice."""
        declared = spec.metadata.get("roles", {})  # a role guessed from a spelling proves nothing
        for (file, role), ids in self._of_roles.items():
            token, pieces = declared.get(role), [_piece(spec, id) for id in ids]
            written = f"{file} has {role}_id {', '.join(_described(spec, id) for id in ids)}"
            if token and token not in pieces:
                message = (
                    f"{written}, but the tokenizer's {role} is {quoted(token)}. The model goes by "
                    "the id and its inputs by the token. Mend the one that it was not trained with."
                )
                yield "role-id-differs", message
            elif None in pieces:
                yield "role-id-differs", f"{written}. Give the id of a token that exists."

    def against_vocabulary(self, spec: Spec) -> Iterator[tuple[str, str]]:
        """The name and the message of each piece of advice."""
        ids = {**spec.model.ids, **{token.content: token.id for token in spec.added_tokens}}
        for place, claims in self._claims().items():
            wrong = [
                f"{quoted(token)} the id {_described(spec, id)}"
                + (f" instead of {ids[token]}" if token in ids else "")
                for token, written in claims
                if isinstance(token, str) and (id := _whole_number(written)) is not None
                # A new token under a free id contradicts nothing.
                if _piece(spec, id) != token and (token in ids or _piece(spec, id) is not None)
            ]
            if wrong := list(dict.fromkeys(wrong)):
                more = f"; and {len(wrong) - _EXAMPLES:,} more" if len(wrong) > _EXAMPLES else ""
                message = (
                    f"{place} gives {'; '.join(wrong[:_EXAMPLES])}{more}. A program that trusts "
                    "it gets other ids. Mend it, or remove what is left of another tokenizer."
                )
                yield "written-id-differs", message

    def _claims(self) -> dict[str, list[Claim]]:
        listed = _object(self._read(CONFIG).get("added_tokens_decoder"))
        file = self._read(_TOKENIZER)
        padding = _object(file.get("padding"))
        return {
            f"added_tokens_decoder in {CONFIG}": [
                (entry.get("content") if isinstance(entry, dict) else entry, id)
                for id, entry in listed.items()
            ],
            OLD_ADDED: list(self._read(OLD_ADDED).items()),
            f"added_tokens in {_TOKENIZER}": [
                (entry.get("content"), entry.get("id"))
                for entry in map(_object, _array(file.get("added_tokens")))
            ],
            f"post_processor in {_TOKENIZER}": list(_of_processor(file.get("post_processor"))),
            f"padding in {_TOKENIZER}": [(padding.get("pad_token"), padding.get("pad_id"))],
        }


def _of_processor(value: object) -> Iterator[Claim]:
    processor = _object(value)
    for member in _array(processor.get("processors")):
        yield from _of_processor(member)
    for key in "cls", "sep":
        if len(pair := _array(processor.get(key))) == 2:
            yield pair[0], pair[1]
    for entry in map(_object, _object(processor.get("special_tokens")).values()):
        yield from zip(_array(entry.get("tokens")), _array(entry.get("ids")), strict=False)


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _array(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _ids(value: object) -> list[int]:
    """One id or several. Some configs write -1 for none."""
    return [id for id in map(_whole_number, _array(value) or [value]) if id is not None]


def _whole_number(value: object) -> int | None:
    """A number from 0 up, also if a tool has saved it as 2.0 or "2"."""
    found = re.fullmatch(r"([0-9]{1,18})(\.0+)?", str(value))
    return int(found[1]) if found else None


def _piece(spec: Spec, id: int) -> str | None:
    return spec.pieces[id] if 0 <= id < len(spec.pieces) else None


def _described(spec: Spec, id: int) -> str:
    piece = _piece(spec, id)
    return f"{id} ({'no token' if piece is None else quoted(piece)})"
