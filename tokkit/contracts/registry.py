"""Finds plugins, and what they offer, by name."""

import inspect
import threading
import warnings
from collections.abc import Iterable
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


class Registry:
    """Installed plugins are loaded on first use."""

    def __init__(self, entry_points: Iterable[Any] | None = None) -> None:
        self._entry_points = entry_points
        self._has_begun = self._is_loaded = False
        self._lock = threading.RLock()
        # kind -> name -> the (plugin, item) of each claim to the name
        self._claims: dict[str, dict[str, list[tuple[str, Any]]]] = {kind: {} for kind in _BASES}
        self._broken: dict[str, str] = {}

    def register(self, plugin: object) -> None:
        """Add a plugin, whole or not at all."""
        self._load()
        offers, label = _offers(plugin), _label(plugin)
        with fork_guard, self._lock:
            pending: dict[tuple[str, str], list[tuple[str, Any]]] = {}
            for kind, name, item in offers:
                claims = pending.setdefault((kind, name), list(self._claims[kind].get(name, ())))
                if not any(_same(kind, item, other) for _, other in claims):
                    claims.append((label, item))
                    _refuse_clash(kind, name, claims)
            for (kind, name), claims in pending.items():
                self._claims[kind][name] = claims

    def names(self, kind: str) -> list[str]:
        self._load()
        return sorted(self._claims[kind])

    def get(self, kind: str, name: object) -> Any:
        self._load()
        if not isinstance(name, str) or name not in self._claims[kind]:
            broken = "".join(
                f" The plugin {plugin} is broken: {why}" for plugin, why in self._broken.items()
            )
            raise ConfigError(unknown_name(kind, name, self._claims[kind]) + broken)
        claims = self._claims[kind][name]
        _refuse_clash(kind, name, claims)
        return claims[0][1]

    def items(self, kind: str) -> list[Any]:
        """Every item of a kind whose name is not in dispute, in order of name."""
        claims = (self._claims[kind][name] for name in self.names(kind))
        return [claim[0][1] for claim in claims if len(claim) == 1]

    def problems(self) -> list[str]:
        """A sentence for each broken plugin and each name claimed twice."""
        self._load()
        return [f"The plugin {plugin} is broken: {why}" for plugin, why in self._broken.items()] + [
            _clash(kind, name, claims)
            for kind, names in self._claims.items()
            for name, claims in names.items()
            if len(claims) > 1
        ]

    def _load(self) -> None:
        if self._is_loaded:
            return
        with fork_guard, self._lock:
            if self._has_begun:
                return
            self._has_begun = True  # first, as a plugin may use the registry while it is imported
            try:
                for point in self._find_entry_points():
                    self._load_entry_point(point)
            except BaseException:
                self._has_begun = False
                raise
            self._is_loaded = True
        for problem in self.problems():
            warnings.warn(problem, PluginWarning, stacklevel=4)

    def _find_entry_points(self) -> Iterable[Any]:
        from importlib.metadata import entry_points

        given = self._entry_points
        return entry_points(group="tokkit") if given is None else given

    def _load_entry_point(self, point: Any) -> None:
        label = f"{point.name} ({point.value})"
        try:
            offers = _offers(point.load())
        except (Exception, SystemExit) as error:
            self._broken[label] = f"{type(error).__name__}: {error}"
            return
        for kind, name, item in offers:
            claims = self._claims[kind].setdefault(name, [])
            if not any(_same(kind, item, other) for _, other in claims):
                claims.append((label, item))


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
