import bz2
import csv
import gzip
import io
import json
import lzma
import re
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import pytest
from hypothesis import given
from hypothesis import strategies as st

import support
from tokkit import ConfigError, InputError, read_texts
from tokkit.corpus import InputWarning
from tokkit.corpus.readers import archives, sources
from tokkit.corpus.readers.lines import read_lines
from tokkit.corpus.readers.reader import Corpus
from tokkit.support import limits

pytestmark = pytest.mark.filterwarnings("error")

ROWS = ["NA", "007", "좋아요, 정말", ' a "b" ', "=1+1"]
COMPRESS = {
    ".gz": gzip.compress,
    ".xz": lzma.compress,
    ".bz2": bz2.compress,
    ".zst": import_module(archives._ZSTD).compress,
}


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_texts(path, **options))

    return read


def table(rows, header=("id", "text", "label"), **dialect):
    out = io.StringIO()
    writer = csv.writer(out, **{"lineterminator": "\n", **dialect})
    writer.writerows([header, *([number, text, 1] for number, text in enumerate(rows))])
    return out.getvalue()


def json_lines(rows):
    return "".join(json.dumps({"id": 1, "text": text}, ensure_ascii=False) + "\n" for text in rows)


SAMPLES = {
    "a.txt": "".join(f"{text}\n" for text in ROWS),
    "a.csv": table(ROWS),
    "a.tsv": table(ROWS, delimiter="\t"),
    "a.jsonl": json_lines(ROWS),
}


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r\r\n"),
        lambda text: text.removesuffix("\n"),
    ],
    ids=["clean", "bom", "crlf", "cr-crlf", "no-last-newline"],
)
def test_a_file_as_people_save_it_gives_the_clean_result(read, name, save):
    assert read(name, save(SAMPLES[name])) == ROWS


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp949"])
def test_another_encoding_must_be_named(read, name, encoding):
    content = SAMPLES[name].encode(encoding)
    with pytest.raises(InputError, match="encoding="):
        read(name, content)
    assert read(name, content, encoding=encoding) == ROWS


@pytest.mark.parametrize("text", ["plain words", "просто слова\nи ещё\n"])
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_that_is_also_valid_utf8_is_refused(read, text, encoding):
    with pytest.raises(InputError, match=f'encoding="{encoding}'):
        read("a.txt", text.encode(encoding))


def test_bad_bytes_are_reported_with_file_and_line(read, monkeypatch):
    monkeypatch.setattr(sources, "BLOCK_BYTES", 7)
    content = b"fine\n" * 40 + b"caf\xe9\n"
    with pytest.raises(InputError, match=r"a\.txt, line 41: not UTF-8"):
        read("a.txt", content)
    with pytest.raises(InputError, match=r"a\.txt, line 41: not cp949"):
        read("a.txt", content, encoding="cp949")


def test_a_utf8_mark_contradicts_another_encoding(read):
    with pytest.raises(InputError, match="byte order mark"):
        read("a.txt", "\ufeffcafé", encoding="cp1252")
    assert read("a.txt", "\ufeffcafé", encoding="utf-8") == ["café"]


def test_only_lf_and_crlf_end_a_line(read):
    text = "a\u2028b\x85c\x0cd\x0be\x1cf\rg\0h"
    assert read("a.txt", f"{text}\n\n \r\nz\ufeff\n") == [text, "", " ", "z\ufeff"]
    assert read("a.tsv", f"id\ttext\n1\t{text}\n") == [text]


@pytest.mark.parametrize("end", ["", "\r", "\n", "\r\n", "\r\n\n"])
def test_plain_lines_that_end_in_a_carriage_return_alone_are_refused(read, end):
    with pytest.raises(InputError, match="carriage return"):
        read("a.txt", "\r".join(ROWS) + end)


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.jsonl"])
@pytest.mark.parametrize("end", ["", "\r", "\n", "\r\n"])
@pytest.mark.parametrize("block", [5, 1000])
def test_rows_may_end_in_a_carriage_return_alone(read, monkeypatch, name, end, block):
    monkeypatch.setattr(sources, "BLOCK_BYTES", block)
    content = SAMPLES[name].rstrip("\n").replace("\n", "\r") + end
    assert read(name, content) == read("unnamed", content, field="text") == ROWS


