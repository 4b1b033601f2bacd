"""JSON arrays, Arrow, and dotted fields."""

import gzip
import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

import support
from tokkit import InputError, read_texts
from tokkit.corpus import InputWarning
from tokkit.corpus.readers.fields import Tally, Wanted
from tokkit.corpus.readers.json_lines import json_records
from tokkit.corpus.readers.reader import Corpus
from tokkit.support import limits

pa = pytest.importorskip("pyarrow")
parquet = pytest.importorskip("pyarrow.parquet")
pytestmark = pytest.mark.filterwarnings("error")

KINDS = ["jsonl", "json", "parquet", "arrow", "feather"]
CHATS = [
    {"id": 1, "doc": {"Text": "a"}, "messages": [{"role": "u", "content": "b"}] * 2},
    {"id": 2, "doc": {"Text": "c"}, "messages": [{"role": "s", "content": "d"}]},
]


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, content):
    with open(name, "wb") as file:
        file.write(content.encode() if isinstance(content, str) else content)
    return name


def saved(name, records):
    kind = name.rpartition(".")[2]
    if kind == "json":
        return write(name, json.dumps(records, indent=1))
    if kind == "jsonl":
        return write(name, "\n".join(map(json.dumps, records)))
    table = pa.Table.from_pylist(records)
    if kind == "parquet":
        parquet.write_table(table, name)
        return name
    options = pa.ipc.IpcWriteOptions(compression="lz4" if kind == "feather" else None)
    new = pa.ipc.new_file if kind == "feather" else pa.ipc.new_stream
    with new(name, table.schema, options=options) as writer:
        writer.write_table(table, max_chunksize=300)
    return name


def texts(path, **options):
    return list(read_texts(path, **options))


@pytest.mark.parametrize("kind", KINDS)
def test_the_hard_texts_survive(kind):
    hard = [*support.hard_texts(), *map(str, range(700))]
    assert texts(saved(f"a.{kind}", [{"n": 1, "text": text} for text in hard])) == hard


@pytest.mark.parametrize("kind", KINDS)
def test_dotted_fields(kind):
    path = saved(f"a.{kind}", CHATS)
    assert texts(path, field="doc.text") == ["a", "c"]
    assert texts(path, field="messages.content") == ["b", "b", "d"]
    corpus = Corpus(path, field="messages.content")
    assert list(corpus.labelled("id")) == [("b", "1"), ("b", "1"), ("d", "2")]
    assert list(corpus.labelled("messages.role")) == [("b", "u"), ("b", "u"), ("d", "s")]
    with pytest.raises(InputError, match="holds 2 values"):
        list(Corpus(path, field="doc.text").labelled("messages.role"))
    for field, cause in [
        ("messages.body", "Its fields: 'messages.role', 'messages.content'"),
        ("messages", "type dict.*it has 'messages.role', 'messages.content'"),
        ("doc.text.more", "has no field 'doc.text.more'"),
        ("body.text", "Its fields: 'id', 'doc', 'messages'"),
    ]:
        with pytest.raises(InputError, match=cause):
            texts(path, field=field)


@pytest.mark.parametrize("kind", KINDS)
def test_a_name_with_a_dot_wins_over_a_path(kind):
    path = saved(f"a.{kind}", [{"a": {"b": "path", "c.d": ["x", "y"]}, "a.b": "name"}])
    assert texts(path, field="a.b") == ["name"]
    assert texts(path, field="a.c.d") == ["x", "y"]


@pytest.mark.parametrize("kind", KINDS)
def test_gaps_on_a_path_are_counted(kind):
    records = [{"m": [{"text": "a"}, {"call": "f"}]}, {"m": []}, {"m": None}]
    with pytest.warns(InputWarning) as caught:
        assert texts(saved(f"a.{kind}", records), field="m.text") == ["a", "", ""]
    assert [str(warning.message).partition(" (")[0] for warning in caught] == [
        "Null values read as empty texts: 2",
        "Rows skipped whose list of texts is empty: 1",
    ]


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3),
    max_leaves=4,
)


