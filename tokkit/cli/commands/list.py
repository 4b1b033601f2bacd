"""`tokkit list`: what is installed, and what each part can do."""

import textwrap
import warnings
from typing import Any

import tokkit
from tokkit.cli import options
from tokkit.cli.output import print_json
from tokkit.contracts.registry import registry
from tokkit.records import field_types
from tokkit.support.terminal import printable


def command(as_json: options.Json = False) -> None:
    """Show the algorithms, backends and formats that are installed."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", tokkit.PluginWarning)  # they are part of the listing
        found = _installed()
    if as_json:
        print_json(found)
        return
    kernel = "built" if found["kernel"] else "not built, so native gives the same ids, far slower"
    print(f"tokkit {found['version']}; C++ kernel: {kernel}")
    for kind in ("algorithms", "backends", "formats"):
        print(f"\n{kind.capitalize()}")
        for item in found[kind]:
            _print_item(item)
        if kind == "algorithms":
            _print_item({"name": "(all)", "about": "", "options": found["common_options"]})
    for problem in found["problems"]:
        print(f"\n{printable(problem)}")


def _installed() -> dict[str, Any]:
    from tokkit.contracts.algorithm import Options

    common = list(field_types(Options))
    return {
        "version": tokkit.__version__,
        "kernel": tokkit.has_kernel(),
        "algorithms": [
            _entry(item, options=[name for name in field_types(item.options) if name not in common])
            for item in registry.items("algorithm")
        ],
        "common_options": [*common, "threads", "progress"],
        "backends": [
            _entry(item, trains=[name for name in tokkit.algorithms() if item.trains(name)])
            for item in registry.items("backend")
        ],
        "formats": [
            _entry(
                item,
                files=[*item.file_names, *(f"*{suffix}" for suffix in item.suffixes)],
                options=list(field_types(item.options)),
            )
            for item in registry.items("format")
        ],
        "problems": registry.problems(),
    }


def _entry(item: Any, **facts: list[str]) -> dict[str, Any]:
    about = (type(item).__doc__ or "").strip().partition("\n")[0]
    return {"name": item.name, "about": about, **facts}


def _print_item(item: dict[str, Any]) -> None:
    lists = {key: value for key, value in item.items() if isinstance(value, list) and value}
    lines = [item["about"], *(f"{key}: {', '.join(names)}" for key, names in lists.items())]
    label = printable(item["name"])
    for line in list(filter(None, lines)) or ["-"]:
        first, rest = f"  {label:<14} ", " " * 19
        print(textwrap.fill(printable(line), 100, initial_indent=first, subsequent_indent=rest))
        label = ""
