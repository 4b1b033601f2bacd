"""The post-processors of a tokenizer.json, as one template."""

import reprlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from tokkit import ConfigError
from tokkit.plugin import Template, TemplatePart
from tokkit_plugins.huggingface.read.strict_json import JsonObject, components

_KINDS = ("BertProcessing", "ByteLevel", "RobertaProcessing", "TemplateProcessing")
_MAX_STEPS = 8

Run = tuple[TemplatePart, ...]
"""What tokenizers hands from one post-processor to the next as one text."""
Step = Callable[[list[Run]], list[Run]]


def read_template(data: object) -> Template:
    """The members of a sequence act in turn, each on what the one before gives."""
    steps: list[Step] = []
    trims: list[bool] = []
    is_filled = False
    for kind, settings in components(data, "post_processor", _KINDS):
        if kind in ("ByteLevel", "RobertaProcessing"):
            keep_prefix_space = settings.take("add_prefix_space", bool)
            trims += [keep_prefix_space] * settings.take("trim_offsets", bool)
        if kind == "TemplateProcessing":
            template = _spelled_out(settings)
            if is_filled and template == Template():
                continue  # it adds nothing
            if is_filled:
                raise ConfigError(
                    "The Sequence post_processor has one TemplateProcessing after another. "
                    "tokenizers takes each item of the first for a text, and fails on "
                    "more than two. Combine them into one template."
                )
            is_filled = _texts_of(template) != _texts_of(Template())
            steps.append(partial(_fill, template))
        elif kind != "ByteLevel":
            wrap = _as_roberta if kind == "RobertaProcessing" else _as_bert
            steps.append(partial(wrap, _id_of(settings, "cls"), _id_of(settings, "sep")))
    if len(steps) > _MAX_STEPS:
        raise ConfigError(
            f"The Sequence post_processor has over {_MAX_STEPS} members that add tokens. "
            "Combine them into one template."
        )
    single, pair = (_after(steps, parts) for parts in (Template().single, Template().pair))
    return Template(
        single,
        pair,
        trim_offsets=bool(trims),
        keep_prefix_space=any(trims[:1]),
        more_trims=tuple(trims[1:]),
    )


def _after(steps: list[Step], texts: Run) -> Run:
    runs: list[Run] = [(text,) for text in texts]
    for step in steps:
        runs = step(runs)
    return tuple(chain(*runs))


def _fill(template: Template, runs: list[Run]) -> list[Run]:
    texts = dict(zip("AB", runs, strict=False))
    return [
        _typed(texts[part.sequence], part.type_id) if part.sequence else (part,)
        for part in (template.single if len(runs) == 1 else template.pair)
    ]


def _as_bert(cls_id: int, sep_id: int, runs: list[Run]) -> list[Run]:
    start, end = TemplatePart(ids=(cls_id,)), TemplatePart(ids=(sep_id,))
    return [
        (*run, replace(end, type_id=1)) if place else (start, *run, end)
        for place, run in enumerate(runs)
    ]


def _as_roberta(cls_id: int, sep_id: int, runs: list[Run]) -> list[Run]:
    start, end = TemplatePart(ids=(cls_id,)), TemplatePart(ids=(sep_id,))
    return [(end if place else start, *_typed(run, 0), end) for place, run in enumerate(runs)]


def _texts_of(template: Template) -> list[list[str | None]]:
    return [[part.sequence for part in parts] for parts in (template.single, template.pair)]


def _typed(run: Run, type_id: int) -> Run:
    return tuple(replace(part, type_id=type_id) for part in run)


def _id_of(settings: JsonObject, key: str) -> Any:
    pair = settings.take(key, list)
    if len(pair) != 2:
        raise ConfigError(f"{key!r} of the {settings.where} must be a token and its id.")
    return pair[1]


def _spelled_out(settings: JsonObject) -> Template:
    ids_of = {}
    for name, entry in settings.take("special_tokens", dict, default={}).items():
        with JsonObject(entry, f"template's special token {reprlib.repr(name)}") as special:
            ids_of[name] = special.take("ids", list)
    single, pair = (
        tuple(_part(item, ids_of) for item in settings.take(key, list))
        for key in ("single", "pair")
    )
    return Template(single, pair)


def _part(data: object, ids_of: dict[str, Any]) -> TemplatePart:
    is_version_two = isinstance(data, dict) and ("seq" in data) != ("ids" in data)
    with JsonObject(data, "template item", strict=not is_version_two) as item:
        if "seq" in item:
            return TemplatePart(item.choose("seq", ("A", "B")), type_id=item.count("type_id", 0))
        if "ids" in item:
            return TemplatePart(ids=item.take("ids", list), type_id=item.count("type_id", 0))
        kind = "Sequence" if "Sequence" in item else "SpecialToken"
        with JsonObject(item.take(kind, dict), f"template's {kind}") as inner:
            type_id = inner.count("type_id")
            if kind == "Sequence":
                return TemplatePart(inner.choose("id", ("A", "B")), type_id=type_id)
            name = inner.take("id", str)
            if name not in ids_of:
                raise ConfigError(f"The template uses {name!r}, but its special_tokens lack it.")
            return TemplatePart(ids=ids_of[name], type_id=type_id)
