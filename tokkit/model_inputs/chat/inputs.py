"""Checks a chat, and copies it as plain data whose strings know their origin."""

import dataclasses
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NoReturn

from tokkit.errors import InputError
from tokkit.model_inputs.chat.traced import ANSWER, DATA, PROMPT, TEMPLATE, plain, written_by
from tokkit.support.arguments import check_text

_REASONING = ("reasoning_content", "thinking", "reasoning")
_EXAMPLE = '{"role": "user", "content": "Hi"}'


class _Parts(list[Any]):
    """Content as parts. A template that expects a string would print them as Python does."""

    def __repr__(self) -> NoReturn:
        raise InputError(
            "This chat template takes content as a string, not as a list of parts. Join the parts."
        )


def traced_messages(messages: Any, roles: Collection[str]) -> list[dict[str, Any]]:
    """A role among `roles` counts as the template's own word, so that it can name a token."""
    found = [
        _message(message, roles, f"messages[{at}]")
        for at, message in enumerate(_items(messages, "messages"))
    ]
    if not found:
        raise InputError(f"A chat needs at least one message, such as {_EXAMPLE}.")
    return found


def traced_tools(tools: Any) -> list[Any] | None:
    if tools is None:
        return None
    schemas = [_unpacked(tool) for tool in _items(tools, "tools")]
    for at, tool in enumerate(schemas):
        if not isinstance(tool, Mapping):
            raise InputError(
                f"tools[{at}] must be a JSON schema, as a dict, not {type(tool).__name__}. "
                "transformers.utils.get_json_schema makes one from a function."
            )
    return list(traced_value(schemas, DATA, "tools"))


def traced_value(value: Any, origin: str, place: str) -> Any:
    """Only JSON's types pass, since a template could call the methods of any other object."""
    if isinstance(value, str):
        try:
            return written_by(origin, check_text(value))
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
    if value is None or type(value) in (bool, int, float):
        return value
    value = _unpacked(value)
    if isinstance(value, Mapping):
        return {
            traced_value(key, origin, place): traced_value(item, origin, f"{place}[{key!r}]")
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        items = [traced_value(item, origin, f"{place}[{at}]") for at, item in enumerate(value)]
        return tuple(items) if isinstance(value, tuple) else items
    raise InputError(
        f"{place} is of type {type(value).__name__}. A chat holds only strings, numbers, truth "
        "values, None, lists and dicts: convert it, or leave it out."
    )


def _items(value: Any, name: str) -> Iterable[Any]:
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        raise InputError(f"{name} must be a list of dicts, not {type(value).__name__}.")
    return value


def _unpacked(value: Any) -> Any:
    """A dataclass or a pydantic model, such as an API's client returns, as a dict."""
    if isinstance(value, type):
        return value
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return value.model_dump() if hasattr(value, "model_dump") else value


def _message(given: Any, roles: Collection[str], place: str) -> dict[str, Any]:
    given = _unpacked(given)
    if not isinstance(given, Mapping) or not isinstance(given.get("role"), str):
        raise InputError(f'{place} must be a dict with a "role", such as {_EXAMPLE}.')
    role = plain(given["role"])
    # As in transformers: None means absent, and reasoning goes by each name that templates read.
    fields = {key: value for key, value in given.items() if value is not None}
    for name in [name for name in _REASONING if name in fields][:1]:
        fields = {"thinking": fields[name], **fields, "reasoning_content": fields[name]}
    message: dict[str, Any] = traced_value(fields, ANSWER if role == "assistant" else PROMPT, place)
    if role in roles:
        message["role"] = written_by(TEMPLATE, role)
    if isinstance(message.get("content"), list) and role not in ("tool", "ipython"):
        message["content"] = _Parts(message["content"])
    return message
