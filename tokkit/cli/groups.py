"""Lets a command take several options as one parameter, whose type is a dataclass of them."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import is_dataclass
from inspect import Parameter, Signature, signature
from typing import Any


def flattened(command: Callable[..., Any]) -> Callable[..., Any]:
    """`command` as Typer needs it: the options of each group stand in the group's place."""
    flat: Any = functools.wraps(command)(lambda **arguments: _call(command, arguments))
    options = list(_options(command))
    flat.__signature__ = Signature(options)
    flat.__annotations__ = {option.name: option.annotation for option in options}
    return flat  # type: ignore[no-any-return]


def _options(taker: Any) -> Iterator[Parameter]:
    for parameter in signature(taker).parameters.values():
        if is_dataclass(parameter.annotation):
            yield from _options(parameter.annotation)
        else:
            yield parameter.replace(kind=Parameter.KEYWORD_ONLY)


def _call(taker: Any, arguments: dict[str, Any]) -> Any:
    keywords = {
        name: _call(p.annotation, arguments) if is_dataclass(p.annotation) else arguments[name]
        for name, p in signature(taker).parameters.items()
    }
    return taker(**keywords)
