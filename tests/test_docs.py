"""Runs every `python` block of the manual, a page at a time, each in a process of its own."""

import re
import subprocess
import sys

import pytest

from run_examples import blocks
from support import FIXTURES, ROOT

MANUAL = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *MANUAL]
NEEDS = {"hf://": pytest.mark.hub, "from torch": pytest.mark.torch}


def examples():
    for page in PAGES:
        if page.name == "tutorial.md":  # it reads what its shell blocks write, so .ci/run has it
            continue
        if code := "\n".join(code for language, code in blocks(page) if language == "python"):
            marks = [mark for sign, mark in NEEDS.items() if sign in code]
            yield pytest.param(code, id=page.name, marks=marks)


@pytest.mark.parametrize("code", list(examples()))
def test_examples_run(code, tmp_path):
    (tmp_path / "fixtures").symlink_to(FIXTURES)  # as at the top of a clone
    (tmp_path / "page.py").write_text(code, encoding="utf-8")
    subprocess.run([sys.executable, "page.py"], cwd=tmp_path, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    paths = [page.relative_to(ROOT).as_posix() for page in MANUAL if page.parent.name != "api"]
    assert [path for path in paths if path not in readme] == []
