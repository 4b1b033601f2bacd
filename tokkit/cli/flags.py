"""Says in flags what the library says in arguments."""

import json
import shlex
from collections.abc import Container

from tokkit.errors import Argument, LoadOptionError, Message


def in_flags(problem: Exception | str, parameters: Container[str]) -> str:
    """The message of an error or a warning, for a command that has these parameters."""
    message = problem.args[0] if isinstance(problem, Exception) and problem.args else None
    if not isinstance(message, Message):
        return str(problem)
    if isinstance(problem, LoadOptionError):
        return message.spelled(lambda argument: load_set(*argument))
    return message.spelled(lambda a: _flag(a) if a.name in parameters else str(a))


def load_set(name: str, value: object) -> str:
    text = "" if value is ... else value if isinstance(value, str) else json.dumps(value)
    return "--load-set " + shlex.quote(f"{name}={text}")


def _flag(argument: Argument) -> str:
    flag = "--" + argument.name.replace("_", "-")
    return f"{flag} {argument.value}" if type(argument.value) in (str, int) else flag
