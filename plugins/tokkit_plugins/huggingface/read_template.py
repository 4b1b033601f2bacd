"""The post-processors of a tokenizer.json, as one template."""

import reprlib
from dataclasses import replace
from typing import Any

from tokkit import ConfigError
from tokkit.plugin import Template, TemplatePart
from tokkit_plugins.huggingface.settings import Settings, components

_KINDS = ("BertProcessing", "ByteLevel", "RobertaProcessing", "TemplateProcessing")
_PLAIN = Template()


def read_template(data: object) -> Template:
    """One post-processor of a sequence may add tokens, and one may trim offsets."""
    layouts: list[Template] = []
    trims: list[bool] = []
    for kind, settings in components(data, "post_processor", _KINDS):
        if kind in ("ByteLevel", "RobertaProcessing"):
            settings.ignore("use_regex")
            keep_prefix_space = settings.take("add_prefix_space", bool)
            trims += [keep_prefix_space] * settings.take("trim_offsets", bool)
        if kind == "TemplateProcessing":
            layouts.append(_spelled_out(settings))
        elif kind != "ByteLevel":
            layouts.append(_bert_like(settings, is_roberta=kind == "RobertaProcessing"))
    layouts = [layout for layout in layouts if layout != _PLAIN] or [_PLAIN]
    if len(layouts) > 1 or len(trims) > 1:
        deed = "add tokens" if len(layouts) > 1 else "trim offsets"
        raise ConfigError(
            f"The Sequence post_processor has several members that {deed}. "
            "tokkit takes one: combine them."
        )
    return replace(layouts[0], trim_offsets=bool(trims), keep_prefix_space=any(trims))


def _bert_like(settings: Settings, is_roberta: bool) -> Template:
    bert = Template.of_bert(_id_of(settings, "cls"), _id_of(settings, "sep"))
    sep = bert.single[-1]
    return replace(bert, pair=(*bert.single, sep, TemplatePart("B"), sep)) if is_roberta else bert


def _id_of(settings: Settings, key: str) -> Any:
    pair = settings.take(key, list)
    if len(pair) != 2:
        raise ConfigError(f"{key!r} of the {settings.where} must be a token and its id.")
    return pair[1]


def _spelled_out(settings: Settings) -> Template:
    ids_of = {}
    for name, entry in settings.take("special_tokens", dict, default={}).items():
        with Settings(entry, f"template's special token {reprlib.repr(name)}") as special:
            special.ignore("id", "tokens")
            ids_of[name] = special.take("ids", list)
    single, pair = (
        tuple(_part(item, ids_of) for item in settings.take(key, list))
        for key in ("single", "pair")
    )
    return Template(single, pair)


def _part(data: object, ids_of: dict[str, Any]) -> TemplatePart:
    with Settings(data, "template item") as item:
        if "seq" in item:
            return TemplatePart(item.choose("seq", ("A", "B")), type_id=item.count("type_id", 0))
        if "ids" in item:
            return TemplatePart(ids=item.take("ids", list), type_id=item.count("type_id", 0))
        kind = "Sequence" if "Sequence" in item else "SpecialToken"
        with Settings(item.take(kind, dict), f"template's {kind}") as inner:
            type_id = inner.count("type_id")
            if kind == "Sequence":
                return TemplatePart(inner.choose("id", ("A", "B")), type_id=type_id)
            name = inner.take("id", str)
            if name not in ids_of:
                raise ConfigError(f"The template uses {name!r}, but its special_tokens lack it.")
            return TemplatePart(ids=ids_of[name], type_id=type_id)
