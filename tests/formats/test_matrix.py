import runpy

import support


def test_the_matrix_in_the_docs_is_current():
    script = runpy.run_path(str(support.ROOT / "scripts" / "format_matrix.py"))
    page = script["PAGE"].read_text(encoding="utf-8")
    assert script["matrix"]() in page, "Run: python scripts/format_matrix.py"
