"""The `tokkit` command: thin commands over the library."""

import sys

from tokkit.cli.process import end_on_signals, flush_output, use_utf8


def main() -> None:
    """Run the command in `sys.argv`, and exit with its status."""
    use_utf8()
    end_on_signals()
    try:
        from tokkit.cli.app import run

        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = 130
    flush_output()
    sys.exit(status)
