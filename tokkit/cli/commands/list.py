"""`tokkit list`: what is installed, and what each part can do."""

import warnings
from typing import Any

import tokkit
from tokkit.cli import options
from tokkit.cli.output import print_json, print_table
from tokkit.records import field_types
from tokkit.registry import registry
from tokkit.terminal import printable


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
    tables = {
        "algorithm": ("about", "options"),
        "backend": ("about", "trains"),
        "format": ("about", "files", "options"),
    }
    for kind, keys in tables.items():
        print()
        rows = [[item["name"], *(_cell(item[key]) for key in keys)] for item in found[f"{kind}s"]]
        print_table([title.upper() for title in (kind, *keys)], rows)
    print(f"\nEvery algorithm also takes: {_cell(found['common_options'])}.")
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


def _cell(value: str | list[str]) -> str:
    return (value if isinstance(value, str) else ", ".join(value)) or "-"
