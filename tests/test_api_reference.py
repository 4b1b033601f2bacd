"""docs/reference/api/ is what scripts/api_reference.py makes of today's source."""

import inspect
import re
from importlib import import_module

import griffe
import pytest

import api_reference
import support
import tokkit


@pytest.fixture(scope="module")
def pages():
    return api_reference.pages()


def test_the_pages_are_current(pages):
    stored = {path: path.read_text(encoding="utf-8") for path in api_reference.FOLDER.iterdir()}
    stale = [path.name for path in {*pages, *stored} if pages.get(path) != stored.get(path)]
    assert not stale, "Run `make format`."


def test_every_public_name_and_member_has_a_docstring(pages):
    lacking = [
        f"{entry.splitlines()[0]}: {line}"
        for text in pages.values()
        for entry in re.split(r"^#+ ", text, flags=re.MULTILINE)
        for line in entry.splitlines()
        if api_reference.MISSING in line
    ]
    assert lacking == []


@pytest.mark.parametrize("package", api_reference.PACKAGES)
def test_each_signature_is_the_one_that_python_sees(pages, package):
    module = import_module(package)
    for name in module.__all__:
        item = getattr(module, name)
        code = item.__init__ if inspect.isclass(item) else item
        if inspect.isfunction(code) and code.__module__.startswith("tokkit"):
            shown = re.findall(rf"^```\n({name}\(.*?)\n```", "".join(pages.values()), re.M | re.S)
            real = inspect.signature(item).parameters.values()
            assert [(p.name, p.kind is p.KEYWORD_ONLY) for p in real] in map(parsed, shown), name


def parsed(signature):
    with griffe.temporary_visited_module(f"def {signature}: ...") as module:
        [function] = module.functions.values()
    return [(p.name, p.kind is griffe.ParameterKind.keyword_only) for p in function.parameters]


def test_text_that_looks_like_markup_stays_text():
    item = griffe.Attribute("a", docstring=griffe.Docstring("`<s> *` or <s> *a*"))
    assert api_reference.prose(item) == r"`<s> *` or &lt;s> \*a\*"


def test_what_public_calls_return_has_an_entry(pages, tmp_path):
    tok = support.trained("bbpe").with_settings(chat_template="{{ messages[0].content }}")
    (tmp_path / "a.txt").write_text("one two three\n", encoding="utf-8")
    packed = tokkit.corpus.pack(tok, [tmp_path / "a.txt"], tmp_path / "packed")
    returned = {
        "tokkit.md": {
            tok.encode_chat([{"role": "user", "content": "Hi"}]): "assistant_mask",
            tok.decoder(): "stopped",
            tok.as_tiktoken(): "encode_ordinary",
        },
        "tokkit.corpus.md": {packed.blocks(2): "seed"},
    }
    for page, members in returned.items():
        for value, member in members.items():
            entry = pages[api_reference.FOLDER / page].partition(f"# `{type(value).__name__}`\n")[2]
            assert f"- `{member}" in entry.partition("\n#")[0], value


def test_no_page_has_two_entries_of_one_name(pages):
    for text in pages.values():
        names = re.findall(r"^#+ `(\w+)`$", text, flags=re.MULTILINE)
        assert len(set(names)) == len(names)
