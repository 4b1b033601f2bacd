"""Finds a command, runs it, and turns whatever goes wrong into one message and a status."""

import functools
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer

import tokkit
from tokkit.cli.flags import in_flags
from tokkit.cli.groups import flattened
from tokkit.cli.output import note
from tokkit.cli.paths import Arguments, guarding
from tokkit.errors import TokkitError, unknown_name
from tokkit.support.files import as_path

# Each is the function `command` of the module of that name in tokkit.cli.commands.
COMMANDS = (
    "list",
    "train",
    "convert",
    "encode",
    "decode",
    "check",
    "diff",
    "audit",
    "explain",
    "compare",
    "extend",
    "prune",
    "count",
    "pack",
    "similar",
    "lm",
    "vectors",
)

# Their output is their whole work, so a reader that has seen enough is no failure.
_FILTERS = ("list", "encode", "decode")
_FAILED, _CLOSED_PIPE = 2, 141


def run(arguments: Sequence[str]) -> int:
    """Run one command line and return its exit status."""
    first = arguments[0] if arguments else "--help"
    if first not in COMMANDS and not first.startswith("-"):
        note(f"error: {unknown_name('command', first, COMMANDS)}")
        return _FAILED
    app = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_root)
    for name in [first] if first in COMMANDS else COMMANDS:  # importing one starts quicker
        module = import_module(f"tokkit.cli.commands.{name}")
        app.command(name)(
            _guarded(flattened(module.command), 0 if name in _FILTERS else _CLOSED_PIPE)
        )
        arguments = _spread(arguments, getattr(module, "TAKE_SEVERAL", ()))
    try:
        typer.main.get_command(app).main(list(arguments) or [first], prog_name="tokkit")
    except SystemExit as end:
        return int(end.code or 0)
    return 0


def _spread(arguments: Sequence[str], flags: Sequence[str]) -> list[str]:
    """`--text a b` as `--text a --text b`, since an option takes one value at a time."""
    spread: list[str] = []
    flag = None
    for argument in arguments:
        if argument.startswith("-") and argument != "-":
            name = argument.partition("=")[0]
            flag = name if name in flags else None
        elif flag and spread[-1] != flag:
            spread.append(flag)
        spread.append(argument)
    return spread


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"tokkit {tokkit.__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Train, run, convert and cross-check tokenizers.

    Exit status: 0 fine, 1 differences found, 2 could not run.
    """


def _guarded(command: Callable[..., int | None], on_closed_pipe: int) -> Callable[..., None]:
    @functools.wraps(command)
    def guarded(**arguments: Any) -> None:
        try:
            # A shell leaves the ~ of --html=~/a.html as it is.
            arguments |= {k: as_path(v) for k, v in arguments.items() if isinstance(v, Path)}
            with warnings.catch_warnings():
                warnings.showwarning = lambda w, *_: note(f"warning: {in_flags(w, arguments)}")
                with guarding(command, arguments):
                    status = command(**arguments) or 0
            sys.stdout.flush()
        except BrokenPipeError:
            status = on_closed_pipe
        except (typer.Exit, typer.BadParameter):
            raise
        except Exception as error:
            if os.environ.get("TOKKIT_DEBUG"):
                raise
            note(f"error: {_describe(error, arguments)}")
            status = _FAILED
        raise typer.Exit(status)

    return guarded


def _describe(error: Exception, arguments: Arguments) -> str:
    if isinstance(error, TokkitError | Warning):
        return in_flags(error, arguments)
    if isinstance(error, MemoryError):
        return "Out of memory. Try a smaller input."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return (
        f"{type(error).__name__}: {error}. This is a fault in tokkit or a plugin. "
        "Set TOKKIT_DEBUG=1 to see where."
    )
