"""What the layers of the lint do not hold: no circle inside a layer, and few loose modules."""

from graphlib import TopologicalSorter

import pytest

from support import ROOT

# These import when they are called.
EXCUSED = {
    "tokkit.tokenizer": "tokkit.drop_in.",
    "tokkit.conformance.reports.report": "tokkit.conformance.reports.",
}


def test_imports_form_no_circle(monkeypatch):
    grimp = pytest.importorskip("grimp")
    monkeypatch.syspath_prepend(ROOT / "plugins")
    monkeypatch.syspath_prepend(ROOT)
    graph = grimp.build_graph(
        "tokkit", "tokkit_plugins", exclude_type_checking_imports=True, cache_dir=None
    )
    imports = {
        module: {
            other
            for other in graph.find_modules_directly_imported_by(module)
            if not other.startswith(EXCUSED.get(module, ()))
        }
        for module in graph.modules
    }
    assert len(list(TopologicalSorter(imports).static_order())) > 200


def test_few_modules_lie_directly_in_the_package():
    assert len(list((ROOT / "tokkit").glob("*.py"))) <= 9