def test_a_carriage_return_in_quotes_does_not_show_how_rows_end(read):
    assert read("a.csv", 'id,text\r1,"a\nb"\r2,"c\rd"\r') == ["a\nb", "c\nd"]
    assert read("a.jsonl", '{"text": "5\\" a\rb"}\n') == ['5" a\rb']


@pytest.mark.parametrize("texts", [["a\rb"], ["a\rb\rc", "d"]])
def test_as_many_carriage_returns_as_lines_get_a_warning(read, texts):
    with pytest.warns(InputWarning, match="Carriage returns kept as text"):
        assert read("a.txt", "\n".join(texts)) == texts


def test_doubled_carriage_returns(read):
    assert read("a.txt", "a\nb\r\r\nc\r") == ["a", "b", "c"]
    assert read("a.tsv", "id\ttext\n1\ta\r\r\n2\tb\r") == ["a", "b"]
    assert read("a.csv", table(["a\nb"]).replace("\n", "\r\r\n")) == ["a\nb"]
    assert read("a.txt", "a\r\r\nb\r\r\n", whole_file=True) == ["a\nb\n"]


@given(st.text("a한😀\r\n\ufeff"), st.integers(1, 5), st.sampled_from([None, "utf-16"]))
def test_lines_do_not_depend_on_where_blocks_end(text, size, encoding):
    data = text.encode(encoding or "utf-8")
    blocks = [data[at : at + size] for at in range(0, len(data), size)]
    line_end = "\r*\n" if re.match("[^\n]*\r\r\n", text) else "\r?\n"
    expected = re.split(line_end, text.removeprefix("\ufeff"))
    found = [line for lines in read_lines(blocks, "x", encoding) for line in lines.split()]
    assert found == (expected if expected[-1] else expected[:-1])


def test_the_hard_texts_survive_every_format_that_can_hold_them(read):
    texts = support.hard_texts()
    assert read("a.jsonl", json_lines(texts)) == texts
    unix = [text.replace("\r\n", "\n") for text in texts]
    assert read("a.csv", table(texts, quoting=csv.QUOTE_ALL)) == unix


def test_whole_file(read):
    assert read("a.json", "\ufeff[1,\r\n2]\n", whole_file=True) == ["[1,\n2]\n"]
    assert read("a.txt", "", whole_file=True) == [""]


@pytest.mark.parametrize("name", SAMPLES)
def test_an_empty_file_has_no_text(read, name):
    assert read(name, "") == []


@pytest.mark.parametrize("suffix", COMPRESS)
def test_archives(read, suffix):
    packed = COMPRESS[suffix](SAMPLES["a.jsonl"].encode())
    assert read(f"a.JSONL{suffix}", packed + packed) == ROWS + ROWS
    assert read("misnamed.jsonl", packed) == ROWS
    for damaged in (packed[:-3], packed[:20], b"", b"plain text, not compressed"):
        with pytest.raises(InputError, match="cut short"):
            read(f"a.jsonl{suffix}", damaged)


def test_files_that_are_not_text_are_refused(read):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        tar.add(support.FIXTURES / "corpus.txt", "corpus.txt")
    with pytest.raises(InputError, match="tar archive"):
        read("a.tar.gz", archive.getvalue())
    with pytest.raises(InputError, match="Git LFS"):
        read("a.txt", "version https://git-lfs.github.com/spec/v1\noid sha256:00\n")


