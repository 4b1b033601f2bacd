"""Fingerprints leave out defaults, so a stage's defaults can never change. The manual pins them."""

import dataclasses
import json

from support import ROOT
from tokkit import plugin
from tokkit.contracts.registry import registry
from tokkit.records import Record

PLACES = (plugin.Normalizer, plugin.Splitter, plugin.Model, plugin.Decoder)


def settings(cls):
    def show(field):
        if field.default is dataclasses.MISSING:
            return f"`{field.name}`"
        value = {} if isinstance(field.default, Record) else field.default
        return f"`{field.name}={json.dumps(value, ensure_ascii=False, default=bytes.decode)}`"

    return ", ".join(map(show, dataclasses.fields(cls))).replace("|", "\\|")


def rows():
    stages = [
        cls
        for cls in registry.items("stage")
        if cls.__module__.startswith(("tokkit.", "tokkit_plugins."))
    ]
    return [
        f"| {place.__name__} | `{cls.kind}` | `{cls.__name__}` | {settings(cls)} |"
        for place in PLACES
        for cls in stages
        if issubclass(cls, place)
    ]


def test_the_manual_lists_every_stage_with_its_defaults():
    page = (ROOT / "docs/reference/tokkit-file.md").read_text(encoding="utf-8").splitlines()
    assert [row for row in rows() if row not in page] == []
