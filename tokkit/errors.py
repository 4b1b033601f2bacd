"""The errors and warnings that tokkit raises."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Self


class Argument(NamedTuple):
    """An argument that a message names. It reads `name`, `name=` with `...`, or `name=value`."""

    name: str
    value: object = None

    def __str__(self) -> str:
        if self.value is None:
            return self.name
        shown = f'"{self.value}"' if isinstance(self.value, str) else self.value
        return f"{self.name}={'' if shown is ... else shown}"


class Message(str):
    """A message that knows the arguments in it, so that a command can show its flags instead."""

    parts: tuple[object, ...]

    def __new__(cls, *parts: object) -> Self:
        message = super().__new__(cls, "".join(map(str, parts)))
        message.parts = parts
        return message

    def spelled(self, spell: Callable[[Argument], str]) -> str:
        def text(part: object) -> str:
            if isinstance(part, Message):
                return part.spelled(spell)
            return spell(part) if isinstance(part, Argument) else str(part)

        return "".join(map(text, self.parts))


class TokkitError(Exception):
    """The base of every error that tokkit raises on purpose.

    The message may come in parts, with each argument as a pair: `"Give ", ("seed", 1), "."`.
    """

    def __init__(self, *parts: str | tuple[str, object]) -> None:
        super().__init__(Message(*(Argument(*p) if isinstance(p, tuple) else p for p in parts)))


class ConfigError(TokkitError, ValueError):
    """A name, option or setting is wrong."""


class LoadOptionError(ConfigError):
    """A sound file needs a load option, or does not fit one that was given."""


class FormatError(TokkitError, ValueError):
    """A tokenizer file, or another stored file, is missing, damaged or too new."""


class InputError(TokkitError, ValueError):
    """A text, an id or a corpus cannot be used."""


class UnsupportedError(TokkitError):
    """This backend or format cannot do what was asked."""


class DifferenceWarning(UserWarning):
    """This backend or format gives other results than the spec, in named ways."""


class InputWarning(UserWarning):
    """Files or rows of a corpus were skipped or filled in. The message names or counts them."""


class PluginWarning(UserWarning):
    """A plugin is broken and was left out."""


def unknown_name(what: str, name: object, known: Iterable[str]) -> str:
    """The message for a name that is not one of `known`: the nearest, then all of them."""
    from difflib import get_close_matches

    names = sorted(known)
    nearest = get_close_matches(str(name).lower(), names, n=1, cutoff=0.5)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return f"Unknown {what} {name!r}.{hint} Known: {', '.join(names) or 'none'}."


def wrong_argument(name: str, problem: str) -> ConfigError:
    """The error whose message is an argument's name, then what is wrong with it."""
    return ConfigError(Argument(name), f" {problem}")


def missing_extra(purpose: str, extra: str) -> UnsupportedError:
    """The error for an optional library that is not installed."""
    return UnsupportedError(
        f"{purpose} needs the {extra!r} extra. In a clone of tokkit, run: pip install '.[{extra}]'"
    )
