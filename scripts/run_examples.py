"""Runs the shell and Python examples of some pages, in order, in the current folder.

    python scripts/run_examples.py README.md docs/tutorial.md

A page's shell blocks share one shell. Its Python blocks continue each other, so each runs after
those before it. The block `make test` is left to CI's own run of the tests.
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path


def blocks(page: Path) -> list[tuple[str, str]]:
    """The language and the code of each fenced block."""
    text = page.read_text(encoding="utf-8")
    return re.findall(r"^```(\w*)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def shell_script(page: Path) -> str:
    script, python = [], ""
    for language, code in blocks(page):
        if language == "python":
            python += code
            script.append(f"python -c {shlex.quote(python)}\n")
        elif language == "sh" and code != "make test\n":
            script.append(code)
    return "".join(script)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        subprocess.run(["bash", "-eo", "pipefail", "-c", shell_script(Path(name))], check=True)