def test_folders_and_globs_are_read_in_order_of_name(tmp_path):
    for name in ("b.txt", "a/z.txt", "c[1].txt", ".git/config", ".DS_Store"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    (tmp_path / "a/loop").symlink_to(tmp_path)
    assert list(read_texts(tmp_path)) == ["a/z.txt", "b.txt", "c[1].txt"]
    (tmp_path / "a/loop").unlink()
    assert list(read_texts(f"{tmp_path}/**")) == ["a/z.txt", "b.txt", "c[1].txt"]
    assert list(read_texts([tmp_path / "c[1].txt", f"{tmp_path}/b*"])) == ["c[1].txt", "b.txt"]


def test_mistakes_are_refused_before_any_reading(tmp_path):
    for paths, cause in [
        (tmp_path / "gone.txt", "gone.txt does not exist"),
        (tmp_path, "holds no file"),
        (f"{tmp_path}/*.txt", "matches no file"),
        ([], "No file"),
        ([None], "Expected a path"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_texts(paths)
    for options in ({"encoding": "utf-99"}, {"encoding": "hex"}, {"field": "a", "whole_file": 1}):
        with pytest.raises(ConfigError):
            read_texts("-", **options)


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.jsonl"])
def test_with_a_field_the_content_tells_the_format(read, name, monkeypatch):
    assert read("ratings.txt", SAMPLES[name], field="text") == ROWS
    piped = io.BufferedReader(io.BytesIO(gzip.compress(SAMPLES[name].encode())))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(piped))
    assert list(read_texts("-", field="text")) == ROWS


def test_a_field_in_plain_text_is_a_mistake_unless_other_files_have_fields(read, tmp_path):
    with pytest.raises(InputError, match="leave out field="):
        read("a.txt", SAMPLES["a.txt"], field="text")
    (tmp_path / "b.csv").write_text("text\nlast\n")
    assert list(read_texts(tmp_path, field="text")) == [*ROWS, "last"]


def test_json_lines_read_as_plain_text_get_a_warning(read):
    with pytest.warns(InputWarning, match="pass field="):
        assert len(read("a.txt", SAMPLES["a.jsonl"])) == len(ROWS)


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.jsonl"])
def test_a_missing_field_lists_the_ones_there(read, name):
    with pytest.raises(InputError, match=r"no field 'body'\. Its fields: 'id', 'text'"):
        read(name, SAMPLES[name], field="body")


@pytest.mark.parametrize(
    "content",
    [
        table(ROWS, delimiter=";"),
        table(ROWS, delimiter="\t"),
        table(ROWS, header=("ID", " Text ", "LABEL")),
        table(ROWS, quoting=csv.QUOTE_ALL),
        table(ROWS).replace("\n", ",\n"),
        table(ROWS, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    ],
)
def test_dialects_of_csv(read, content):
    assert read("a.csv", content) == ROWS


@pytest.mark.parametrize(
    ("name", "content", "count"),
    [
        ("a.csv", "Reviews, 2024\n\n" + SAMPLES["a.csv"], "above the header skipped: 2"),
        ("a.csv", "sep=;\n" + table(ROWS, delimiter=";"), "above the header skipped: 1"),
        ("a.tsv", "Reviews\t\t\n" + SAMPLES["a.tsv"], "above the header skipped: 1"),
        ("a.csv", SAMPLES["a.csv"] + "\n,,\n", r"Blank rows skipped: 2 \(first at .*line 7"),
        ("a.csv", SAMPLES["a.csv"] + "id,text,label\n", "Repeats of the header skipped: 1"),
        ("a.jsonl", "\n" + SAMPLES["a.jsonl"] + " \n", "Blank rows skipped: 2"),
    ],
)
def test_no_row_is_dropped_without_a_count(read, name, content, count):
    with pytest.warns(InputWarning, match=count):
        assert read(name, content) == ROWS


def test_a_value_equal_to_the_field_is_not_taken_for_the_header(read):
    with pytest.raises(InputError, match=r"too wide to be titles.*'kind', 'body'"):
        read("a.csv", "kind,body\nimage,a cat\ntext,hello\nimage,a dog\n")


@pytest.mark.parametrize(("name", "delimiter"), [("a.csv", ","), ("a.tsv", "\t")])
def test_empty_cells_and_quoted_line_breaks(read, name, delimiter):
    rows = ["", "two\n\nlines", "long " * 40_000, "tab\there"]
    assert read(name, table(rows, delimiter=delimiter).replace("\n", "\r\n")) == rows


@pytest.mark.parametrize(
    "rows",
    [
        ['"never closed', "second", "third"],
        ['"opened here', "second", 'closed here"'],
        ['"Great" they said', '5" tall', '"wrapped"', '""'],
    ],
)
@pytest.mark.parametrize("line", ["1\t{}\t0\n", "1\t0\t{}\n"])
def test_stray_quotes_in_a_tsv_are_text(read, rows, line):
    assert read("a.tsv", "".join(map(line.format, ["text", *rows]))) == rows


def test_a_tsv_that_could_be_read_both_ways_says_so(read):
    with pytest.warns(InputWarning, match="quotes were kept"):
        assert read("a.tsv", 'id\ttext\n1\t"Wow"\n') == ['"Wow"']


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "id,text\n1,a\n2,b, c\n", "line 3: the row has 3 cells"),
        ("a.csv", 'id,text\n1,"a\nb"\n2\n', "line 4: the row has 1 cells"),
        ("a.csv", 'id,text\n1,"open\n2,b\n', "line 2: a quote is not closed"),
        ("a.csv", "id,text\n1,a\r2,b\r", "carriage return"),
        ("a.csv", "text,text\na,b\n", "2 fields named 'text'"),
        ("a.tsv", 'id\ttext\n1\t"a\n2\tb\tc\n', "line 3: the row has 3 cells"),
        ("a.jsonl", '{"text": "a"}\n{"text": "b', "line 2: not JSON"),
        ("a.jsonl", '{"text": "a"}\n{"body": "b"}', "line 2 has no field 'text'"),
        ("a.jsonl", '{"text": [["a"]]}', "line 1: the field 'text' holds a value of type list"),
        ("a.jsonl", '{"text": "\\ud83d"}', "line 1: The text has a lone surrogate"),
        ("a.jsonl", '{"text": "a"}\n{"text": "b"}\r{"text": "c"}', "carriage return"),
        ("a.jsonl", "[" * 100_000, "nested too deeply"),
        ("a.jsonl", '{"text": "a"}\n["b"]', "line 2: expected a JSON object"),
    ],
    ids=lambda value: value[:20],
)
def test_a_damaged_row_is_named(read, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(name, content)


def test_null_is_an_empty_text_and_is_counted(read):
    with pytest.warns(InputWarning, match="Null values read as empty texts: 1"):
        assert read("a.jsonl", json_lines(["a", None])) == ["a", ""]


def test_parquet(read, tmp_path):
    arrow = pytest.importorskip("pyarrow")
    path = tmp_path / "b.parquet"
    columns = {"n": range(len(ROWS) * 100), "Text": ROWS * 100}
    import_module("pyarrow.parquet").write_table(arrow.table(columns), path, row_group_size=300)
    assert list(read_texts(path)) == ROWS * 100
    assert next(Corpus(path).labelled("n")) == ("NA", "0")
    for content, options, cause in [
        (path.read_bytes(), {"field": "body"}, "Its fields: 'n', 'Text'"),
        (path.read_bytes(), {"field": "n"}, "row 1: the field 'n' holds a value of type int"),
        (path.read_bytes()[:-9], {}, "cut short"),
    ]:
        with pytest.raises(InputError, match=cause):
            read("a.parquet", content, **options)


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_several_fields_of_each_row(tmp_path, name):
    (tmp_path / name).write_text(SAMPLES[name], encoding="utf-8")
    first = next(Corpus(tmp_path / name).labelled("ID"))
    assert first == ("NA", "0" if name == "a.csv" else "1")


def test_the_limit_on_one_text_counts_characters(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TEXT_CHARACTERS", 100)
    monkeypatch.setattr(sources, "BLOCK_BYTES", 16)
    assert read("a.txt", "a\n" + "한" * 100 + "\r\nb") == ["a", "한" * 100, "b"]
    for length in (101, 1000):
        with pytest.raises(InputError, match="line 2, is over the limit of 100 characters"):
            read("a.txt", "a\n" + "한" * length + "\n")
    with pytest.raises(InputError, match="over the limit"):
        read("a.txt", "a\n" * 51, whole_file=True)


@pytest.mark.parametrize(
    "content",
    [
        'id\ttext\tn\n1\t"open\t0\n2\tshort\n3\tclose"\t0\n',
        '"id"\t"text"\n1\t"open\n2\tmiddle\n3\tclose"\n',
        'id\ttext\n0\t"a ""b"""\n' + "0\tx\n" * 2001 + '1\t"open\n2\tmiddle\n3\tclose"\n',
    ],
    ids=["a short row", "a quoted header", "past the sample"],
)
def test_stray_quotes_never_swallow_rows_of_a_tsv(read, content):
    with pytest.raises(InputError, match="also reads as a row of its own"):
        read("a.tsv", content)
    assert read("a.csv", content)[-1].endswith("3\tclose")


@pytest.mark.parametrize("header", ['id,"long\nname",text', '"the\nid\n",n,text', 'id,5",text'])
def test_a_header_may_have_a_line_break_or_a_stray_quote(read, header):
    assert read("a.csv", f'{header}\n1,2,a\n3,4,"b"\n') == ["a", "b"]


@pytest.mark.parametrize("content", ["Text\nid;text\n1;a\n", "Text,\n,\nid,text\n1,a\n"])
def test_a_title_may_be_the_name_of_the_field(read, content):
    with pytest.warns(InputWarning, match="Lines above the header skipped"):
        assert read("a.csv", content) == ["a"]


def test_files_joined_with_their_byte_order_marks(read):
    assert read("a.jsonl", '\ufeff{"text": "a"}\n' * 2) == ["a", "a"]
    for table in ("id,text\n1,a\n", '"id","text"\n1,a\n', "text\na\n"):
        with pytest.warns(InputWarning, match="Repeats of the header skipped: 1"):
            assert read("a.csv", ("\ufeff" + table) * 2) == ["a", "a"]


def test_utf_16_is_refused_under_an_encoding_that_takes_any_byte(read):
    with pytest.raises(InputError, match='Pass encoding="utf-16", not cp1252'):
        read("a.txt", "abc\n".encode("utf-16"), encoding="cp1252")


@pytest.mark.parametrize("suffix", COMPRESS)
def test_a_damaged_later_stream_of_an_archive_is_refused(read, suffix):
    first, second = COMPRESS[suffix](b"a\n"), COMPRESS[suffix](b"b\n")
    assert read("a.txt" + suffix, first + second) == ["a", "b"]
    with pytest.raises(InputError, match="damaged"):
        read("a.txt" + suffix, first + b"?" + second * 20_000)


def test_an_indented_line_in_a_quoted_cell_is_no_row(read):
    assert read("a.tsv", 'id\ttext\n1\t"if a:\nb\n\tc"\n') == ["if a:\nb\n\tc"]


CODE = "def f():\n\treturn 1"


@pytest.mark.parametrize(
    "text",
    [CODE, "if a:\n\tb\n  \tc", 'a:\n\tprint("b")', "a\nb\tc", "a\rb", "a:" + "\n\tb" * 3000],
    ids=lambda text: text[:20],
)
@pytest.mark.parametrize("header", [("id", "text"), ("text", "id"), ("id", "text", "n")])
def test_a_tsv_from_the_csv_module_keeps_each_cell_whole(read, text, header):
    out, texts = io.StringIO(), ["first", text, "last"]
    writer = csv.DictWriter(out, header, restval="7", delimiter="\t")
    writer.writeheader()
    writer.writerows({"text": text} for text in texts)
    assert read("a.tsv", out.getvalue()) == texts


def test_a_tsv_whose_sample_ends_inside_a_cell(read):
    assert read("a.tsv", "id\ttext\n" + f'1\t"{CODE}"\n' * 1500) == [CODE] * 1500


@pytest.mark.parametrize("content", ['kind\ttext\nx\t"a\ny\tb"\n', 'text\n"a\nb"\n'])
def test_a_cell_that_could_be_two_rows_says_so(read, content):
    with pytest.warns(InputWarning, match="quotes were kept"):
        assert read("a.tsv", content) == ['"a', 'b"']


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("a.csv", 'text\n"Hello",\n', 2),
        ("a.csv", 'text\na\n1,"b, c"\n', 3),
        ("a.tsv", "text\na\nHello\t\n", 3),
        ("a.csv", "id,text\n1,a\n2,Hello,\n", 3),
        ("a.csv", "id,text\n1,Hello,\n2,b\n", 2),
        ("a.csv", "text,label\na,1\nb, c,\n", 3),
    ],
)
def test_a_delimiter_that_may_be_text_is_not_dropped(read, name, content, line):
    with pytest.raises(InputError, match=f"line {line}: the row has .* double quotes"):
        read(name, content)


