import pytest

import tokkit
from support.published import FASTBPE_CODES


def test_codes_with_counts(tmp_path, resave):
    (path := tmp_path / "codes_xnli").write_text(FASTBPE_CODES)
    resave(path)
    tok = tokkit.load(path, alphabet="\r")
    # fastBPE prints "low lo@@ west newest lo@@ w@@ \r" for this line.
    pieces = ["low</w>", "lo", "west</w>", "newest</w>", "lo", "w", "\r</w>"]
    assert [tok.spec.pieces[id] for id in tok.encode("low lowest newest low\r\n")] == pieces


def test_a_line_without_its_count_is_refused(tmp_path):
    (path := tmp_path / "codes").write_text(FASTBPE_CODES[:-3])
    with pytest.raises(tokkit.FormatError, match=r"line 7.*cut short"):
        tokkit.load(path)
