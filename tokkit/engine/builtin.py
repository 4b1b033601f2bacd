"""Registers the core's backends."""

from tokkit.contracts.backend import Backend
from tokkit.engine.native import NativeBackend
from tokkit.engine.reference import ReferenceBackend
from tokkit.hooks import hookimpl


@hookimpl
def tokkit_backends() -> list[Backend]:
    return [NativeBackend(), ReferenceBackend()]
