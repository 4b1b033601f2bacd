"""The files that transformers keeps beside a tokenizer, for what in them decides no ids."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

from tokkit.errors import FormatError
from tokkit.files import read_json, read_text
from tokkit.spec import Spec

CONFIG = "tokenizer_config.json"
_OLD_ROLES = "special_tokens_map.json"
_CHAT_TEMPLATE = "chat_template.jinja"
_NAMED_CHAT_TEMPLATES = "additional_chat_templates"
SETTINGS = {
    "clean_up_tokenization_spaces": bool,
    "model_input_names": list,
    "model_max_length": int,
    "padding_side": str,
    "truncation_side": str,
}
_NO_MAX_LENGTH = 10**18  # transformers writes 1e30 when there is none


def read_companions(folder: Path, tokens: Collection[str]) -> dict[str, Any]:
    """The metadata in `folder`. A role is kept if it names one of `tokens`."""
    config = _read_object(folder / CONFIG)
    metadata = {key: config[key] for key, kind in SETTINGS.items() if type(config.get(key)) is kind}
    if metadata.get("model_max_length", 0) > _NO_MAX_LENGTH:
        del metadata["model_max_length"]
    # As in transformers, the older file counts only until the config lists the added tokens.
    old_roles = {} if "added_tokens_decoder" in config else _read_object(folder / _OLD_ROLES)
    named = {
        role: value.get("content") if isinstance(value, dict) else value
        for role, value in (config | old_roles).items()
        if role.endswith("_token")
    }
    metadata["roles"] = {r: t for r, t in named.items() if isinstance(t, str) and t in tokens}
    metadata["chat_template"] = _read_chat_template(folder, config.get("chat_template"))
    return {key: value for key, value in metadata.items() if value not in (None, {})}


def _read_object(path: Path) -> dict[str, Any]:
    data = read_json(path) if path.is_file() else {}
    if not isinstance(data, dict):
        raise FormatError(f"{path} must hold a JSON object. Save or download it again.")
    return data


def _read_chat_template(folder: Path, in_config: Any) -> Any:
    """One template, or several by name. Template files go before the config."""
    paths = {path.stem: path for path in (folder / _NAMED_CHAT_TEMPLATES).glob("*.jinja")}
    if (folder / _CHAT_TEMPLATE).is_file():
        paths["default"] = folder / _CHAT_TEMPLATE
    if paths:
        named = {name: read_text(path).replace("\r\n", "\n") for name, path in paths.items()}
        return named["default"] if named.keys() == {"default"} else named
    if not isinstance(in_config, list):
        return in_config
    try:
        return {entry["name"]: entry["template"] for entry in in_config}
    except (KeyError, TypeError):
        raise FormatError(
            f"{folder / CONFIG}: each entry of chat_template must have a name and a template."
        ) from None


def transformers_settings(spec: Spec) -> dict[str, Any]:
    """The `SETTINGS` that `spec` has."""
    kept = {key: spec.metadata[key] for key in SETTINGS if key in spec.metadata}
    return {"model_input_names": spec.template.input_names, **kept}


def write_companions(spec: Spec, folder: Path) -> dict[Path, bytes]:
    """The files with which `AutoTokenizer` opens `folder` and changes nothing."""
    # transformers would add any other token that has a role, which would change ids.
    added = {token.content for token in spec.added_tokens}
    config = {
        # A model's own class would rebuild the pipeline.
        "tokenizer_class": "PreTrainedTokenizerFast",
        **transformers_settings(spec),
        **{role: token for role, token in spec.roles.items() if token in added},
    }
    files = {}
    template = spec.metadata.get("chat_template")
    if isinstance(template, str):
        files[folder / _CHAT_TEMPLATE] = template.encode()
    elif template:
        config["chat_template"] = [{"name": n, "template": t} for n, t in template.items()]
    text = json.dumps(config, ensure_ascii=False, indent=2, sort_keys=True) + "\n"
    return {**files, folder / CONFIG: text.encode()}
