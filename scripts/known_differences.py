"""Writes the page of known differences: `python scripts/known_differences.py > PAGE`."""

import sys
from collections import defaultdict

from tokkit.contracts.difference import Difference
from tokkit.contracts.registry import registry
from tokkit.text.display import quoted

_INTRODUCTION = """\
# Known differences

A backend or format is exact for a tokenizer, or differs from it in the ways named here, or does not
support it. Each difference applies only to some tokenizers. One that changes ids, or corrupts an
added token's text, emits a `DifferenceWarning` from `load`, `with_backend` or `save`.

`tokkit check` reports these as `known` and still passes, unless it is run with `--strict`. Each
excuses only the answers that its own test accepts. See [conformance](../guides/check-and-diff.md).

This page is generated from the plugins' declarations:
`python scripts/known_differences.py > docs/reference/known-differences.md`.
"""
_ASPECTS = {"ids": "ids", "offsets": "offsets", "decoded": "decoded text"}


def declared() -> dict[Difference, list[str]]:
    """Every difference that the built-in plugins may declare, with who declares it."""
    found: dict[Difference, list[str]] = defaultdict(list)
    for kind in "backend", "format":
        for item in registry.items(kind):
            if type(item).__module__.partition(".")[0] in ("tokkit", "tokkit_plugins"):
                for difference in item.known_differences():
                    found[difference].append(f"`{item.name}` {kind}")
    return found


def page() -> str:
    sections = [
        f"## {item.name}\n\n{_escaped(item.cause)}\n\n"
        f"- Changes: {_ASPECTS[item.aspect]}\n"
        f"- Where: {', '.join(places)}\n"
        f"- Seen in: {item.library}\n"
        f"- Example: `` {quoted(item.example)} ``\n"
        for item, places in declared().items()
    ]
    return "\n".join([_INTRODUCTION, *sections])


def _escaped(sentence: str) -> str:
    """Markdown would take a token such as <unk>, outside a code span, for a tag."""
    parts = sentence.split("`")
    parts[::2] = [part.replace("<", "\\<") for part in parts[::2]]
    return "`".join(parts)


if __name__ == "__main__":
    sys.stdout.buffer.write(page().encode())
