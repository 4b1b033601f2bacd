"""Carries origins through what a template does to strings.

Python or Jinja always computes the text. The code here only says where its characters came from.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import markupsafe

from tokkit.model_inputs.chat.traced import (
    ANSWER,
    DATA,
    PROMPT,
    TEMPLATE,
    Markup,
    Traced,
    joined,
    origins_of,
    plain,
    traced,
    written_by,
)

_SPLITS = ("split", "rsplit", "splitlines", "partition", "rpartition")
_FIRST_BLANK = 0x100000  # private use
_BLANK = re.compile("([\U00100000-\U0010ffff])")
_OWN_RUN = re.compile(f"{TEMPLATE}+")


def own_runs(text: str) -> Iterator[tuple[int, int]]:
    """The ranges that the template wrote."""
    return (run.span() for run in _OWN_RUN.finditer(origins_of(text)))


def trace(name: str, inputs: Sequence[Any], result: Any, blurred: set[str]) -> Any:
    """`result` with its origins. `inputs` are the subject of the operation, then its arguments.

    Where they cannot be followed, the template's own part of the inputs is added to `blurred`.
    """
    if name in _SPLITS:
        return type(result)(_parts(name, inputs, result))
    is_passed_on = isinstance(result, Traced) and result.origins
    if is_passed_on or not isinstance(result, str | bytes) or not result:
        return result
    if isinstance(result, markupsafe.Markup) and name in ("safe", "+"):
        text = joined(map(str if name == "safe" else _escaped, inputs))
        if text == plain(result):
            marked = Markup(text)
            marked.origins = text.origins
            return marked
    if isinstance(result, bytes) or type(result) not in (str, Traced):
        # Markup must keep its type, since it escapes what is added to it.
        _blur(inputs, blurred)
        return result
    rebuilt = _rebuilt(name, inputs, result)
    if rebuilt == result:
        return rebuilt
    if isinstance(inputs[0], str) and name not in ("format", "replace"):
        inputs = [item for item in inputs if not isinstance(item, int)]  # widths and counts
    origins = "".join(map(origins_of, _strings(inputs)))
    if origins.count(TEMPLATE) == len(origins) > 0:
        return written_by(TEMPLATE, result)
    _blur(inputs, blurred)
    return written_by(next((o for o in (PROMPT, ANSWER) if o in origins), DATA), result)


def trace_format(
    fill: Callable[..., Any], pattern: str, args: Sequence[Any], named: Mapping[str, Any]
) -> str | None:
    """The pattern filled with blanks, then each blank with its value. None if that fails."""
    values = [str(value) for value in (*args, *named.values())]
    if origins_of(pattern).strip(TEMPLATE) or _BLANK.search(pattern):
        return None
    blanks = [chr(_FIRST_BLANK + at) for at in range(len(values))]
    try:
        form = fill(*blanks[: len(args)], **dict(zip(named, blanks[len(args) :], strict=True)))
    except (TypeError, ValueError):  # such as %d
        return None
    return joined(
        values[ord(part) - _FIRST_BLANK] if at % 2 else written_by(TEMPLATE, part)
        for at, part in enumerate(_BLANK.split(form))
    )


def _rebuilt(name: str, inputs: Sequence[Any], result: str) -> str | None:
    """What the operation gives, made of slices of its inputs."""
    match name, *inputs:
        case "+", str(left), str(right):
            return joined([left, right])
        case ("*", str(text), int(times)) | ("*", int(times), str(text)):
            return traced(result, origins_of(text) * times)
        case "strip" | "lstrip" | "rstrip" | "trim" | "removesuffix", str(text), *_:
            start = text.find(result)
            return text[start : start + len(result)]
        case "removeprefix", str(text), _:
            return text[-len(result) :]
        case "upper" | "lower" | "title" | "capitalize", str(text) if len(text) == len(result):
            return traced(result, origins_of(text))
        case "replace", str(text), str(old), str(new), *count if old:
            parts = plain(text).split(old, *[n for n in count if isinstance(n, int)])
            return _between(new, _parts("split", [text, old], parts))
        case ("join", str(separator), [*items]) | ("join", [*items], str(separator)):
            return _between(separator, list(map(str, items)))
        case "join", [*items]:
            return joined(map(str, items))
        case "indent", str(text), *_:
            return _indented(text, result)
    return None


def _parts(name: str, inputs: Sequence[Any], parts: Sequence[str]) -> list[str]:
    text, *arguments = inputs
    separator = next((item for item in arguments if isinstance(item, str)), "")
    gap = len(separator) if name.endswith("split") else 0
    found, at = [], 0
    for part in parts:
        at = text.find(part, at)
        found.append(text[at : at + len(part)])
        at += len(part) + gap
    return found


def _escaped(text: str) -> str:
    if isinstance(text, markupsafe.Markup):
        return text
    return joined(written_by(origins_of(char), markupsafe.escape(char)) for char in text)


def _between(separator: str, parts: Sequence[str]) -> str:
    return joined([piece for part in parts for piece in (separator, part)][1:])


def _indented(text: str, result: str) -> str:
    lines = _parts("splitlines", [text], text.splitlines())
    return joined(
        piece
        for line, new in zip([*lines, ""], result.split("\n"), strict=False)
        for piece in ("\n", new[: len(new) - len(line)], line)
    )[1:]


def _strings(value: Any) -> Iterator[str]:
    """Each string in `value`. Anything else that may be printed counts as data."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        yield from _strings(list(value.items()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _strings(item)
    elif value is not None:
        yield "?"


def _blur(inputs: Sequence[Any], blurred: set[str]) -> None:
    for text in _strings(inputs):
        blurred.update(plain(text[start:end]) for start, end in own_runs(text))
