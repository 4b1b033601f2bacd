import zipfile

import pytest

from tokkit import InputError, read_texts
from tokkit.corpus import InputWarning
from tokkit.corpus.readers.reader import Corpus

openpyxl = pytest.importorskip("openpyxl")
xlsxwriter = pytest.importorskip("xlsxwriter")  # it stores strings as Excel does
pytestmark = pytest.mark.filterwarnings("error")

TEXTS = ["NA", "007", ' a, "b" ', "a\r\nb\tc\x01", "_x000D_ x005F_", "좋아요 😀", ""]
TABLE = [["id", "Text"], *enumerate(TEXTS, 10)]


@pytest.fixture
def book(tmp_path):
    def book(*sheets, **options):
        with xlsxwriter.Workbook(tmp_path / "a.xlsx", options) as workbook:
            for rows in sheets:
                sheet = workbook.add_worksheet()
                for number, row in enumerate(rows):
                    for column, value in enumerate(row):
                        if isinstance(value, dict):
                            sheet.write_formula(number, column, **value)
                        else:
                            sheet.write(number, column, value)
        return tmp_path / "a.xlsx"

    return book


def texts(path, **options):
    return list(read_texts(path, **options))


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        parts = {name: change(name, archive.read(name)) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in parts.items():
            if data:
                archive.writestr(name, data)
    return path


@pytest.mark.parametrize("inline_strings", [False, True])
def test_texts_come_as_they_were_typed(book, inline_strings):
    path = book(TABLE, [], constant_memory=inline_strings)
    assert texts(path) == TEXTS
    assert next(Corpus(path).labelled("id")) == ("NA", "10")
    assert texts(book(TABLE[1:]), field="2") == TEXTS


def test_every_sheet_with_the_field_is_read(book):
    path = book([["Notes"]], TABLE, [["Title"], [], ["", "text"], ["", "a", "a note"]])
    with pytest.warns(InputWarning) as caught:
        assert texts(path) == [*TEXTS, "a"]
    assert [str(warning.message).partition(" (")[0] for warning in caught] == [
        "Sheets skipped that lack the field: 1",
        "Lines above the header skipped: 2",
    ]
    with pytest.raises(InputError, match=r"'Sheet2', row 1 has no field 'body'.*'id'"):
        texts(book([], TABLE), field="body")


def test_values_that_are_not_text_are_counted(book):
    with pytest.warns(InputWarning, match=r"without their cells' formats: 3 .*row 2"):
        assert texts(book([["text"], [7], [1.5], [True]])) == ["7", "1.5", "TRUE"]


def test_a_formula_gives_its_stored_text_or_an_error(book, tmp_path):
    formulas = [[{"formula": "=LOWER(A1)", "value": value}] for value in ("a", "b")]
    assert texts(book([["text"], formulas[0], ["c"], formulas[1]])) == ["a", "c", "b"]
    with pytest.raises(InputError, match="row 2: the formula '=D nice'"):
        texts(book([["text"], ["=D nice"]]))  # stored with the result 0
    workbook = openpyxl.Workbook()
    workbook.active.append(["text"])
    workbook.active.append(["=D nice"])  # stored with none
    workbook.save(tmp_path / "b.xlsx")
    with pytest.raises(InputError, match="row 2: the formula '=D nice'"):
        texts(tmp_path / "b.xlsx")


def test_a_wrong_stated_size_loses_no_row(book):
    def understate(name, data):
        assert (b'"A1:B8"' in data) == name.endswith("sheet1.xml")
        return data.replace(b'"A1:B8"', b'"A1"')

    assert texts(rewrite(book(TABLE), understate)) == TEXTS


def test_a_damaged_workbook_is_refused(book):
    for change in (lambda data: None, lambda data: data[:-30]):
        path = book(TABLE, TABLE)
        rewrite(path, lambda name, data, f=change: f(data) if "sheet2" in name else data)
        with pytest.raises(InputError, match="damaged"):
            texts(path)
    path.write_text("id,text\n1,a\n")
    with pytest.raises(InputError, match="not an xlsx workbook"):
        texts(path)


def test_a_folder_leaves_out_the_lock_file_of_an_open_workbook(book, tmp_path):
    book(TABLE)
    (tmp_path / "~$a.xlsx").write_bytes(b"\5owner")
    assert texts(tmp_path) == TEXTS
