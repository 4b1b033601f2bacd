"""Jinja's sandbox as transformers sets it up, with traced strings and with limits."""

import json
import time
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import datetime
from functools import wraps
from typing import Any, NoReturn

from jinja2 import nodes, pass_context
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment, SecurityError
from jinja2.utils import Namespace

from tokkit.errors import InputError
from tokkit.model_inputs.chat.operations import trace, trace_format
from tokkit.model_inputs.chat.traced import TEMPLATE, Traced, joined, origins_of, plain, written_by
from tokkit.support import limits

_TAKE_A_SIZE = {
    *("batch", "center", "expandtabs", "indent", "ljust", "rjust", "slice", "tojson", "zfill")
}
_MOST_BITS = 1 << 16
_JINJA_ARGUMENTS = ("_loop_vars", "_block_vars")


@dataclass
class Run:
    """What one rendering keeps beside its text."""

    started: float = field(default_factory=time.thread_time)
    blurred: set[str] = field(default_factory=set)
    """The template's own text that was mixed with other text past telling apart."""
    generations: int = 0


RUN: ContextVar[Run] = ContextVar("run")


class Generation(Traced):
    """The text of a `{% generation %}` block."""


class LoopMark(Traced):
    """An empty output: a loop at `depth` turns to `item`, or to None when it is over."""

    item: object
    depth: int


def check_size(size: int) -> None:
    if size > limits.MAX_CHAT_CHARACTERS:
        raise InputError(
            f"The chat is over the limit of {limits.MAX_CHAT_CHARACTERS:,} characters, or its "
            "template makes a value as large. Shorten the chat, or mend the template."
        )


def _check_time() -> None:
    if time.thread_time() - RUN.get().started > limits.MAX_CHAT_SECONDS:
        raise InputError(
            f"The chat template ran past the limit of {limits.MAX_CHAT_SECONDS} seconds. "
            "Shorten the chat, or mend the template."
        )


def _check_growth(name: str, inputs: list[Any]) -> None:
    """Refuses a huge result before it is made."""
    match name, *inputs:
        case "*", int(left), int(right) if left.bit_length() + right.bit_length() > _MOST_BITS:
            raise OverflowError("a number is too large")
        case "**", int(base), int(power) if base.bit_length() * power > _MOST_BITS:
            raise OverflowError("a number is too large")
        case "*", int(times), str() | list() | tuple() as items:
            check_size(len(items) * times)
        case "*", str() | list() | tuple() as items, int(times):
            check_size(len(items) * times)
        case "+", str() | list() | tuple() as left, str() | list() | tuple() as right:
            check_size(len(left) + len(right))
        case "replace", str(text), str(old), str(new), *_:
            check_size(text.count(old) * len(new))
        case ("join", str(separator), [*items]) | ("join", [*items], str(separator)):
            check_size(len(separator) * len(items) + sum(len(str(item)) for item in items))
        case _, _, *arguments if name in _TAKE_A_SIZE:
            check_size(max((size for size in arguments if isinstance(size, int)), default=0))


def _apply(name: str, inputs: list[Any], compute: Callable[[], Any]) -> Any:
    _check_time()
    _check_growth(name, inputs)
    result = compute()
    if isinstance(result, str):
        check_size(len(result))
    return trace(name, inputs, result, RUN.get().blurred)


def _format(pattern: str, fill: Callable[..., Any], /, *args: Any, **named: Any) -> Any:
    result = fill(*args, **named)
    if type(result) in (str, Traced):
        rebuilt = trace_format(fill, pattern, args, named)
        result = rebuilt if rebuilt == result else result
    return _apply("format", [pattern, *args, *named.values()], lambda: result)


