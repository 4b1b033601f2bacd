"""Finds plugins, and what they offer, by name.

A plugin in the entry point group `tokkit` may offer anything, so it is imported on first use.
One that lists its names in `tokkit.algorithms`, `tokkit.formats` and so on waits until one of them
is needed. `tokkit.files` lists how the names of a format's files end.
"""

import inspect
import threading
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import pluggy

from tokkit.contracts import hooks
from tokkit.contracts.algorithm import Algorithm
from tokkit.contracts.backend import Backend
from tokkit.contracts.check import Check
from tokkit.contracts.format import Format
from tokkit.errors import ConfigError, PluginWarning, unknown_name
from tokkit.stages.base import Stage
from tokkit.support.forking import fork_guard

_BASES: dict[str, type] = {
    "algorithm": Algorithm,
    "backend": Backend,
    "format": Format,
    "stage": Stage,
    "check": Check,
}
_KINDS = {f"tokkit.{kind}s": kind for kind in _BASES}
_ANYTHING, _FILES = "tokkit", "tokkit.files"


def _is_a(kind: str, item: object) -> bool:
    if kind == "stage":
        return isinstance(item, type) and issubclass(item, Stage)
    return isinstance(item, _BASES[kind])


def _name_of(kind: str, item: object) -> str:
    attribute = "kind" if kind == "stage" else "name"
    if not _is_a(kind, item):
        wanted = "a subclass of" if kind == "stage" else "an instance of"
        raise ConfigError(f"{item!r} is not {wanted} tokkit.plugin.{_BASES[kind].__name__}.")
    name = getattr(item, attribute, None)
    if not isinstance(name, str) or not name:
        raise ConfigError(f"{item!r} needs a {attribute}, a string that is not empty.")
    return name


def _label(plugin: object) -> str:
    if inspect.ismodule(plugin):
        return plugin.__name__
    cls = plugin if isinstance(plugin, type) else type(plugin)
    return f"{cls.__module__}.{cls.__qualname__}"


def _same(kind: str, first: Any, second: Any) -> bool:
    """Two plain instances of one class are one item, so registering again does nothing."""
    if kind == "stage" or type(first) is not type(second):
        return first is second
    return first is second or vars(first) == vars(second)


def _offers(plugin: object) -> list[tuple[str, str, Any]]:
    """The (kind, name, item) of all that a plugin, or a single item, offers."""
    for kind in _BASES:
        if _is_a(kind, plugin):
            return [(kind, _name_of(kind, plugin), plugin)]
    if isinstance(plugin, type):
        raise ConfigError(f"{_label(plugin)} is a class. Register an instance of it.")
    # A manager for each plugin, so that a broken one leaves nothing behind.
    manager = pluggy.PluginManager("tokkit")
    manager.add_hookspecs(hooks)
    try:
        manager.register(plugin)
        manager.check_pending()
    except pluggy.PluginValidationError as error:
        known = ", ".join(f"tokkit_{kind}s" for kind in _BASES)
        raise ConfigError(f"{error}. The hooks are {known}; none takes an argument.") from None
    if not manager.get_hookcallers(plugin):
        raise ConfigError(
            f"{_label(plugin)} has no hooks. Mark them with @tokkit.plugin.hookimpl, or register "
            "an Algorithm, Backend, Format or Check instance, or a Stage class."
        )
    return [
        (kind, _name_of(kind, item), item)
        for kind in _BASES
        for items in getattr(manager.hook, f"tokkit_{kind}s")()
        for item in items
    ]


def _installed() -> list[Any]:
    from importlib.metadata import entry_points

    found = entry_points()
    return [point for group in (_ANYTHING, *_KINDS, _FILES) for point in found.select(group=group)]


