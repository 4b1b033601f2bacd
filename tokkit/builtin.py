"""Registers what the core itself offers: its stage kinds, two backends and its own format."""

from importlib import import_module
from pkgutil import walk_packages

from tokkit import stages
from tokkit.contracts.backend import Backend
from tokkit.contracts.format import Format
from tokkit.contracts.hooks import hookimpl
from tokkit.engine.native import NativeBackend
from tokkit.engine.reference import ReferenceBackend
from tokkit.stages.base import Stage
from tokkit.storage.tokkit_file import TokkitFormat


@hookimpl
def tokkit_stages() -> list[type[Stage]]:
    """Each class under tokkit/stages that has a kind of its own."""
    return [
        value
        for module in walk_packages(stages.__path__, f"{stages.__name__}.")
        for value in vars(import_module(module.name)).values()
        if isinstance(value, type) and "kind" in vars(value) and issubclass(value, Stage)
    ]


@hookimpl
def tokkit_backends() -> list[Backend]:
    return [NativeBackend(), ReferenceBackend()]


@hookimpl
def tokkit_formats() -> list[Format]:
    return [TokkitFormat()]
