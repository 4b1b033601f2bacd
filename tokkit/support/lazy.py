"""Lets a package import the names that it exports when they are first asked for."""

import ast
import pkgutil
import sys
from functools import cache
from importlib import import_module

from tokkit.errors import missing_extra


def deferred(package: str, *, extra: str | None = None) -> bool:
    """Put off each `from ... import` that stands under `if deferred(__name__):`.

    The result is False, so the block never runs, but type checkers and the import lint read it.
    `extra` is the one to install when a name cannot be imported.
    """
    module = sys.modules[package]

    @cache
    def homes() -> dict[str, tuple[str, str]]:
        source = pkgutil.get_data(package, "__init__.py") or b""
        return {
            alias.asname or alias.name: (str(line.module), alias.name)
            for block in ast.parse(source).body
            if isinstance(block, ast.If)
            for line in block.body
            if isinstance(line, ast.ImportFrom)
            for alias in line.names
        }

    def find(name: str) -> object:
        if name not in homes():
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        home, original = homes()[name]
        if home == package:
            return import_module(f"{package}.{original}")
        try:
            found = vars(module)[name] = getattr(import_module(home), original)
        except ModuleNotFoundError as error:
            if extra is None:
                raise
            raise missing_extra(name, extra) from error
        return found

    vars(module)["__getattr__"] = find
    if extra is None:  # help() gets every name that dir() lists, and would fail without the extra
        vars(module)["__dir__"] = lambda: sorted({*vars(module), *homes()})
    return False