def test_bare_commas_are_text_in_a_table_of_one_column(read):
    with pytest.warns(InputWarning, match=r"commas were read as text: 3 \(first at .*line 2"):
        texts = read("a.csv", 'text\nHello,\n"a, ""b""\nc"\nShe said "no, sir"\n,\n')
    assert texts == ["Hello,", 'a, "b"\nc', 'She said "no, sir"', ","]


def headerless(rows, **dialect):
    return table(rows, **dialect).partition("\n")[2]


@pytest.mark.parametrize(
    ("name", "delimiter"), [("a.csv", ","), ("a.csv", ";"), ("a.tsv", "\t"), ("a.txt", "\t")]
)
def test_a_table_with_no_header_is_read_by_column_number(read, name, delimiter):
    content = headerless(ROWS, delimiter=delimiter)  # its third row starts with "2"
    assert read(name, content, field="2") == ROWS
    assert read(name, "\ufeff" + content.replace("\n", "\r"), field="2") == ROWS
    with pytest.raises(InputError, match="has no field '9'"):
        read(name, content, field="9")


def test_a_table_with_no_header_may_have_a_space_after_each_delimiter(read):
    with pytest.warns(InputWarning, match="spaces after delimiters were dropped"):
        assert read("a.csv", '7, "a, b"\n8,"c,\nd"\n9, e\n', field="2") == ["a, b", "c,\nd", "e"]
    assert read("a.csv", "7, a\n8,b\n", field="2") == [" a", "b"]