def _traced_filter(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    subject = 1 if hasattr(function, "jinja_pass_arg") else 0  # after Jinja's own argument

    @wraps(function)
    def run(*given: Any, **named: Any) -> Any:
        args = list(given)
        if name == "join" and isinstance(args[subject], Iterable):
            args[subject] = list(args[subject])  # it is read twice
        if name == "format" and isinstance(args[0], str):
            return _format(args[0], lambda *a, **k: function(args[0], *a, **k), *args[1:], **named)
        return _apply(name, [*args[subject:], *named.values()], lambda: function(*args, **named))

    return run


def _as_text(value: Any) -> Any:
    return value if isinstance(value, str) else _apply("string", [value], lambda: str(value))


def _concat(values: Iterable[Any]) -> str:
    parts = list(map(_as_text, values))
    check_size(sum(map(len, parts)))
    return joined(parts)


@pass_context  # so that Jinja does not fold the call into a plain constant
def _literal(context: Context, text: str) -> str:
    return written_by(TEMPLATE, text)


@pass_context
def _loop_mark(context: Context, item: object, depth: int) -> str:
    _check_time()
    mark = LoopMark()
    mark.item, mark.depth = item, depth
    return mark


def _tojson(
    value: Any,
    ensure_ascii: bool = False,
    indent: Any = None,
    separators: Any = None,
    sort_keys: bool = False,
) -> str:
    """Templates may give these by position, in transformers' order."""
    return json.dumps(
        value, ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys
    )


def _raise_exception(message: object) -> NoReturn:
    raise InputError(f"The chat template refuses this chat: {message}")


def _strftime_now(format: str) -> Any:
    return _apply("strftime", [format], lambda: datetime.now().strftime(format))


class _Dict:
    """Jinja's `dict`, without the class, whose unbound methods could change a message."""

    def __call__(self, /, *args: Any, **named: Any) -> dict[Any, Any]:
        return dict(*args, **named)

    fromkeys = dict.fromkeys


class _Namespace(Namespace):
    """It holds no name like `__html__`, which Python code would call outside the sandbox."""

    def __init__(self, /, *args: Any, **named: Any) -> None:
        super().__init__()
        for name, value in dict(*args, **named).items():
            self[name] = value

    def __setitem__(self, name: str, value: Any) -> None:
        if str(name).startswith("_"):
            raise SecurityError(f"a namespace cannot hold the name {name!r}")
        super().__setitem__(name, value)


class _GenerationTag(Extension):
    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: Parser) -> nodes.Node:
        line = next(parser.stream).lineno
        body = parser.parse_statements(("name:endgeneration",), drop_needle=True)
        return nodes.CallBlock(self.call_method("_mark"), [], [], body, lineno=line)

    def _mark(self, caller: Callable[[], str]) -> str:
        RUN.get().generations += 1
        text = caller()
        block = Generation(plain(text))
        block.origins = origins_of(text)
        return block


class Sandbox(ImmutableSandboxedEnvironment):
    """The filters whose names have a space are for `compiling`, which puts them in the tree."""

    intercepted_binops = frozenset(["+", "*", "**", "%"])
    concat = staticmethod(_concat)  # type: ignore[assignment]

    def __init__(self) -> None:
        super().__init__(
            trim_blocks=True,
            lstrip_blocks=True,
            extensions=[_GenerationTag, loopcontrols],
            finalize=_as_text,
            optimized=False,
        )
        filters: dict[str, Any] = {**self.filters, "tojson": _tojson}
        self.filters = {name: _traced_filter(name, run) for name, run in filters.items()}
        self.filters |= {"as literal": _literal, "as mark": _loop_mark, "as one": _concat}
        self.globals.update(
            raise_exception=_raise_exception,
            strftime_now=_strftime_now,
            dict=_Dict(),
            namespace=_Namespace,
        )

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "%" and isinstance(left, str):
            if isinstance(right, dict):
                return _apply("format", [left, right], lambda: left % right)
            values = right if isinstance(right, tuple) else (right,)
            return _format(left, lambda *args: left % args, *values)
        return _apply(operator, [left, right], lambda: self.binop_table[operator](left, right))

    def call(self, context: Context, function: Any, /, *args: Any, **named: Any) -> Any:  # type: ignore[override]
        _check_time()
        call = super().call
        method = getattr(function, "__wrapped__", function)  # the sandbox wraps str.format
        text = getattr(method, "__self__", None)
        if not isinstance(text, str):
            return call(context, function, *args, **named)
        named = {key: value for key, value in named.items() if key not in _JINJA_ARGUMENTS}
        if method.__name__ == "format":
            return _format(text, function, *args, **named)
        args = tuple(list(item) if isinstance(item, Iterator) else item for item in args)
        inputs = [text, *args, *named.values()]
        return _apply(method.__name__, inputs, lambda: call(context, function, *args, **named))
