"""The one reader of tokenizer_config.json and its neighbours, with transformers' precedence."""

import json
from collections.abc import Mapping
from contextlib import suppress
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

from tokkit.errors import ConfigError, FormatError
from tokkit.interop.transformers_files.classes import (
    GENERIC,
    ROLES,
    TokenizerClass,
    chosen_class,
    named_class,
)
from tokkit.stages.added_tokens import FLAGS, AddedToken
from tokkit.support.caching import cached_property
from tokkit.support.files import read_json, read_text

CONFIG = "tokenizer_config.json"
MODEL_CONFIG = "config.json"
OLD_ROLES = "special_tokens_map.json"
OLD_ADDED = "added_tokens.json"
CHAT_TEMPLATE = "chat_template.jinja"
NAMED_CHAT_TEMPLATES = "additional_chat_templates/*.jinja"
SETTINGS_FILES = (CONFIG, MODEL_CONFIG, OLD_ROLES, OLD_ADDED, CHAT_TEMPLATE, NAMED_CHAT_TEMPLATES)

_EXTRAS, _OLD_EXTRAS = "extra_special_tokens", "additional_special_tokens"


class ModelFolder:
    """What the files in a model's folder declare. None of them has to be there.

    `written` are files that are about to be saved, and count in place of those on disk.
    A token that the files name without an id has the id 0 here.
    """

    def __init__(self, path: Path | None, written: Mapping[Path, bytes] | None = None) -> None:
        self.path = path or Path()
        """The folder."""
        self._is_on_disk = path is not None
        self._written = written or {}
        self.config = self.read(CONFIG)
        """The content of tokenizer_config.json."""
        # The older files count only until the config lists the added tokens.
        self.lists_tokens = "added_tokens_decoder" in self.config
        """Whether that file lists the added tokens with their ids."""
        self._old_roles = {} if self.lists_tokens else self.read(OLD_ROLES)

    def read(self, name: str) -> dict[str, Any]:
        """The JSON object in the file `name`, or an empty one if there is no such file."""
        path = self.path / name
        if path in self._written:
            values = json.loads(self._written[path])
        elif self._is_on_disk and path.is_file():
            values = read_json(path, parse_constant=lambda infinity: None)
        else:
            return {}
        if not isinstance(values, dict):
            raise FormatError(f"{path} must hold a JSON object. Save or download it again.")
        return values

    def overridden(self, **settings: object) -> "ModelFolder":
        """The same folder, with the caller's settings in place of its own. None leaves one."""
        folder = copy(self)
        folder.config = self.config | {k: v for k, v in settings.items() if v is not None}
        for derived in "declared_class", "tokenizer_class", "roles":
            vars(folder).pop(derived, None)
        return folder

    def get(self, key: str, kind: type, default: Any = None) -> Any:
        """A value of `config`, or `default`. One that is no `kind` is a `FormatError`."""
        value = self.config.get(key)
        if value is not None and not isinstance(value, kind):
            raise FormatError(
                f"{self.path / CONFIG}: {key} must be a {kind.__name__}, not {value!r:.60}."
            )
        return default if value is None else value

    @cached_property
    def declared_class(self) -> TokenizerClass | None:
        """The class that the files name, which the model type may overrule."""
        name = self.get("tokenizer_class", str) or self._of_model("tokenizer_class")
        return named_class(name) if name else None

    @cached_property
    def tokenizer_class(self) -> TokenizerClass | None:
        """The class that `AutoTokenizer` takes. None if the files declare nothing."""
        name = self.declared_class.name if self.declared_class else None
        code = self.config.get("auto_map")
        has_code = bool(code.get("AutoTokenizer") if isinstance(code, dict) else code)
        declares = self.config or self._old_roles or self.listed
        chosen = chosen_class(name, self._of_model("model_type"), has_code)
        return chosen or (GENERIC if declares else None)

    def _of_model(self, key: str) -> str | None:
        value = self._model_config.get(key)
        return value if isinstance(value, str) else None

    @cached_property
    def _model_config(self) -> dict[str, Any]:
        return self.read(MODEL_CONFIG)

    @cached_property
    def roles(self) -> dict[str, AddedToken | None]:
        """The token of each declared role; None where the files say that there is none."""
        return self.roles_in(self.config, self._old_roles)

    def roles_in(self, *files: Mapping[str, Any]) -> dict[str, AddedToken | None]:
        """The token of each role that these settings name. A later file wins a standard role."""
        merged = {key: value for file in files for key, value in file.items()}
        entries = {role: merged[role] for role in ROLES if role in merged}
        # Of a model's own roles, such as image_token, the first file's plain names win.
        plain = {k: v for k, v in files[0].items() if isinstance(v, str) and k not in ROLES}
        own = {k: v for k, v in merged.items() if k not in ROLES and plain.get(k) is not v} | plain
        entries |= {k: v for k, v in own.items() if k.endswith("_token") and _is_token(v)}
        for file in files:
            if isinstance(named := file.get(_EXTRAS), dict):
                entries |= named
        return {
            role: self._token(entry, special=True, is_role=True) if entry else None
            for role, entry in entries.items()
        }

    @cached_property
    def extras(self) -> list[AddedToken] | None:
        """The special tokens that have no role, if the config lists any, or an empty list."""
        key = _EXTRAS if self.config.get(_EXTRAS) or _OLD_EXTRAS not in self.config else _OLD_EXTRAS
        lists = [self.config.get(key), self._old_roles.get(_EXTRAS)]
        found = [self.tokens_in(entries) for entries in lists if isinstance(entries, list)]
        return [token for tokens in found for token in tokens] if found else None

    @cached_property
    def old_extras(self) -> list[AddedToken] | None:
        """The same under the old key, in either file, which counts only if `extras` is None."""
        entries = (self.config | self._old_roles).get(_OLD_EXTRAS)
        return None if entries is None else self.tokens_in(entries)

    @cached_property
    def listed(self) -> list[AddedToken]:
        """The added tokens that are listed with an id, in its order."""
        if self.lists_tokens:
            entries = self.get("added_tokens_decoder", dict, {})
            tokens = [self._token(entry, id) for id, entry in entries.items()]
        else:
            special = {t.content for t in (*map(self.roles.get, ROLES), *(self.extras or ())) if t}
            # transformers normalizes these, but a text must not give their ids all the same.
            also = {token.content for token in self.old_extras or ()}
            tokens = [
                replace(self._token(text, id, special=text in special), special=True)
                if text in special | also
                else self._token(text, id)
                for text, id in self.read(OLD_ADDED).items()
            ]
        return sorted(tokens, key=lambda token: token.id)

    def tokens_in(self, entries: object) -> list[AddedToken]:
        """The special tokens of a list in the settings."""
        if not isinstance(entries, list):
            raise FormatError(f"{self.path}: {entries!r:.60} is not a list of special tokens.")
        return [self._token(entry, special=True) for entry in entries if entry]

    def _token(
        self, entry: Any, id: Any = 0, *, special: bool = False, is_role: bool = False
    ) -> AddedToken:
        try:
            if not _is_token(entry):
                raise ValueError("It has no text.")
            given: Any = {"content": entry} if isinstance(entry, str) else entry
            flags = {flag: given[flag] for flag in FLAGS if given.get(flag) is not None}
            flags["special"] = is_role or flags.get("special", special)
            flags.setdefault("normalized", not flags["special"])
            return AddedToken(int(id) if isinstance(id, str) else id, given["content"], **flags)
        except (ConfigError, ValueError) as error:
            raise FormatError(
                f"The settings in {self.path} have a damaged token, {entry!r:.60}. {error}"
            ) from None

    @cached_property
    def chat_template(self) -> Any:
        """One template, or several by name. Template files go before the config."""
        paths = {path.stem: path for path in self._existing(NAMED_CHAT_TEMPLATES)}
        for path in self._existing(CHAT_TEMPLATE):
            paths["default"] = path
        if paths:
            named = {name: self._text(path).replace("\r\n", "\n") for name, path in paths.items()}
            return named["default"] if named.keys() == {"default"} else named
        in_config = self.config.get("chat_template")
        if in_config is None or isinstance(in_config, str):
            return in_config
        with suppress(AttributeError, KeyError, TypeError):
            if isinstance(in_config, list):
                in_config = {entry["name"]: entry["template"] for entry in in_config}
            if all(isinstance(text, str) for item in in_config.items() for text in item):
                return in_config
        raise FormatError(
            f"{self.path / CONFIG}: chat_template must be a text, or a list of entries that each "
            "have a name and a template."
        )

    def _existing(self, pattern: str) -> set[Path]:
        on_disk = self.path.glob(pattern) if self._is_on_disk else ()
        return {*on_disk, *(path for path in self._written if path.match(pattern))}

    def _text(self, path: Path) -> str:
        return self._written[path].decode() if path in self._written else read_text(path)


def _is_token(entry: object) -> bool:
    return isinstance(entry.get("content") if isinstance(entry, dict) else entry, str)
