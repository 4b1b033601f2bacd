"""A file gives its owner's ids, and a folder gives the model's."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from tokkit.contracts.difference import warn_caller
from tokkit.contracts.format import ReadRequest
from tokkit.errors import ConfigError, FormatError
from tokkit.interop.transformers_files import tokens
from tokkit.interop.transformers_files.classes import GENERIC, TokenizerClass
from tokkit.interop.transformers_files.folder import ModelFolder
from tokkit.interop.transformers_files.metadata import with_metadata
from tokkit.interop.transformers_files.pipelines import with_class_decoding, with_declared_stages
from tokkit.interop.transformers_files.whisper import with_whisper_prefix
from tokkit.spec import Spec
from tokkit.stages.added_tokens import AddedToken
from tokkit.stages.splitters import Split
from tokkit.stages.wordpiece import WordPiece

_NAME_THE_FILE = "For the ids of the file alone, name the file and not the folder."
_MIN_TEKKEN_SIZE = 100_000


def file_or_model(
    spec: Spec,
    request: ReadRequest,
    as_model: Callable[[Spec, ModelFolder], Spec],
    implied: TokenizerClass | None = None,
) -> Spec:
    """`as_model` of a folder. A named file stays `spec`, with a warning if that would differ.

    `implied` is the class that the names of the files give away.
    """
    own = spec
    try:
        folder = ModelFolder(request.path.parent)
        own = with_metadata(spec, folder, None, folder.roles, ())
        if implied and not (folder.tokenizer_class and folder.tokenizer_class.name):
            folder = folder.overridden(tokenizer_class=implied.name)
        if folder.tokenizer_class is None:
            return own
        model = as_model(spec, folder)
    except (ConfigError, FormatError) as error:
        if request.is_folder:
            raise FormatError(f"{request.path}: {error} {_NAME_THE_FILE}") from None
        warn_caller(f"{request.path} may not give the ids of the model in its folder. {error}")
        return own
    if request.is_folder:
        return model
    if not (change := change_in_ids(spec, model)):
        return replace(spec, metadata=model.metadata)
    warn_caller(
        f"{request.path} gives other ids than the model in its folder, whose settings change "
        f"{change}. Load the folder for the model's ids."
    )
    return own


def require_no_change(spec: Spec, path: Path) -> None:
    """For a format that applies no settings: its folder must not declare other ids."""
    folder = ModelFolder(path.parent)
    try:
        change = folder.tokenizer_class and change_in_ids(spec, around_pipeline(spec, folder))
    except ConfigError as error:
        raise FormatError(f"{path}: {error} {_NAME_THE_FILE}") from None
    if change:
        raise FormatError(
            f"The settings beside {path} change {change}, so they may be another tokenizer's. "
            f"{_NAME_THE_FILE}"
        )


def change_in_ids(before: Spec, after: Spec) -> str | None:
    """What differs between the two that decides ids, in words."""

    def added(spec: Spec) -> set[AddedToken]:
        return {t if spec.normalizers else replace(t, normalized=False) for t in spec.added_tokens}

    def fixed(spec: Spec) -> list[list[object]]:
        layouts = spec.template.single, spec.template.pair
        return [[x for part in parts for x in part.ids or [part.sequence]] for parts in layouts]

    if (before.normalizers, before.splitters) != (after.normalizers, after.splitters):
        return "how text is normalized or split"
    if before.model is not after.model and before.model != after.model:
        return "the vocabulary"
    if changed := sorted(token.content for token in added(before) ^ added(after)):
        return f"added tokens such as {changed[0]!r}"
    return "what goes around a text" if fixed(before) != fixed(after) else None


def around_pipeline(spec: Spec, folder: ModelFolder) -> Spec:
    """The folder's settings on a whole pipeline, such as a tokenizer.json, which wins otherwise."""
    known = folder.tokenizer_class or GENERIC
    if known.family == "llama" and spec.is_byte_level:
        known = replace(GENERIC, name=known.name)  # as transformers does for DeepSeek's folders
    _refuse_what_is_not_applied(spec, folder, known)
    roles = tokens.roles_of(folder, known)
    if (padding := spec.metadata.get("padding")) and "pad_token" not in {*roles, *known.roles}:
        roles = tokens.roles_of(folder.overridden(pad_token=padding["pad_token"]), known)
    extras = tokens.extras_of(folder, known)
    spec = with_class_decoding(with_declared_stages(spec, folder, known), known)
    spec = tokens.with_added_tokens(spec, folder, known, roles, extras)
    layouts = None if known.family == "albert" else known.template  # which keeps the file's
    if layouts and _names_other_ends(spec, folder, layouts[0]):
        spec = replace(spec, template=tokens.template_of(spec, layouts, roles))
    if known.family == "whisper":
        spec = with_whisper_prefix(spec, folder)
    if known.family == "roberta" and (trims := folder.get("trim_offsets", bool)) is not None:
        spec = replace(spec, template=replace(spec.template, trim_offsets=trims))
    model, unknown = spec.model, folder.roles.get("unk_token")
    is_bert = known.family == "bert"
    if is_bert and unknown and isinstance(model, WordPiece) and model.unknown != unknown.content:
        spec = replace(spec, model=replace(model, unknown=unknown.content))
    return with_metadata(spec, folder, known, roles, extras)