class Registry:
    """Imports each installed plugin when it is first needed."""

    def __init__(self, entry_points: list[Any] | None = None) -> None:
        self._entry_points = entry_points
        self._lock = threading.RLock()
        self._imported: set[str] = set()
        # kind -> name -> the (plugin, item) of each claim to the name
        self._claims: dict[str, dict[str, list[tuple[str, Any]]]] = {kind: {} for kind in _BASES}
        self._broken: dict[str, str] = {}
        self._reported: list[str] = []

    def register(self, plugin: object) -> None:
        """Add a plugin, whole or not at all."""
        offers, label = _offers(plugin), _label(plugin)
        names = [(kind, name) for kind, name, _ in offers]
        self._import(lambda point: (_KINDS.get(point.group), point.name) in names)
        with fork_guard, self._lock:
            pending: dict[tuple[str, str], list[tuple[str, Any]]] = {}
            for kind, name, item in offers:
                claims = pending.setdefault((kind, name), list(self._claims[kind].get(name, ())))
                _claim(kind, claims, label, item)
                _refuse_clash(kind, name, claims)
            for (kind, name), claims in pending.items():
                self._claims[kind][name] = claims

    def names(self, kind: str) -> list[str]:
        self._import(lambda point: _KINDS.get(point.group) == kind)
        return sorted(self._claims[kind])

    def get(self, kind: str, name: object) -> Any:
        self._import(lambda point: _KINDS.get(point.group) == kind and point.name == name)
        if not isinstance(name, str) or name not in self._claims[kind]:
            unknown = unknown_name(kind, name, self.names(kind))
            raise ConfigError(" ".join([unknown, *self._broken.values()]))
        claims = self._claims[kind][name]
        _refuse_clash(kind, name, claims)
        return claims[0][1]

    def items(self, kind: str) -> list[Any]:
        """Every item of a kind whose name is not in dispute, in order of name."""
        self.names(kind)
        return self._undisputed(kind)

    def formats_for(self, file_name: str) -> list[Format]:
        """The formats that claim a file's whole name or, failing that, its suffix."""
        name = file_name.lower()
        self._import(lambda point: point.group == _FILES and name.endswith(point.name))
        formats = self._undisputed("format")
        named = [format for format in formats if name in format.file_names]
        return named or [format for format in formats if name.endswith(format.suffixes)]

    def problems(self) -> list[str]:
        """A sentence for each broken plugin and each name claimed twice. Imports every plugin."""
        self._import(lambda point: True)
        return self._reported

    def _undisputed(self, kind: str) -> list[Any]:
        with fork_guard, self._lock:
            by_name = sorted(self._claims[kind].items())
            return [claims[0][1] for _, claims in by_name if len(claims) == 1]

    def _import(self, is_wanted: Callable[[Any], bool]) -> None:
        """Import the plugins of the wanted entry points, and warn of each new problem."""
        with fork_guard, self._lock:
            if self._entry_points is None:
                self._entry_points = _installed()
            while due := [point for point in self._entry_points if self._is_due(point, is_wanted)]:
                self._import_plugin(due[0])
            old, self._reported = self._reported, [*self._broken.values(), *self._clashes()]
            new = [problem for problem in self._reported if problem not in old]
        for problem in new:
            warnings.warn(problem, PluginWarning, stacklevel=4)

    def _is_due(self, point: Any, is_wanted: Callable[[Any], bool]) -> bool:
        if point.value in self._imported:
            return False
        # A rival for a name must be seen before anyone is given the item of that name.
        is_rival = point.group in _KINDS and point.name in self._claims[_KINDS[point.group]]
        return point.group == _ANYTHING or is_rival or is_wanted(point)

    def _import_plugin(self, point: Any) -> None:
        label = f"{point.name} ({point.value})" if point.group == _ANYTHING else point.value
        self._imported.add(point.value)  # first, as it may use the registry while it is imported
        try:
            for kind, name, item in _offers(point.load()):
                _claim(kind, self._claims[kind].setdefault(name, []), label, item)
        except (Exception, SystemExit) as error:
            self._broken[label] = f"The plugin {label} is broken: {type(error).__name__}: {error}"
        except BaseException:
            self._imported.remove(point.value)
            raise

    def _clashes(self) -> Iterable[str]:
        for kind, names in self._claims.items():
            yield from (_clash(kind, name, names[name]) for name in names if len(names[name]) > 1)


def _claim(kind: str, claims: list[tuple[str, Any]], plugin: str, item: object) -> None:
    if not any(_same(kind, item, other) for _, other in claims):
        claims.append((plugin, item))


def _clash(kind: str, name: str, claims: list[tuple[str, Any]]) -> str:
    plugins = " and ".join(plugin for plugin, _ in claims)
    return f"The {kind} name {name!r} is claimed by both {plugins}. Rename or remove one."


def _refuse_clash(kind: str, name: str, claims: list[tuple[str, Any]]) -> None:
    if len(claims) > 1:
        raise ConfigError(_clash(kind, name, claims))


registry = Registry()


def register(plugin: object) -> None:
    """Add an object with hooks, or one algorithm, backend, format, check or stage class.

    Registering the same thing again does nothing. A name that is taken is a `ConfigError`.
    """
    registry.register(plugin)


def algorithms() -> list[str]:
    """The names that `train` takes."""
    return registry.names("algorithm")


def backends() -> list[str]:
    """The names that `backend=` takes."""
    return registry.names("backend")


def formats() -> list[str]:
    """The names that `format=` takes."""
    return registry.names("format")
