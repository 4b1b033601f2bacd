"""How a bare vocabulary is read with the settings beside it, and saved with its own."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from tokkit import ConfigError, FormatError, Spec
from tokkit.plugin import (
    AddedToken,
    Difference,
    LoadOptionError,
    ModelFolder,
    TokenizerClass,
    WriteRequest,
    around_vocabulary,
    losses,
    settings_files,
    unfit,
)

Build = Callable[[ModelFolder, bool], Spec]
"""Reads the vocabulary under some settings: as a folder, or else as a named file."""


def class_of(folder: ModelFolder, is_folder: bool) -> TokenizerClass | None:
    """The generic class cannot open a bare vocabulary, so one that the files name goes first."""
    chosen, declared = folder.tokenizer_class, folder.declared_class
    if declared is not None and (not is_folder or (chosen and chosen.family == "generic")):
        return None if declared.family == "generic" else declared
    return chosen if chosen and chosen.name else None


def with_settings(
    spec: Spec, folder: ModelFolder, known: TokenizerClass, is_folder: bool, is_assumed: bool
) -> Spec:
    """`is_assumed` says that the files name no class, so that `known` is the format's usual one."""
    if is_assumed:
        present = {role: token for role, token in known.roles.items() if token in spec.model.ids}
        known = replace(known, roles=present)
        if known.template and not {"cls_token", "sep_token"} <= {*present, *folder.roles}:
            known = replace(known, template=None)
    return around_vocabulary(spec, folder, known, as_written=not is_folder)


def with_special(spec: Spec, contents: Iterable[str]) -> Spec:
    """`spec` with these of its tokens made special."""
    tokens = {token.content: token for token in spec.added_tokens}
    for content in contents:
        if content not in tokens and content not in spec.model.ids:
            raise LoadOptionError(f"The special token {content!r} has no id in the vocabulary.")
        token = tokens.get(content) or AddedToken(spec.model.ids[content], content)
        tokens[content] = replace(token, special=True)
    return replace(spec, added_tokens=tuple(tokens.values()))


def absent_roles(spec: Spec, known: TokenizerClass) -> dict[str, None]:
    """These must be null, or transformers would append the tokens that the class assumes."""
    special = spec.special_tokens
    return {
        r: None for r, t in known.roles.items() if t and t not in special and r not in spec.roles
    }


def beside_vocabulary(
    request: WriteRequest, of_class: Mapping[str, Any], build: Build, alone: Spec
) -> tuple[dict[Path, bytes], list[Difference]]:
    """The settings files to write, and how reading it all again would depart from the spec.

    `alone` is how the vocabulary reads in an empty folder, given the load options.
    """
    spec, path = request.spec, request.path
    if not request.is_folder:
        _require_agreement(request, alone, build)
        return {}, list(losses(spec, alone))
    files = settings_files(spec, path.parent, of_class)
    folder = ModelFolder(path.parent, files)
    reread = build(folder, False)
    differences = list(losses(spec, reread))
    try:
        chosen = folder.tokenizer_class
        if chosen is None or chosen.name != of_class["tokenizer_class"]:
            raise ConfigError(f"By config.json, AutoTokenizer goes by {chosen and chosen.name}.")
        build(folder, True)
    except ConfigError as error:
        differences.append(unfit(folder, error))
    return files, differences


def _require_agreement(request: WriteRequest, alone: Spec, build: Build) -> None:
    """Refuse a lone file where the settings that stay beside it would change its ids."""

    def keeps(spec: Spec, reread: Spec) -> bool:
        return all(difference.aspect != "ids" for difference in losses(spec, reread))

    names = ("tokenizer_config.json", "special_tokens_map.json", "added_tokens.json")
    if not (staying := [name for name in names if request.path.with_name(name).is_file()]):
        return
    try:
        found = build(ModelFolder(request.path.parent), False)
        stages = [(spec.normalizers, spec.splitters, spec.model) for spec in (found, alone)]
        if stages[0] == stages[1] and (keeps(request.spec, found) or keeps(alone, found)):
            return
    except (ConfigError, FormatError):
        pass  # the settings do not even fit the vocabulary
    raise ConfigError(
        f"{request.path} would be loaded with the {' and '.join(staying)} beside it, which would "
        "change its ids. Save it in another folder, or remove those settings first."
    )