def test_a_number_may_be_a_name_in_a_header(read):
    assert read("a.csv", "0,1\na,b\n", field="1") == ["b"]  # as pandas writes it
    assert read("a.csv", "id,1,2\n7,a,b\n", field="1") == ["a"]
    assert read("a.csv", "name,2024\na,b\n", field="2024") == ["b"]
    with pytest.warns(InputWarning, match="could be a header with the name '3'"):
        assert read("a.csv", "3,a,b\n4,c,d\n", field="3") == ["b", "d"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,body\n1,a\n2,b\n", "seems to start with a header"),
        ("kind,text\nx,a\n", "seems to start with a header"),
        ("Reviews,\nx,a\ny,b\n", "header or a title"),
        ("1,5;a\n2,5;b\n", "whether ',' or ';'"),
        ("1,a\n2,b, c\n3,d\n", "line 2: the row has 3 cells, but others have 2"),
    ],
)
def test_a_column_number_is_refused_where_it_could_misread(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read("a.csv", content, field="2")


def test_a_spare_delimiter_after_every_row_is_counted(read):
    with pytest.warns(InputWarning, match="spare last delimiter was dropped: 2"):
        assert read("a.csv", "id,text\n1,a,\n2,b,\n") == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "\ufeffa\n\ufeff\ufeffb, c\n"),
        ("a.csv", '\ufefftext,id\na,1\n\ufeff"b, c",2\n'),
        ("a.tsv", "\ufefftext\tid\na\t1\n\ufeffb, c\t2\n"),
    ],
)
def test_the_mark_of_a_joined_file_is_no_text(read, name, content):
    with pytest.warns(InputWarning, match="Byte order marks dropped.*: 1"):
        assert read(name, content) == ["a", "b, c"]


