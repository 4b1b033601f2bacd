"""Mistral's tekken.json."""

from tokkit.plugin import Format, hookimpl
from tokkit_plugins.tekken.format import TekkenFormat


@hookimpl
def tokkit_formats() -> list[Format]:
    return [TekkenFormat()]
