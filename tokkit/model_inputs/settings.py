"""What `Tokenizer.with_settings` sets, each checked against the vocabulary."""

import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from tokkit.errors import ConfigError, FormatError, InputWarning, TokkitError, unknown_name
from tokkit.interop.transformers_files.metadata import AS_LOADED
from tokkit.model_inputs.chat.compiling import compile_template
from tokkit.model_inputs.chat.controls import control_tokens
from tokkit.model_inputs.chat.rendering import render_chat, templates_of
from tokkit.spec import Spec
from tokkit.stages.template import TemplatePart
from tokkit.support import arguments

Parts = tuple[TemplatePart, ...]
Roles = Mapping[str, str | None]
ChatTemplate = str | Mapping[str, str]

_ROLES = tuple(f"{name}_token" for name in ("bos", "cls", "eos", "mask", "pad", "sep", "unk"))
_WITH_TYPE = re.compile(r"(.+):([0-9]{1,9})")
_SURELY_CONTROL = re.compile(r"<[|｜][^\s<>]+[|｜]>")
_PERHAPS_CONTROL = re.compile(r"</?\w+>|\[/?[A-Z_]{3,}\]")
_SAMPLE_CHAT = ({"role": "user", "content": "a"}, {"role": "assistant", "content": "b"})


def with_settings(
    spec: Spec,
    template: str | None,
    pair_template: str | None,
    roles: Roles | None,
    chat_template: ChatTemplate | None,
) -> Spec:
    """`spec` with each setting that is not None."""
    if template is not None:
        spec = _with_template(spec, _parts(spec, template, "template", ["A"]))
    if pair_template is not None:
        pair = _parts(spec, pair_template, "pair_template", ["A", "B"])
        spec = _with_layouts(spec, spec.template.single, pair)
    if roles is not None:
        spec = _with_roles(spec, roles)
    if chat_template is not None:
        if not chat_template:
            raise ConfigError("The chat template is empty. Give its Jinja text, or leave it out.")
        spec = _with_metadata(spec, chat_template=chat_template)
        for source in templates_of(spec).values():
            _check_chat_template(spec, source)
    return spec


def _with_metadata(spec: Spec, **settings: Any) -> Spec:
    return replace(spec, metadata={**spec.metadata, **settings})


def _added_id(spec: Spec, token: object, place: str) -> int:
    """Only an added token will do. Any text may give an ordinary piece."""
    ids = {added.content: added.id for added in spec.added_tokens}
    if isinstance(token, str) and token in ids:
        return ids[token]
    raise _not_a_token(spec, token, place)


def _not_a_token(spec: Spec, token: object, place: str) -> ConfigError:
    known = ", ".join(list(spec.special_tokens)[:20]) or "none"
    return ConfigError(
        f"{place} has {token!r}, which is not one of the special tokens ({known}). Give it as a "
        f"special token when training, or add it with with_tokens([{token!r}], special=True)."
    )


def _parts(spec: Spec, layout: object, name: str, sequences: list[str]) -> Parts:
    """Read a layout such as `[CLS] $A [SEP] $B:1 [SEP]:1`."""
    added = {token.content for token in spec.added_tokens}
    items = []
    for item in layout.split() if isinstance(layout, str) else ():
        typed = None if item in added else _WITH_TYPE.fullmatch(item)
        items.append((typed[1], int(typed[2])) if typed else (item, 0))
    texts = sorted(word[1] for word, _ in items if word in ("$A", "$B"))
    if texts != sequences:
        wanted = " ".join(f"${sequence}" for sequence in sequences)
        raise ConfigError(
            (name, layout),
            f" must hold exactly {wanted} for the text, with spaces between its parts, as in "
            f"'<s> {wanted} </s>'. In a shell, write it in single quotes.",
        )
    return tuple(
        TemplatePart("A" if word == "$A" else "B", type_id=type_id)
        if word in ("$A", "$B")
        else TemplatePart(ids=(_added_id(spec, word, f"The {name}"),), type_id=type_id)
        for word, type_id in items
    )


def _with_template(spec: Spec, single: Parts) -> Spec:
    """The old pair would lack the new tokens, so each text of a pair gets the new layout."""
    if single == spec.template.single:
        return spec
    second = (TemplatePart("B", type_id=1) if part.sequence else part for part in single)
    return _with_layouts(spec, single, (*single, *second))


def _with_layouts(spec: Spec, single: Parts, pair: Parts) -> Spec:
    if AS_LOADED in spec.metadata:  # transformers would build the old template from these
        loaded = dict(spec.metadata[AS_LOADED])
        for switch in "add_bos_token", "add_eos_token":
            loaded.pop(switch, None)
        spec = _with_metadata(spec, **{AS_LOADED: loaded})
    return replace(spec, template=replace(spec.template, single=single, pair=pair))


def _with_roles(spec: Spec, roles: Roles) -> Spec:
    if not isinstance(roles, Mapping):
        raise ConfigError(f'roles takes a mapping such as {{"bos_token": "<s>"}}, not {roles!r}.')
    known = {*_ROLES, *spec.roles}
    for role, token in roles.items():
        if role not in known:
            raise ConfigError(unknown_name("role", role, known))
        if token is not None:
            _added_id(spec, token, f"The role {role}")
    unknown = spec.model.unknown_piece
    if unknown and roles.get("unk_token") not in (None, unknown):
        raise ConfigError(f"The model gives {unknown!r} for unknown text. Leave unk_token out.")
    if "pad_token" in roles and (padding := spec.metadata.get("padding")):
        pad = roles["pad_token"]
        new = pad and {**padding, "pad_token": pad, "pad_id": _added_id(spec, pad, "pad_token")}
        spec = _with_metadata(spec, padding=new)
    return _with_metadata(spec, roles={**spec.metadata.get("roles", {}), **roles})


def _check_chat_template(spec: Spec, source: str) -> None:
    if "{{" not in arguments.check_text(source):
        raise ConfigError(f"The chat template {source[:60]!r} writes no message. Give Jinja text.")
    try:
        compiled = compile_template(source)
    except FormatError as error:
        raise ConfigError(str(error)) from None
    settled = {*spec.metadata.get("roles", {}), *(() if AS_LOADED in spec.metadata else spec.roles)}
    if lacking := sorted(compiled.names.intersection(_ROLES) - settled):
        raise ConfigError(
            f"The chat template reads {lacking[0]}, and no token has that role. Give the role a "
            "token, or None if the template can do without."
        )
    written = compiled.literals
    with suppress(TokkitError), warnings.catch_warnings(action="ignore"):  # it may want other chats
        # This shows the tokens that it puts together, as in '<|' + role + '|>'.
        written += "\n" + render_chat(spec, _SAMPLE_CHAT, chat_template=source)
    known = [token.content for token in control_tokens(spec, written)]
    for token in sorted(known, key=len, reverse=True):
        written = written.replace(token, "\n")
    if found := _SURELY_CONTROL.search(written):
        raise _not_a_token(spec, found[0], "The chat template")
    if plain := sorted(set(_PERHAPS_CONTROL.findall(written))):
        message = (
            f"The chat template writes {', '.join(plain)} as plain text, which a message can spell "
            "too. To keep the two apart, make such marks special tokens."
        )
        warnings.warn(message, InputWarning, stacklevel=4)