@pytest.mark.parametrize(
    ("name", "part", "seam"), [("a.txt", "a\nb", "b\ufeffa"), ("a.csv", "text\nb", "b\ufefftext")]
)
def test_files_joined_without_a_last_line_end_get_a_warning(read, name, part, seam):
    with pytest.warns(InputWarning, match="marks kept inside a line.*: 1 .*line 2"):
        assert seam in read(name, ("\ufeff" + part) * 2)


def test_a_joined_file_whose_lines_end_in_carriage_returns_gets_a_warning(read):
    with pytest.warns(InputWarning, match="Carriage returns kept.*: 2 .*line 10"):
        assert read("a.txt", "a\n" * 9 + "b\rc\rd\r")[-1] == "b\rc\rd"


def test_joined_tables_whose_headers_differ(read):
    with pytest.warns(InputWarning, match="Repeats of the header skipped: 1"):
        assert read("a.csv", "id,text\n1,a\nID,Text\n2,b\n") == ["a", "b"]
    with pytest.raises(InputError, match="line 3 repeats the header with its columns in another"):
        read("a.csv", "id,text\n1,a\ntext,id\nb,2\n")
    with pytest.warns(InputWarning, match="may repeat the header: 1"):
        assert read("a.csv", "text\na\ntext\n") == ["a", "text"]