def around_vocabulary(
    spec: Spec,
    folder: ModelFolder,
    known: TokenizerClass,
    *,
    extras: Sequence[AddedToken] | None = None,
    as_written: bool = False,
) -> Spec:
    """The folder's tokens and template on a spec that has neither.

    `extras` are the tokens that the file itself marks. With `as_written`, the class only guides:
    written ids hold, and a role that it assumes counts only if the vocabulary has the token.
    """
    roles = tokens.roles_of(folder, known)
    if as_written:
        present = spec.model.ids.keys() | {token.content for token in folder.listed}
        roles = {
            r: t for r, t in roles.items() if r in folder.roles or (t and t.content in present)
        }
    named = tokens.extras_of(folder, known, extras)
    spec = tokens.with_added_tokens(spec, folder, known, roles, named, as_written=as_written)
    layouts = known.template or tokens.layouts_of_flags(folder, roles)
    is_whole = all(roles.get(f"{name}_token") for name in layouts[0].split() if name != "A")
    if is_whole or not as_written:
        spec = replace(spec, template=tokens.template_of(spec, layouts, roles))
    spec = with_class_decoding(spec, known)
    return with_metadata(spec, folder, folder.tokenizer_class and known, roles, named)


def _names_other_ends(spec: Spec, folder: ModelFolder, layout: str) -> bool:
    """Whether the template has the class's shape, and the folder puts other tokens in it."""
    names = layout.split()
    items = [x for part in spec.template.single for x in part.ids or [None]]
    if [item is None for item in items] != [name == "A" for name in names]:
        return False
    declared = {role: token and token.content for role, token in folder.roles.items()}
    ends = [
        (f"{n}_token", spec.pieces[i]) for n, i in zip(names, items, strict=True) if i is not None
    ]
    return any(declared.get(role, piece) != piece for role, piece in ends)


def _refuse_what_is_not_applied(spec: Spec, folder: ModelFolder, known: TokenizerClass) -> None:
    """Some keys pick or rewrite a part of tokenizer.json. A file that has it already is sound."""
    fixed = " ".join(str(spec.pieces[id]) for part in spec.template.single for id in part.ids)
    unmet = {"fast_tokenizer_files": True}
    if len(spec.pieces) > _MIN_TEKKEN_SIZE:
        sources = [stage.pattern.source for stage in spec.splitters if isinstance(stage, Split)]
        unmet["fix_mistral_regex"] = not any(r"\p{Lu}" in source for source in sources)
    if known.family == "unknown":
        unmet["src_lang"] = str(folder.config.get("src_lang")) not in fixed
        unmet["legacy_behaviour"] = any(part.ids for part in spec.template.single[:1])  # NLLB's
    for key in unmet:
        if unmet[key] and folder.config.get(key):
            raise ConfigError(
                f"tokenizer_config.json sets {key}, which changes ids and which tokkit cannot "
                "apply. Saving the tokenizer again with transformers puts it in tokenizer.json."
            )
