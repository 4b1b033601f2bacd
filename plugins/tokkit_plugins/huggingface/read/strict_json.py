"""Checked access to the objects of a tokenizer.json."""

import reprlib
from collections.abc import Collection, Iterator, Mapping
from types import NoneType
from typing import Any, Self

from tokkit import ConfigError
from tokkit.plugin import MAX_NESTING

_REQUIRED: Any = object()
_TYPE_NAMES = {
    bool: "true or false",
    dict: "an object",
    float: "a number",
    int: "a whole number",
    list: "a list",
    NoneType: "null",
    str: "a string",
}
_UPGRADE = "If a newer tokenizers wrote the file, upgrade tokkit."


class JsonObject:
    """One JSON object. A key that is not taken is ignored, as in tokenizers.

    Where tokenizers refuses such a key, `strict` does too, on leaving the `with` block.
    """

    def __init__(self, data: object, where: str, *, strict: bool = False) -> None:
        if not isinstance(data, dict):
            raise ConfigError(f"The {where} must be an object, not {reprlib.repr(data)}.")
        self.where = where
        self._left, self._strict = dict(data), strict

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *details: object) -> None:
        if error is None and self._strict and self._left:
            names = ", ".join(map(reprlib.repr, list(self._left)[:5]))
            raise ConfigError(
                f"The {self.where} has a setting that tokkit does not know: {names}. {_UPGRADE}"
            )

    def __contains__(self, key: str) -> bool:
        return key in self._left

    def take(self, key: str, *types: type, default: Any = _REQUIRED) -> Any:
        """The value of `key`, of one of `types`. With a default, null stands for it too."""
        if default is not _REQUIRED and self._left.get(key) is None:
            self._left.pop(key, None)
            return default
        if key not in self._left:
            raise ConfigError(f"The {self.where} lacks the setting {key!r}.")
        value = self._left.pop(key)
        if type(value) not in types:
            wanted = " or ".join(_TYPE_NAMES[kind] for kind in types)
            raise ConfigError(
                f"{key!r} of the {self.where} must be {wanted}, not {reprlib.repr(value)}."
            )
        return value

    def count(self, key: str, default: Any = _REQUIRED) -> Any:
        """The value of `key`, a whole number that is not negative."""
        value = self.take(key, int, default=default)
        if value is not None and not 0 <= value < 2**64:
            raise ConfigError(f"{key!r} of the {self.where} is out of range: {value}.")
        return value

    def character(self, key: str) -> str:
        value: str = self.take(key, str)
        if len(value) != 1:
            raise ConfigError(
                f"{key!r} of the {self.where} must be one character, not {reprlib.repr(value)}."
            )
        return value

    def choose(self, key: str, choices: Collection[str], default: Any = _REQUIRED) -> Any:
        """The value of `key`, one of `choices`; if they are a mapping, what it maps to."""
        value = self.take(key, str, default=default)
        if value not in choices:
            raise ConfigError(
                f"The {self.where} has the {key} {reprlib.repr(value)}, which tokkit does not "
                f"know. Known: {', '.join(sorted(choices))}. {_UPGRADE}"
            )
        return choices[value] if isinstance(choices, Mapping) else value


# Early files left out "type". tokenizers then tells the component by a key that only it has.
_TYPE_BY_KEY = {
    "normalizer": {
        "clean_text": "BertNormalizer",
        "strip_left": "Strip",
        "normalizers": "Sequence",
        "precompiled_charsmap": "Precompiled",
        "pattern": "Replace",
        "prepend": "Prepend",
    },
    "post_processor": {
        "trim_offsets": "RobertaProcessing",
        "cls": "BertProcessing",
        "single": "TemplateProcessing",
    },
    "decoder": {
        "suffix": "BPEDecoder",
        "prefix": "WordPiece",
        "pad_token": "CTC",
        "pattern": "Replace",
        "start": "Strip",
    },
}
MEMBERS = {
    "normalizer": "normalizers",
    "pre_tokenizer": "pretokenizers",
    "post_processor": "processors",
    "decoder": "decoders",
}
"""The key under which a Sequence holds its members, for each section."""


# Whatever its type, 0.23 takes a post-processor for the first of these whose keys it has.
_SHAPES = {
    "RobertaProcessing": ("cls", "sep", "trim_offsets", "add_prefix_space"),
    "BertProcessing": ("cls", "sep"),
}


def _refuse_disguise(kind: str, settings: JsonObject) -> None:
    shapes = (shape for shape, keys in _SHAPES.items() if all(key in settings for key in keys))
    if (shape := next(shapes, kind)) != kind:
        raise ConfigError(
            f"The {settings.where} has the settings of {shape} ({', '.join(_SHAPES[shape])}), "
            "and tokenizers 0.23 runs it as one. Correct its type or its settings."
        )


def components(
    data: object, section: str, known: Collection[str], *, depth: int = 0
) -> Iterator[tuple[str, JsonObject]]:
    """The type and the settings of each component of a section, sequences flattened."""
    if data is None:
        return
    with JsonObject(data, section) as settings:
        implied = [kind for key, kind in _TYPE_BY_KEY.get(section, {}).items() if key in settings]
        kinds = [*known, *["Sequence"] * (section in MEMBERS)]
        kind = settings.choose("type", kinds, *implied[:1])
        settings.where = f"{kind} {section}"
        if section == "post_processor":
            _refuse_disguise(kind, settings)
        if kind == "Sequence":
            if depth == MAX_NESTING:
                raise ConfigError(
                    f"The {section} is over the limit of {MAX_NESTING} nested Sequences. "
                    "One flat Sequence does the same."
                )
            for member in settings.take(MEMBERS[section], list):
                yield from components(member, section, known, depth=depth + 1)
        else:
            yield kind, settings