def test_a_format_hidden_by_a_later_suffix_gets_a_warning(read):
    with pytest.warns(InputWarning, match=r"have \.csv inside their names"):
        read("a.csv.1", SAMPLES["a.csv"])
    assert read("a.csv.1", SAMPLES["a.csv"], field="text") == ROWS


def test_a_parquet_page_that_fails_its_checksum(read, tmp_path):
    arrow, path = pytest.importorskip("pyarrow"), tmp_path / "b.parquet"
    options = {"compression": "none", "write_statistics": False, "write_page_checksum": True}
    import_module("pyarrow.parquet").write_table(arrow.table({"text": ["hello"]}), path, **options)
    assert list(read_texts(path)) == ["hello"]
    with pytest.raises(InputError, match=r"damaged.*checksum"):
        read("a.parquet", path.read_bytes().replace(b"hello", b"jello"))


def test_the_limit_of_the_csv_module_is_neither_used_nor_changed(tmp_path, request):
    usual = csv.field_size_limit(50)
    request.addfinalizer(lambda: csv.field_size_limit(usual))
    path, text = tmp_path / "a.csv", "long " * 40_000
    path.write_text(table([text] * 20))
    unfinished = read_texts(path)
    assert next(unfinished) == text
    assert csv.field_size_limit() == 50
    with ThreadPoolExecutor(3) as pool:
        reading = [pool.submit(list, read_texts(path)) for _ in range(3)]
        while not all(future.done() for future in reading):
            assert csv.field_size_limit() == 50
    assert [future.result() for future in reading] == [[text] * 20] * 3


def test_an_empty_text_from_a_row_of_totals_is_counted(read):
    with pytest.warns(InputWarning, match=r"may be totals or units: 1 \(first at .*line 3"):
        assert read("a.csv", "id,day,n,text\n1,Mon,2,a\nTotal,,2,\n") == ["a", ""]
