"""The `tokkit` command: thin commands over the library."""

import gc
import sys

from tokkit.cli.process import end_on_signals, flush_output, use_one_blas_thread, use_utf8
from tokkit.support.collector import collector_paused


def main() -> None:
    """Run the command in `sys.argv`, and exit with its status."""
    use_utf8()
    end_on_signals()
    if sys.argv[1:2] in (["count"], ["pack"]):  # they use NumPy, but multiply no matrices
        use_one_blas_thread()
    try:
        with collector_paused():  # importing makes many objects and no garbage
            from tokkit.cli.app import run

        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = 130
    flush_output()
    gc.freeze()  # or Python would search every module for cycles, several times, on its way out
    sys.exit(status)
