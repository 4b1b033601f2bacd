"""The commands, and each form of their report."""

import json
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import pytest

import support
import tokkit
from tokkit import plugin as p
from tokkit.cli.app import run

pytestmark = pytest.mark.usefixtures("few_probes")

HOSTILE = "<img src=x onerror=alert(1)>[red]\x1b[2J\u202e"
SCRIPTS = ["한국어", "مرحبا", "👍🏽"]


@pytest.fixture
def files(tmp_path, monkeypatch):
    """a.tokkit, and b.tokkit in which each of some texts is an added token or is rewritten."""
    monkeypatch.chdir(tmp_path)
    spec = support.trained("bpe").spec
    rewrites = [p.Replace(p.Pattern(text), text[::-1]) for text in SCRIPTS]
    token = p.AddedToken(len(spec.pieces), HOSTILE)
    other = replace(
        spec, normalizers=(*rewrites, *spec.normalizers), added_tokens=(*spec.added_tokens, token)
    )
    tokkit.Tokenizer(spec).save("a.tokkit")
    tokkit.Tokenizer(other).save("b.tokkit")
    (tmp_path / "texts.txt").write_text("\n".join([HOSTILE, *SCRIPTS]), encoding="utf-8")
    return ["a.tokkit", "b.tokkit", "texts.txt"]


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("diff a.tokkit a.tokkit --backend-b reference", 0),
        ("diff a.tokkit b.tokkit", 1),
        ("diff a.tokkit missing.tokkit", 2),
        ("diff a.tokkit b.tokkit --html a.tokkit", 2),
        ("check a.tokkit texts.txt --backend native", 0),
        ("check a.tokkit --backend reference", 2),
        ("check a.tokkit texts.txt --junit texts.txt", 2),
    ],
)
def test_exit_status(files, capsys, line, status):
    assert run(line.split()) == status
    assert ("error:" in capsys.readouterr().err) == (status == 2)


def test_record_then_verify(files):
    assert (
        run(["check", "a.tokkit", "texts.txt", "--backend", "native", "--record", "golden.json"])
        == 0
    )
    assert run(["check", "a.tokkit", "--backend", "native", "--against", "golden.json"]) == 0
    assert run(["check", "b.tokkit", "--backend", "native", "--against", "golden.json"]) == 1


def test_a_shared_load_option_goes_to_the_side_that_takes_it(tmp_path):
    tok = support.trained("bbpe")
    paths = [str(tmp_path / name) for name in ("a.tokkit", "a.tiktoken")]
    for path in paths:
        tok.save(path)
    assert run(["diff", *paths, "--load-set", "split=o200k"]) == 0


def test_json_has_snippets_that_reproduce_each_difference(files, capsys):
    run(["diff", *files, "--json"])
    report = json.loads(capsys.readouterr().out)
    assert report["ok"] is False
    assert {found["minimal"] for found in report["differences"]} == {HOSTILE, *SCRIPTS}
    for found in report["differences"]:
        assert found["count"] >= 1
        assert found["known"] is False
        exec(found["snippet"], {})
        printed = capsys.readouterr().out.splitlines()
        assert printed == [str(answer["ids"]) for answer in found["answers"]]


def test_the_terminal_spells_out_what_it_would_obey(files, capsys):
    run(["diff", *files])
    printed = capsys.readouterr().out
    assert r"[red]\u001b[2J\u202e" in printed
    assert printed.replace("\n", "").isprintable()


def test_junit_has_a_case_for_each_result(files):
    run(["diff", *files, "--junit", "report.xml"])
    (suite,) = ElementTree.parse("report.xml").getroot()
    assert [case.get("name") for case in suite if case.find("failure") is not None] == [
        "vocabulary",
        "ids",
    ]
    assert (suite.get("tests"), suite.get("failures")) == ("4", "2")


def test_the_page_escapes_text(files, tmp_path):
    run(["diff", *files, "--html", "report.html"])
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "&lt;img src=x" in page
    assert not any(raw in page for raw in ("<img", "\x1b", "\u202e", "://"))


@pytest.mark.browser
def test_the_page_in_chromium(files, tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not on the PATH.")
    run(["diff", *files, "--html", "report.html"])
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium, args=flags).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())
        assert len(requests) == 1
        assert page.locator("img, script").count() == 0
        assert all(text in page.inner_text("body") for text in [*SCRIPTS, "<img src=x onerror"])
        tables = page.locator("table.aligned").all()
        assert len(tables) == 4
        for table in tables:
            rows = table.locator("tr").all()
            edges = "cells => cells.map(cell => cell.getBoundingClientRect().left)"
            cells = [row.locator("td").evaluate_all(edges) for row in rows]
            assert cells[0] == cells[1]
            for row in rows:  # in the order of their ids, in Arabic too
                tokens = row.locator(".token").evaluate_all(edges)
                assert tokens == sorted(tokens)
        page.set_viewport_size({"width": 380, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
