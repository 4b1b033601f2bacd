"""The `.tokkit` format: a spec as versioned JSON, byte-identical for equal specs."""

import json
from contextlib import suppress
from typing import Any

from tokkit.contracts.format import Format, ReadRequest, WriteRequest, Written
from tokkit.contracts.registry import registry
from tokkit.errors import ConfigError, FormatError, unknown_name
from tokkit.spec import STAGE_LISTS, Spec
from tokkit.stages.added_tokens import AddedToken
from tokkit.stages.base import Stage
from tokkit.stages.template import Template
from tokkit.support.files import check_version, read_json

VERSION = 1
_SECTIONS = ("metadata", "added_tokens", *STAGE_LISTS, "template", "model")


class TokkitFormat(Format):
    """tokkit's own file, which holds any spec."""

    name = "tokkit"
    suffixes = (".tokkit",)
    folder_rank = 0

    def read(self, request: ReadRequest) -> Spec:
        data = read_json(request.path)
        version = data.pop("format", None) if isinstance(data, dict) else None
        if type(version) is not int or version < 1:
            raise FormatError(
                f'{request.path} is not a tokkit file: it has no "format" version. '
                "If it is in another format, name that format."
            )
        check_version(request.path, version, VERSION)
        try:
            return spec_from_json(data)
        except RecursionError:
            raise FormatError(f"{request.path} is nested too deeply.") from None

    def write(self, request: WriteRequest) -> Written:
        spec = request.spec
        for stage in (*spec.normalizers, *spec.splitters, spec.model, *spec.decoders):
            _require_registered(type(stage))
        text = _layout({"format": VERSION, **spec.to_json()}, "") + "\n"
        return Written(files={request.path: text.encode()})


def _require_registered(cls: type[Stage]) -> None:
    """A file must load as the very stages that were saved, not as a parent of the same kind."""
    with suppress(AttributeError, ConfigError):  # it has no kind, or an unknown one
        if registry.get("stage", cls.kind) is cls:
            return
    raise ConfigError(
        f"The stage {cls.__qualname__} could not be loaded again. Give it a kind of its own "
        f"and call tokkit.register({cls.__qualname__})."
    )


def spec_from_json(data: dict[str, Any]) -> Spec:
    """The inverse of `Spec.to_json`."""
    for key in data:
        if key not in _SECTIONS:
            raise ConfigError(unknown_name("section", key, _SECTIONS))
    if "model" not in data:
        raise ConfigError("The model is missing.")
    stages: dict[str, Any] = {
        name: tuple(map(stage_from_json, _list(data, name))) for name in STAGE_LISTS
    }
    return Spec(
        stage_from_json(data["model"]),
        added_tokens=tuple(map(AddedToken.from_json, _list(data, "added_tokens"))),
        template=Template.from_json(data.get("template", {})),
        metadata=data.get("metadata", {}),
        **stages,
    )


def stage_from_json(data: object) -> Any:
    """A stage from its registered kind and its settings. Nothing the file names is imported."""
    if not isinstance(data, dict) or "kind" not in data:
        raise ConfigError('Each stage must be an object with a "kind".')
    settings = dict(data)
    kind = settings.pop("kind")
    try:
        cls: type[Stage] = registry.get("stage", kind)
    except ConfigError as error:
        raise ConfigError(f"{error} If it comes from a plugin, install that plugin.") from None
    return cls.from_json(settings, what=f"{kind} setting")


def _list(data: dict[str, Any], name: str) -> list[Any]:
    value = data.get(name, [])
    if not isinstance(value, list):
        raise ConfigError(f"{name} must be a list.")
    return value


_compact = json.JSONEncoder(ensure_ascii=False).encode


def _layout(value: Any, indent: str) -> str:
    """JSON with each stage, piece and merge on a line of its own, so that files diff well."""
    inner = indent + " "
    if isinstance(value, dict) and value:
        lines = [f"{_compact(key)}: {_layout(item, inner)}" for key, item in value.items()]
        opening, closing = "{}"
    elif isinstance(value, list | tuple) and value:
        lines = list(map(_compact, value))
        opening, closing = "[]"
    else:
        return _compact(value)
    return f"{opening}\n{inner}" + f",\n{inner}".join(lines) + f"\n{indent}{closing}"
