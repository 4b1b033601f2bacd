"""Reads a spec from another library's own object."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from tokkit.contracts.backend import EncodeRequest, RunRequest
from tokkit.contracts.live import Live
from tokkit.contracts.registry import registry
from tokkit.errors import ConfigError, TokkitError, UnsupportedError
from tokkit.spec import Spec
from tokkit.support.bundled import fixture_path
from tokkit.text.display import quoted

_LONGEST_SAMPLE = 200


def adopt(given: object) -> Live:
    """`given`, in the hands of the backend whose library made it."""
    for backend in registry.items("backend"):
        if (live := backend.adopt(given)) is not None:
            return live  # type: ignore[no-any-return]
    raise ConfigError(
        f"Expected a path, or a tokenizer of a library that a backend knows, not "
        f"{type(given).__name__}. The backends are {', '.join(registry.names('backend'))}."
    )


def read_live(given: object, format: str | None, options: Mapping[str, Any]) -> Spec:
    """The spec of `given`, which must give its ids: a subclass may do what no data shows."""
    live = adopt(given)
    if unwanted := [*options] if format is None else ["format"]:
        raise ConfigError(f"A {live.name} is complete as it is. Leave out {unwanted[0]}=.")
    spec = live.spec
    allowed = spec.allowed(() if live.matches_special is False else "all")
    request = EncodeRequest(add_special_tokens=True, allowed_special=allowed)
    ours = registry.get("backend", "native").load(RunRequest(spec=spec)).encoder(request)
    theirs = live.encoder(request)
    for text in _samples():
        if _ids(ours, text) != _ids(theirs, text):
            raise UnsupportedError(
                f"This {live.name} does something that tokkit cannot read from it: it encodes "
                f"{quoted(text)} otherwise. tokkit.diff runs the object itself, and shows how."
            )
    return spec


def _samples() -> list[str]:
    lines = fixture_path("texts.jsonl").read_text("utf-8").split("\n")
    texts = (json.loads(line)["text"] for line in lines if line)
    return sorted((text for text in texts if len(text) <= _LONGEST_SAMPLE), key=len)


def _ids(encode: Callable[[str], list[int]], text: str) -> list[int] | None:
    try:
        return encode(text)
    except TokkitError:
        return None
