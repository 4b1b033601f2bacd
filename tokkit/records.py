"""Frozen dataclasses whose fields are checked against their annotations and stored as JSON."""

import base64
import dataclasses
import math
import reprlib
import types
import typing
from collections.abc import Mapping
from functools import cache
from itertools import chain
from typing import Any, Literal, NoReturn, Self, get_args, get_origin

from tokkit.errors import ConfigError, unknown_name


class Record:
    """Base of the frozen dataclasses that make up a spec or a set of options.

    A field may be a `str`, `int`, `float`, `bool`, `bytes`, `Literal`, `Record`, a tuple of
    these, or a union. Lists become tuples, and a value of another type is a `ConfigError`.
    """

    def __post_init__(self) -> None:
        self._check(field_types(type(self)))

    def _check(self, hints: Mapping[str, Any]) -> None:
        for name, hint in hints.items():
            value = getattr(self, name)
            try:
                object.__setattr__(self, name, _coerce(hint, value))
            except _Mismatch:
                raise ConfigError(
                    f"{name} must be {_describe(hint)}, not {reprlib.repr(value)}."
                ) from None
        self.validate()

    def validate(self) -> None:
        """Raise `ConfigError` if the fields do not fit together."""

    def __getstate__(self) -> dict[str, Any]:
        # Leaves out whatever `cached_property` has stored.
        return {name: getattr(self, name) for name in field_types(type(self))}

    def to_json(self, *, defaults: bool = True) -> dict[str, Any]:
        """The fields as JSON values; with `defaults=False`, only those that were changed."""
        return {
            field.name: _to_json(getattr(self, field.name), defaults)
            for field in dataclasses.fields(self)  # type: ignore[arg-type]
            if defaults or getattr(self, field.name) != field.default
        }

    @classmethod
    def from_json(cls, data: object, *, what: str = "setting") -> Self:
        """Build one from a mapping, refusing unknown and missing keys by name."""
        if not isinstance(data, Mapping):
            raise ConfigError(f"Expected an object of {what}s, not {reprlib.repr(data)}.")
        known = field_types(cls)
        for name in data:
            if name not in known:
                raise ConfigError(unknown_name(what, name, known))
        for field in dataclasses.fields(cls):  # type: ignore[arg-type]
            required = field.default is field.default_factory is dataclasses.MISSING
            if required and field.name not in data:
                raise ConfigError(f"The {what} {field.name!r} is missing.")
        return cls(**data)


def field_types(cls: type) -> dict[str, Any]:
    """The annotation of each dataclass field."""
    return _field_types(cls)


@cache
def _field_types(cls: type) -> dict[str, Any]:
    hints = typing.get_type_hints(cls)
    return {field.name: hints[field.name] for field in dataclasses.fields(cls)}


class _Mismatch(Exception):
    pass


def _coerce(hint: Any, value: Any) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is tuple and isinstance(value, list | tuple):
        if arguments[-1] is Ellipsis:
            return _coerce_each(arguments[0], tuple(value))
        if len(value) == len(arguments):
            return tuple(map(_coerce, arguments, value))
    elif origin is Literal:
        if isinstance(value, str | int) and value in arguments:
            return value
    elif origin in (types.UnionType, typing.Union):
        for option in arguments:
            try:
                return _coerce(option, value)
            except _Mismatch:
                continue
    elif origin is None:
        return _coerce_plain(hint, value)
    raise _Mismatch


def _coerce_plain(hint: Any, value: Any) -> Any:
    if isinstance(value, bool) and hint is not bool:
        raise _Mismatch
    try:
        if hint is int:
            return value.__index__()
        if hint is float and math.isfinite(value):
            return float(value) + 0.0  # -0.0 equals 0.0, so it must be stored alike
        if hint is bytes and isinstance(value, str):
            return base64.b64decode(value, validate=True)
        if hint is str and isinstance(value, str):
            return value.encode().decode()  # refuses a lone surrogate, and drops a subclass
    except (AttributeError, TypeError, ValueError, OverflowError):
        raise _Mismatch from None
    if hint is not float and isinstance(value, hint):
        return value
    if issubclass(hint, Record) and isinstance(value, Mapping):
        return hint.from_json(value)
    raise _Mismatch


def _coerce_each(hint: Any, items: tuple[Any, ...]) -> tuple[Any, ...]:
    """`_coerce` for each item, with shortcuts for the shapes that a vocabulary takes."""
    found = set(map(type, items))
    if found == {str} and hint in (str, str | None):
        _coerce_plain(str, "".join(items))
        return items
    if found == {str, types.NoneType} and hint == str | None:
        _coerce_plain(str, "".join(filter(None, items)))
        return items
    if found == {float} and hint is float and math.isfinite(sum(items)):
        return tuple([item + 0.0 for item in items]) if 0.0 in items else items
    if hint == tuple[str, str] and found <= {list, tuple} and set(map(len, items)) == {2}:
        _coerce_each(str, tuple(chain.from_iterable(items)))
        return tuple(map(tuple, items))
    return tuple([_coerce(hint, item) for item in items])


def _describe(hint: Any) -> str:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Literal:
        return "one of " + ", ".join(map(repr, arguments))
    if origin is tuple and arguments[-1] is Ellipsis:
        return f"a list, each item {_describe(arguments[0])}"
    if origin is tuple:
        return f"a list of {len(arguments)} ({', '.join(map(_describe, arguments))})"
    if origin is not None:
        return " or ".join(map(_describe, arguments))
    return _TYPE_NAMES.get(hint) or f"a {hint.__name__}"


_TYPE_NAMES: dict[type, str] = {
    str: "a string of valid Unicode",
    int: "a whole number",
    float: "a finite number",
    bool: "true or false",
    bytes: "bytes (base64 in a file)",
    types.NoneType: "None",
}


def _to_json(value: Any, defaults: bool) -> Any:
    if isinstance(value, Record):
        return value.to_json(defaults=defaults)
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, tuple):
        if set(map(type, value)) <= {str, int, float, types.NoneType}:
            return list(value)
        if set(map(type, value)) == {tuple} and set(map(type, chain.from_iterable(value))) == {str}:
            return list(map(list, value))  # merges
        return [_to_json(item, defaults) for item in value]
    return value


class FrozenDict(dict[str, Any]):
    """A dictionary that refuses change, yet pickles and serialises as any other."""

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError(
            "This mapping is read-only. Copy it with dict(), or build another spec with "
            "dataclasses.replace."
        )

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)


def freeze(value: Any) -> Any:
    """An immutable copy of a JSON value, with keys in order."""
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return FrozenDict({freeze(key): freeze(value[key]) for key in sorted(value)})
    if isinstance(value, list | tuple):
        return tuple(map(freeze, value))
    try:
        return _coerce(bool | int | float | str | None, value)
    except _Mismatch:
        raise ConfigError(f"Metadata holds JSON values only, not {reprlib.repr(value)}.") from None
