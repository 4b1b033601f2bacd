"""The settings that transformers keeps beside a vocabulary, in tokenizer_config.json and others."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tokkit import ConfigError, FormatError, Spec
from tokkit.plugin import AddedToken, TemplatePart, read_companions, read_json

CONFIG = "tokenizer_config.json"
OLD_FILES = _OLD_ROLES, _OLD_ADDED = "special_tokens_map.json", "added_tokens.json"

_ROLES = tuple(f"{role}_token" for role in ("bos", "eos", "unk", "sep", "pad", "cls", "mask"))
FLAGS = ("special", "normalized", "single_word", "lstrip", "rstrip")
_GENERIC_CLASSES = ("pretrained", "tokenizersbackend", "auto")


class Settings:
    """What the files in a folder say. None of them has to be there."""

    def __init__(self, folder: Path, values: Mapping[str, Any] | None = None) -> None:
        self.folder = folder
        self.path = folder / CONFIG
        self._is_of_folder = values is None
        self.values = self._on_disk(None) if values is None else values

    @classmethod
    def after_writing(cls, folder: Path, config: Mapping[str, Any]) -> "Settings":
        """What the folder will say once `config`, if there is one, has replaced its own."""
        return cls(folder, cls(folder, {})._on_disk(config or None))

    def _on_disk(self, config: Mapping[str, Any] | None) -> dict[str, Any]:
        values = self._read(_OLD_ROLES)
        values.update(self._read(CONFIG) if config is None else config)
        values.setdefault("added_tokens", self._read(_OLD_ADDED))
        return values

    def _read(self, name: str) -> dict[str, Any]:
        path = self.folder / name
        values = read_json(path) if path.is_file() else {}
        if not isinstance(values, dict):
            raise FormatError(f"{path} must hold a JSON object.")
        return values

    def get(self, key: str, kind: type, default: Any = None) -> Any:
        value = self.values.get(key)
        if value is not None and not isinstance(value, kind):
            raise FormatError(f"{self.path}: {key} must be a {kind.__name__}, not {value!r:.60}.")
        return default if value is None else value

    def family(self) -> str | None:
        """The kind of tokenizer that the files name, such as "bert" or "qwen2"."""
        name = self.get("tokenizer_class", str)
        if name is None:
            config = self._read("config.json")
            name = config.get("tokenizer_class") or config.get("model_type")
        if not isinstance(name, str):
            return None
        family = name.lower().removesuffix("fast").removesuffix("tokenizer")
        return None if family in _GENERIC_CLASSES else family

    def roles(self, defaults: Mapping[str, str], vocab: Sequence[str | None]) -> dict[str, str]:
        """The token of each role. A default counts only if the vocabulary has it."""
        roles = {r: t for r, t in defaults.items() if r not in self.values and t in vocab}
        return roles | {r: self._content(self.values[r]) for r in _ROLES if self.values.get(r)}

    def added_tokens(
        self, vocab: Sequence[str | None], special: Iterable[str]
    ) -> tuple[AddedToken, ...]:
        """The added tokens that the files list, and the `special` ones of the vocabulary."""
        entries = [self.values.get(role) for role in _ROLES]
        for key in ("additional_special_tokens", "extra_special_tokens"):
            more = self.values.get(key)
            entries += more.values() if isinstance(more, dict) else self.get(key, list, [])
        listed = {self._content(entry): entry for entry in entries if entry}
        special = dict.fromkeys([*special, *listed])
        try:
            tokens = {}
            for content, token in self.get("added_tokens", dict, {}).items():
                tokens[content] = _added(token, content, listed.get(content), content in special)
            for token, entry in self.get("added_tokens_decoder", dict, {}).items():
                content = self._content(entry)
                tokens[content] = _added(int(token), content, entry, content in special)
        except ValueError as error:
            raise FormatError(f"{self.path}: an added token is damaged: {error}") from None
        ids = {piece: token for token, piece in enumerate(vocab)}
        for content in special:
            if content in tokens:
                tokens[content] = replace(tokens[content], special=True)
            elif content in ids:
                tokens[content] = _added(ids[content], content, listed.get(content), True)
            else:
                raise ConfigError(
                    f"The special token {content!r} has no id in the vocabulary, nor in "
                    f"{self.path}."
                )
        return tuple(tokens.values())

    def metadata(self, roles: Mapping[str, str]) -> dict[str, Any]:
        chat_template = self.values.get("chat_template")
        found = {"roles": roles, "chat_template": isinstance(chat_template, str) and chat_template}
        beside = read_companions(self.folder, ()) if self._is_of_folder else {}
        return {key: value for key, value in found.items() if value} | beside

    def _content(self, entry: object) -> str:
        content = entry.get("content") if isinstance(entry, dict) else entry
        if not isinstance(content, str):
            raise FormatError(f"{self.path}: {entry!r:.60} is not a token.")
        return content


def _added(token: int, content: str, entry: object, special: bool) -> AddedToken:
    given = {flag: entry[flag] for flag in FLAGS if isinstance(entry, dict) and flag in entry}
    return AddedToken(token, content, **{"special": special, "normalized": not special, **given})


def config_of(spec: Spec) -> dict[str, Any]:
    """The part of tokenizer_config.json that every kind of tokenizer has."""
    config: dict[str, Any] = {
        "added_tokens_decoder": {
            str(token.id): {"content": token.content, **{f: getattr(token, f) for f in FLAGS}}
            for token in spec.added_tokens
        }
    }
    if chat_template := spec.metadata.get("chat_template"):
        config["chat_template"] = chat_template
    roles = spec.metadata.get("roles", {})
    return config | {role: roles[role] for role in _ROLES if roles.get(role) in spec.special_tokens}


def fixed(tokens: Iterable[AddedToken], content: str | None, type_id: int = 0) -> TemplatePart:
    """The template part for one added token, or an empty one."""
    return TemplatePart(ids=tuple(t.id for t in tokens if t.content == content), type_id=type_id)
