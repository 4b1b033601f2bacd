"""Calls that may fail on some of their inputs, where the failure is an answer to compare."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

from tokkit.contracts.check import Finding
from tokkit.errors import InputError, UnsupportedError
from tokkit.text.display import quoted
from tokkit.tokenizer import Tokenizer

Item = TypeVar("Item")
Keywords = Mapping[str, Any]

PLAIN: Keywords = {}
SPECIAL: Keywords = {"allowed_special": "all"}
TEMPLATE: Keywords = {"add_special_tokens": True}
SKIPPING: Keywords = {**SPECIAL, **TEMPLATE, "skip_special_tokens": True}

# A panic in a Rust library is a BaseException, so these are let through by name.
NOT_FAULTS = (UnsupportedError, KeyboardInterrupt, SystemExit, MemoryError, GeneratorExit)


class Raised:
    """An error in place of an answer. Two refusals of bad input are the same answer."""

    def __init__(self, error: BaseException) -> None:
        self.is_refusal = isinstance(error, InputError)
        self.name = type(error).__name__
        self.message = str(error)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Raised) and self.is_refusal and other.is_refusal

    def __repr__(self) -> str:
        return f"{self.name}: {self.message}"


def outcome(call: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """The call's result, or `Raised`."""
    try:
        return call(*arguments, **keywords)
    except NOT_FAULTS:
        raise
    except BaseException as error:
        return Raised(error)


def outcomes(call: Callable[[list[Item]], list[Any]], items: Sequence[Item]) -> list[Any]:
    """The result of a batch call for each item, with `Raised` for those that make it fail."""
    results = outcome(call, list(items)) if items else []
    if not isinstance(results, Raised) and len(results) != len(items):
        results = Raised(ValueError(f"{len(results)} results came for {len(items)} inputs."))
    if not isinstance(results, Raised):
        return results
    if len(items) == 1 or isinstance(outcome(call, []), Raised):
        return [results] * len(items)  # a call that fails on no input at all fails on each
    step = -(-len(items) // 16)
    return [r for at in range(0, len(items), step) for r in outcomes(call, items[at : at + step])]


def for_encode(settings: Keywords) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if name != "skip_special_tokens"}


def encode_all(tokenizer: Tokenizer, texts: Sequence[str], settings: Keywords = PLAIN) -> list[Any]:
    rows = outcomes(partial(tokenizer.encode_batch, **for_encode(settings)), texts)
    return [row if isinstance(row, (list, Raised)) else _not_a_list(row) for row in rows]


def encoded(
    tokenizer: Tokenizer, texts: Sequence[str], settings: Keywords = PLAIN
) -> dict[str, list[int]]:
    """The ids of each text that the tokenizer takes."""
    rows = zip(texts, encode_all(tokenizer, texts, settings), strict=True)
    return {text: row for text, row in rows if not isinstance(row, Raised)}


def _not_a_list(row: object) -> Raised:
    """An array cannot even be compared with a list, and a tuple would seem to hold other ids."""
    return Raised(TypeError(f"The ids of a text must be a list, not {type(row).__name__}."))


def decode_all(tokenizer: Tokenizer, rows: Sequence[list[int]], settings: Keywords) -> list[Any]:
    skip = settings.get("skip_special_tokens", False)
    return outcomes(partial(tokenizer.decode_batch, skip_special_tokens=skip), rows)


def disagreements(
    texts: Iterable[str], wanted: Iterable[Any], given: Iterable[Any], **fields: Any
) -> Iterator[Finding]:
    """A finding with these fields for each text that was not given the wanted answer."""
    for text, expected, actual in zip(texts, wanted, given, strict=True):
        if expected != actual:
            yield Finding(text=text, expected=expected, actual=actual, **fields)


def printing(call: str, names: Iterable[str]) -> str:
    """A snippet that prints `call`, with each of the names in place of `{0}`."""
    return "\n".join(f"print({call.format(name)})" for name in names)


def literal(value: object) -> str:
    return quoted(value) if isinstance(value, str) else repr(value)


def keywords(settings: Keywords) -> str:
    """The settings as they follow the text in a call of `encode`."""
    return "".join(f", {name}={literal(value)}" for name, value in for_encode(settings).items())
