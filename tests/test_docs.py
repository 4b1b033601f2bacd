"""Runs every `python` block of the manual, a page at a time, each in a process of its own."""

import re
import shutil
import subprocess
import sys

import pytest

from support import FIXTURES, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples():
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        if code := "\n".join(re.findall(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE)):
            marks = [pytest.mark.hub] if "hf://" in code else []
            yield pytest.param(code, id=page.name, marks=marks)


@pytest.mark.parametrize("code", list(examples()))
def test_examples_run(code, tmp_path):
    shutil.copy(FIXTURES / "corpus.txt", tmp_path)
    (tmp_path / "page.py").write_text(code, encoding="utf-8")
    subprocess.run([sys.executable, "page.py"], cwd=tmp_path, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