@given(
    st.lists(st.dictionaries(st.text(max_size=2), VALUES, max_size=3), max_size=4),
    st.integers(1, 9),
    st.sampled_from([None, 1]),
    st.booleans(),
)
def test_an_array_does_not_depend_on_where_blocks_end(records, size, indent, escapes):
    data = json.dumps(records, indent=indent, ensure_ascii=escapes).encode()
    blocks = (data[at : at + size] for at in range(0, len(data), size))
    assert [record for _, record in json_records(blocks, Wanted("", ["a"], Tally()))] == records


ARRAY = '[\n {"text": "a", "n": NaN},\n {"text": "é"}\n]\n'


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff\n" + ARRAY.replace("\n", "\r\n"),
        ARRAY.replace("\n", "\r"),
        gzip.compress(ARRAY.encode()),
        '[{"text": "a"}]\n[]\ufeff[{"text": "é"}]',
        '{\n "text": "a"\n}\n{\n "text": "é"\n}',
    ],
)
def test_json_as_people_save_it(content):
    assert texts(write("a.json", content)) == ["a", "é"]
    assert texts(write("a.txt", content), field="text") == ["a", "é"]


def test_an_array_of_strings_and_one_inside_an_object():
    assert texts(write("a.json", '["a", "b"]')) == ["a", "b"]
    document = json.dumps({"data": CHATS}, indent=2)
    assert texts(write("a.json", document), field="data.doc.text") == ["a", "c"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (ARRAY.replace("},", "}"), "line 3: not JSON"),
        (ARRAY + "]", "line 5: not JSON"),
        (ARRAY.encode("cp1252"), "line 3: not UTF-8"),
        (ARRAY.replace("é", "\\ud83d"), "item 2: The text has a lone surrogate"),
        ('[{"text": "a"}, 1]', "item 2: expected a JSON object"),
        ('["id", "a"]\n["id", "b"]', "more follows an array of strings"),
    ],
)
def test_a_damaged_array_is_refused(content, cause):
    with pytest.raises(InputError, match=cause):
        texts(write("a.json", content))


def test_an_array_cut_anywhere_is_refused():
    for end in range(1, len(ARRAY) - 1):
        with pytest.raises(InputError, match="cut short"):
            texts(write("a.json", ARRAY[:end]))


def test_an_array_is_streamed_and_only_its_items_have_a_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_TEXT_CHARACTERS", 300_000)
    path = write("a.json", json.dumps([{"text": "a" * 5000}] * 4000))
    tracemalloc.start()
    total = sum(map(len, read_texts(path)))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (total, peak < total / 3) == (20_000_000, True)
    with pytest.raises(InputError, match="an item is over the limit"):
        texts(write("a.json", '[{"text": "' + "a" * 1_000_000))


@pytest.mark.parametrize("name", ["a.arrow", "a.feather"])
def test_arrow_that_is_cut_or_misnamed_is_refused(name, tmp_path):
    data = (tmp_path / saved(name, [{"text": "hello"}])).read_bytes()
    for end in range(0, len(data), 4):
        with pytest.raises(InputError, match="cut short"):
            texts(write(name, data[:end]))
    with pytest.raises(InputError, match="is Arrow"):
        texts(write("a.bin", data))
    with pytest.raises(InputError, match="Git LFS"):
        texts(write(name, "version https://git-lfs.github.com/spec/v1\n"))


def test_joined_and_damaged_arrow_streams(tmp_path):
    data = (tmp_path / saved("a.arrow", [{"text": "hello"}])).read_bytes()
    assert texts(write("a.arrow", data * 2)) == ["hello"] * 2
    with pytest.raises(InputError, match="damaged"):
        texts(write("a.arrow", data.replace(b"\5\0\0\0hello", b"\5\0\0\x7fhello")))


def test_a_folder_from_save_to_disk_gives_only_the_shards_that_it_lists(tmp_path):
    shards = ["data-00000-of-00002.arrow", "data-00001-of-00002.arrow"]
    for name in [*shards, "data-00000-of-00001.arrow", "cache-0123456789abcdef.arrow"]:
        saved(name, [{"text": name}])
    write("state.json", json.dumps({"_data_files": [{"filename": name} for name in shards]}))
    write("dataset_info.json", "{}")
    with pytest.warns(InputWarning, match="Left out"):
        assert texts(tmp_path) == shards
    (tmp_path / shards[1]).unlink()
    with pytest.raises(InputError, match=f"{shards[1]} is missing"):
        texts(tmp_path)
