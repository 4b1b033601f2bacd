"""What a folder declares that decides no ids, as a spec's metadata."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tokkit.interop.transformers_files.classes import TokenizerClass
from tokkit.interop.transformers_files.folder import ModelFolder
from tokkit.interop.transformers_files.tokens import Roles
from tokkit.spec import Spec
from tokkit.stages.added_tokens import AddedToken
from tokkit.stages.wordpiece import WordPiece

SETTINGS = {
    "clean_up_tokenization_spaces": bool,
    "model_input_names": list,
    "model_max_length": int,
    "padding_side": str,
    "truncation_side": str,
}
"""The keys that have a place of their own in the metadata."""
AS_LOADED = "transformers"
"""Where the metadata keeps the config as it was loaded, less what the spec itself holds."""
EXTRAS = "additional_special_tokens"  # the spelling that transformers 4 reads too

_NO_MAX_LENGTH = 10**18  # transformers writes 1e30 when there is none
_NOT_KEPT = {
    *("tokenizer_class", "added_tokens_decoder", "chat_template", "max_len", *SETTINGS),
    *(EXTRAS, "extra_special_tokens", "model_specific_special_tokens"),
    *("name_or_path", "is_local", "local_files_only", "backend"),  # of the machine that saved it
}


def stated_settings(folder: ModelFolder) -> dict[str, Any]:
    """The `SETTINGS` that the config has, and each of its keys that tokkit does not use."""
    config = {"model_max_length": folder.config.get("max_len"), **folder.config}
    if isinstance(length := config["model_max_length"], int | float):
        config["model_max_length"] = int(length) if length < _NO_MAX_LENGTH else None
    return {
        key: value
        for key, value in config.items()
        if type(value) is SETTINGS.get(key)
        or not (key in _NOT_KEPT or key in folder.roles or key.endswith("_file"))
    }


def with_metadata(
    spec: Spec,
    folder: ModelFolder,
    known: TokenizerClass | None,
    roles: Roles,
    extras: Sequence[AddedToken],
) -> Spec:
    """A role or an extra token is kept if `spec` has that token."""
    tokens = ChainMap(spec.model.ids, {token.content: token.id for token in spec.added_tokens})
    loaded = stated_settings(folder)
    if known is not None:
        loaded = _class_settings(spec, known) | loaded
        loaded[EXTRAS] = [*dict.fromkeys(t.content for t in extras if t.content in tokens)]
    named = {role: token and token.content for role, token in roles.items()}
    found = {
        **{key: loaded[key] for key in SETTINGS if key in loaded},
        AS_LOADED: loaded,
        "chat_template": folder.chat_template,
        "roles": {
            **spec.metadata.get("roles", {}),
            **{role: token for role, token in named.items() if token is None or token in tokens},
        },
    }
    kept = {key: value for key, value in found.items() if value not in (None, {})}
    return replace(spec, metadata={**spec.metadata, **kept})


def _class_settings(spec: Spec, known: TokenizerClass) -> dict[str, Any]:
    """What the class assumes, where tokkit would assume otherwise."""
    settings: dict[str, Any] = {}
    names = ["input_ids", *(["token_type_ids"] if known.token_types else []), "attention_mask"]
    may_be_bert = known.family == "unknown" and isinstance(spec.model, WordPiece)
    if known.name and names != spec.template.input_names and not may_be_bert:
        settings["model_input_names"] = names
    if known.pads_left and not spec.metadata.get("padding"):
        settings["padding_side"] = "left"
    return settings


def transformers_settings(spec: Spec) -> dict[str, Any]:
    """The `SETTINGS` that `spec` has."""
    kept = {key: spec.metadata[key] for key in SETTINGS if key in spec.metadata}
    return {"model_input_names": spec.template.input_names, **kept}
