"""The hooks through which plugins offer things. Each is called once, and none while encoding.

A hook returns a list. Import optional libraries where they are used, not at the top of a plugin.
"""

from collections.abc import Iterable

import pluggy

from tokkit.contracts.algorithm import Algorithm
from tokkit.contracts.backend import Backend
from tokkit.contracts.check import Check
from tokkit.contracts.format import Format
from tokkit.stages.base import Stage

hookimpl = pluggy.HookimplMarker("tokkit")
"""The decorator that marks a function, such as `tokkit_formats`, as a plugin's hook."""
_hookspec = pluggy.HookspecMarker("tokkit")


@_hookspec
def tokkit_algorithms() -> Iterable[Algorithm]:
    """Trainers, each chosen by its `name`."""
    raise NotImplementedError


@_hookspec
def tokkit_backends() -> Iterable[Backend]:
    """Ways to run a spec, each chosen by its `name`."""
    raise NotImplementedError


@_hookspec
def tokkit_formats() -> Iterable[Format]:
    """File formats, each chosen by its `name`."""
    raise NotImplementedError


@_hookspec
def tokkit_stages() -> Iterable[type[Stage]]:
    """Stage classes, each stored under its `kind`."""
    raise NotImplementedError


@_hookspec
def tokkit_checks() -> Iterable[Check]:
    """Conformance checks, each reported under its `name`."""
    raise NotImplementedError
