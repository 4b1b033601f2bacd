"""Gives a spec the added tokens, roles and template that a folder declares."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from tokkit.errors import ConfigError
from tokkit.interop.transformers_files.classes import ROLES, TokenizerClass
from tokkit.interop.transformers_files.folder import ModelFolder
from tokkit.spec import Spec
from tokkit.stages.added_tokens import AddedToken
from tokkit.stages.template import Template, TemplatePart

Roles = Mapping[str, AddedToken | None]

_MAX_SENTINELS = 100_000


def special(content: str) -> AddedToken:
    return AddedToken(0, content, special=True)


def roles_of(folder: ModelFolder, known: TokenizerClass) -> dict[str, AddedToken | None]:
    """The class's roles under the folder's, in the order in which they are given ids."""
    roles = {role: special(text) for role, text in known.roles.items() if text} | folder.roles
    if known.mask_takes_space and (mask := roles["mask_token"]) and mask == special(mask.content):
        roles["mask_token"] = replace(mask, lstrip=True)
    return {role: roles[role] for role in (*ROLES, *roles) if role in roles}


def extras_of(
    folder: ModelFolder, known: TokenizerClass, of_file: Sequence[AddedToken] | None = None
) -> list[AddedToken]:
    """The tokens that are named without a role. `of_file` are those of a `.model`."""
    if folder.extras is not None:
        return folder.extras
    extras = folder.old_extras if of_file is None else list(of_file)
    if known.family == "t5" and not any("<extra_id_" in token.content for token in extras or ()):
        return [*(extras or ()), *map(special, sentinels(folder))]
    if known.family == "camembert" and extras is None:
        return [special(f"{token}NOTUSED") for token in ("<s>", "</s>", "<unk>")]
    return extras or []


def sentinels(folder: ModelFolder) -> list[str]:
    """T5's tokens `<extra_id_0>` and on: as many as the folder's `extra_ids` says, or 100."""
    count = folder.get("extra_ids", int, 100)
    if count > _MAX_SENTINELS:
        raise ConfigError(f"extra_ids is {count:,}, over the limit of {_MAX_SENTINELS:,}.")
    return [f"<extra_id_{number}>" for number in range(count)]


def with_added_tokens(
    spec: Spec,
    folder: ModelFolder,
    known: TokenizerClass,
    roles: Roles,
    extras: Sequence[AddedToken],
    *,
    as_written: bool = False,
) -> Spec:
    """Add the listed tokens and then the named ones, each under its piece's id or the next free.

    That is transformers' way, and it must agree with an id that is written. `as_written` takes
    the written ids instead, and gives no other token a new one.
    """
    of_file = {token.content: token for token in spec.added_tokens}
    tokens = dict(of_file)
    size = len(spec.model.vocab) - spec.model.vocab.count(None)
    next_id = max([size, *(token.id + 1 for token in spec.added_tokens)])

    def add(token: AddedToken, written: int | None = None) -> None:
        nonlocal next_id
        if (old := tokens.get(token.content)) is not None:
            tokens[token.content] = replace(token, id=old.id, rescans=old.rescans)
            return
        id = spec.model.ids.get(token.content, next_id)
        if as_written and written is not None:
            id = written
        elif as_written and token.content not in spec.model.ids:
            raise ConfigError(
                f"The special token {token.content!r} has no id in the vocabulary, nor in the "
                "settings beside it."
            )
        elif written not in (None, id):
            raise ConfigError(
                f"The settings beside it give {token.content!r} the id {written}, but transformers "
                f"would give it {id}. Mend them, or remove those of another tokenizer."
            )
        tokens[token.content] = replace(token, id=id)
        next_id = max(next_id, id + 1)

    named = [token for token in roles.values() if token]
    has_role = {token.content for token in named}
    for token in folder.listed:
        if folder.lists_tokens or token.content not in of_file:
            add(token, token.id)
    for content in has_role & tokens.keys():
        # The generic class leaves alone a token that it finds just so in tokenizer.json.
        if known.family != "generic" or tokens[content] != of_file.get(content):
            tokens[content] = replace(tokens[content], special=True)
    listed = set(tokens)
    for token in dict.fromkeys([*named, *extras]):
        if token.content not in listed:
            add(replace(token, special=token.special or token.content in has_role))
    if known.family in ("qwen2", "qwen3.5") and not as_written:  # these add them again, plainly
        for token in (*named, *extras):
            add(special(token.content))
    return replace(spec, added_tokens=tuple(tokens.values()))


def template_of(spec: Spec, layouts: tuple[str, str], roles: Roles) -> Template:
    """`spec`'s template with other parts, given as in "cls A sep B:1 sep:1"."""
    ids = {token.content: token.id for token in spec.added_tokens}

    def part(item: str) -> TemplatePart:
        name, _, type_id = item.partition(":")
        if name in ("A", "B"):
            return TemplatePart("A" if name == "A" else "B", type_id=int(type_id or 0))
        if (token := roles.get(f"{name}_token")) is None:
            raise ConfigError(f"Its class puts {name}_token around a text, but there is none.")
        return TemplatePart(ids=(ids[token.content],), type_id=int(type_id or 0))

    single, pair = (tuple(map(part, layout.split())) for layout in layouts)
    return replace(spec.template, single=single, pair=pair)


def layouts_of_flags(folder: ModelFolder, roles: Roles) -> tuple[str, str]:
    """What `add_bos_token` and `add_eos_token` ask for."""
    bos, eos = (
        [role] if folder.get(f"add_{role}_token", bool) and roles.get(f"{role}_token") else []
        for role in ("bos", "eos")
    )
    single = " ".join([*bos, "A", *eos])
    return single, " ".join([single, *(f"{item}:1" for item in (*bos, "B", *eos))])
