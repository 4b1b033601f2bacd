"""The settings files of a saved tokenizer, and how they sit with what the folder holds already."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from tokkit.contracts.difference import Difference, warn_caller
from tokkit.errors import ConfigError, FormatError
from tokkit.interop.transformers_files import folder as names
from tokkit.interop.transformers_files.applying import around_pipeline, change_in_ids
from tokkit.interop.transformers_files.folder import ModelFolder
from tokkit.interop.transformers_files.metadata import (
    AS_LOADED,
    EXTRAS,
    SETTINGS,
    stated_settings,
    transformers_settings,
)
from tokkit.interop.transformers_files.pipelines import class_stages
from tokkit.records import freeze
from tokkit.spec import Spec
from tokkit.stages.added_tokens import FLAGS

FOLDER_SETTINGS = Difference(
    name="folder-settings",
    cause="Other files in the folder make AutoTokenizer build another tokenizer.",
    aspect="ids",
    library="transformers 5",
    example="cafe\u0301",
    explains=lambda mismatch: False,  # the saved file alone is exact
)
"""The difference that a folder's other files make, where they disagree with a saved spec."""

# These belong to a tokenizer, not to the folder that it is saved in.
_DECIDE_IDS = {
    *("add_bos_token", "add_eos_token", "add_prefix_space", "auto_map", "do_basic_tokenize"),
    *("do_lower_case", "extra_ids", "fast_tokenizer_files", "fix_mistral_regex", "keep_accents"),
    *("legacy", "never_split", "split_by_punct", "split_special_tokens", "strip_accents"),
    *("tokenize_chinese_chars", "trim_offsets"),
}


def settings_files(spec: Spec, path: Path, of_class: Mapping[str, Any]) -> dict[Path, bytes]:
    """The files for the folder `path`. `of_class` names a class, and has the keys that it needs.

    Raises `ConfigError` where files of another tokenizer would stay beside them.
    """
    loaded = spec.metadata.get(AS_LOADED, {})
    roles = _roles(spec)
    specials = [token for token in spec.special_tokens if token not in roles.values()]
    added = {token.content for token in spec.added_tokens}
    # A token stays special if the class needs another in its role.
    displaced = [token for role, token in roles.items() if of_class.get(role, token) != token]
    extras = dict.fromkeys([*loaded.get(EXTRAS, specials), *displaced])
    config = {
        **loaded,
        **transformers_settings(spec),
        **_staying_settings(spec, path),
        **roles,
        EXTRAS: [token for token in extras if token in added],
        "added_tokens_decoder": {
            str(token.id): {"content": token.content, **{f: getattr(token, f) for f in FLAGS}}
            for token in spec.added_tokens
        },
        **of_class,
    }
    files = {}
    template = spec.metadata.get("chat_template")
    if isinstance(template, str) and template:
        files[path / names.CHAT_TEMPLATE] = template.encode()
    elif template:
        config["chat_template"] = [{"name": n, "template": t} for n, t in template.items()]
    text = json.dumps(dict(sorted(config.items())), ensure_ascii=False, indent=2)
    files[path / names.CONFIG] = f"{text}\n".encode()
    if stale := _stale_files(spec, ModelFolder(path, files)):
        raise ConfigError(
            f"The tokenizer would be loaded from {path} with the {' and '.join(stale)} beside it, "
            "which would change its ids or its chats. Save it in another folder, or remove those "
            "settings first."
        )
    return files


def _roles(spec: Spec) -> dict[str, str | None]:
    """transformers adds each token that has a role, so one that is not added cannot have it."""
    added = {token.content for token in spec.added_tokens}
    declared = spec.metadata.get("roles", {})
    roles: dict[str, str | None] = {role: None for role in declared if declared[role] is None}
    if spec.metadata.get("padding"):
        roles["pad_token"] = None  # or transformers takes the one that tokenizer.json pads with
    for role, token in spec.roles.items():
        fix = f"Add it with with_tokens([{token!r}], special=True), or drop the role."
        if token in added:
            roles[role] = token
        elif token in spec.model.ids:
            warn_caller(f"{role} is not saved, since {token!r} is an ordinary piece. {fix}")
        else:
            raise ConfigError(f"{role} is {token!r}, which is not in the vocabulary. {fix}")
    return roles


def _staying_settings(spec: Spec, path: Path) -> dict[str, Any]:
    """What the folder has set for its model, unless the tokenizer was changed to say otherwise."""
    try:
        old = ModelFolder(path)
        tokens = {token.content for token in old.roles.values() if token}
    except FormatError:
        return {}  # a damaged config is replaced
    if not (path / names.MODEL_CONFIG).is_file() and not tokens <= set(spec.pieces):
        return {}  # it holds nothing but another tokenizer
    loaded = spec.metadata.get(AS_LOADED, {})
    changed = {key for key in SETTINGS if spec.metadata.get(key) != loaded.get(key)}
    return {k: v for k, v in stated_settings(old).items() if k not in _DECIDE_IDS | changed}


def _stale_files(spec: Spec, folder: ModelFolder) -> list[str]:
    """The older files that disagree. Not every reader skips them for the config's sake."""
    ids = {token.content: token.id for token in spec.added_tokens}
    old = folder.read(names.OLD_ROLES)
    roles = {role: token.content for role, token in folder.roles_in(old).items() if token}
    extras = {token.content for token in folder.tokens_in(old.get(EXTRAS) or [])}
    agrees = {
        names.OLD_ADDED: folder.read(names.OLD_ADDED).items() <= ids.items(),
        names.OLD_ROLES: {*roles.values(), *extras} <= ids.keys()
        and all(spec.roles.get(role, token) == token for role, token in roles.items()),
        names.CHAT_TEMPLATE: _named(folder.chat_template)
        == _named(spec.metadata.get("chat_template")),
    }
    return [name for name in agrees if not agrees[name]]


def _named(template: Any) -> Any:
    if isinstance(template, str) and template:
        return {"default": template.replace("\r\n", "\n")}
    return freeze(template or {})


def folder_differences(
    spec: Spec, folder: ModelFolder, *, rebuilds: bool = True
) -> list[Difference]:
    """Whether `AutoTokenizer` would make another tokenizer of `spec`, saved in `folder`.

    Without `rebuilds`, only what tokkit itself would apply counts.
    """
    if (known := folder.tokenizer_class) is None:
        return []
    try:
        change = change_in_ids(spec, around_pipeline(spec, folder))
    except ConfigError as error:
        return [unfit(folder, error)]
    if rebuilds and not change and known.family != "generic":
        listed = {token.content for token in (*folder.listed, *folder.roles.values()) if token}
        if class_stages(known.family, folder) != (spec.normalizers, spec.splitters):
            change = f"the pipeline to that of {known.name}"
        elif folder.lists_tokens and not listed.issuperset(t.content for t in spec.added_tokens):
            change = "the added tokens to those that they list"
    cause = f"For AutoTokenizer, the settings in {folder.path} change {change}."
    return [replace(FOLDER_SETTINGS, cause=cause)] if change else []


def unfit(folder: ModelFolder, error: object) -> Difference:
    """`FOLDER_SETTINGS`, for settings that cannot be applied to the spec because of `error`."""
    return replace(FOLDER_SETTINGS, cause=f"The settings in {folder.path} do not fit it. {error}")
