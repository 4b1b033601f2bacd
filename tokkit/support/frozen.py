"""Frozen dataclasses that are quick to define, since every process defines some seventy."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import partial
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform, overload

Class = TypeVar("Class", bound=type)


@overload
def frozen(cls: Class, /) -> Class: ...
@overload
def frozen(*, kw_only: bool = False, slots: bool = False) -> Callable[[Class], Class]: ...
@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: Any = None, /, **options: bool) -> Any:
    """`dataclass(frozen=True)`, which would compile these three methods anew for each class."""
    if cls is None:
        return partial(frozen, **options)
    cls = dataclass(frozen=True, eq=False, repr=False, **options)(cls)
    known = fields(cls)
    key = attrgetter("__class__", *(item.name for item in known if item.compare))

    def equals(self: object, other: object) -> Any:
        return key(self) == key(other) if type(other) is type(self) else NotImplemented

    def show(self: object) -> str:
        values = (f"{item.name}={getattr(self, item.name)!r}" for item in known if item.repr)
        return f"{type(self).__qualname__}({', '.join(values)})"

    methods: dict[str, Callable[..., Any]] = {
        "__eq__": equals,
        "__hash__": lambda self: hash(key(self)),
        "__repr__": show,
    }
    for name, method in methods.items():
        setattr(cls, name, method)
    return cls
