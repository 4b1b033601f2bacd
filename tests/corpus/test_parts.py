"""Packing in parts gives what one reader of the whole corpus does, whoever reads each part."""

import base64
import gzip
import json
import os
import shutil
import warnings
from pathlib import Path

import pytest

import support
import tokkit
from tokkit.cli.app import run
from tokkit.corpus import open_packed, pack
from tokkit.corpus.packs import folder as pack_folder
from tokkit.corpus.packs import packing
from tokkit.corpus.readers import batches, parts
from tokkit.corpus.readers.reader import Corpus

PLAIN = b"".join(b"line %d of the text\n" % number for number in range(40))
JSON = b"".join(b'{"id": %d, "text": "a\\nb %d"}\n' % (number, number) for number in range(30))
MARK = "\ufeff".encode()
FILES = {
    "marks.txt": MARK + PLAIN + MARK + PLAIN + b"in" + MARK + b"side\nlast",
    "crlf.txt": PLAIN.replace(b"\n", b"\r\n") + b"last\r",
    "crowded.txt": b"a\nb\rc\n" + PLAIN + b"a\rb\rc\n" + PLAIN + b"d\re\rf\n",
    "returns.txt": b"a\n" + PLAIN.replace(b" of", b"\rof") + b"b\r\rc\n",
    "few_returns.txt": PLAIN * 2 + PLAIN.replace(b" of", b"\rof"),
    "mac.txt": PLAIN.replace(b"\n", b"\r"),
    "bad.txt": PLAIN * 2 + b"\xff\n" + PLAIN,
    "json.txt": JSON,
    "packed.txt": gzip.compress(PLAIN, compresslevel=0),
    "wide.txt": PLAIN.decode().encode("utf-16-le"),
    "clean.jsonl": MARK + JSON.replace(b"\n", b"\r\n"),
    "odd.jsonl": JSON + b'\n{"text": null}\n' + MARK + JSON + b'{"TEXT": ["a", "b"]}\n\n',
    "mac.jsonl": JSON.replace(b"\n", b"\r", 1),
    "bad.jsonl": JSON * 2 + b'{"text": "a\n' + JSON,
    "half.jsonl": JSON + b'{"text": "\\ud83d"}',
    "array.json": b"[\n" + JSON.replace(b"}\n", b"},\n") + b'{"text": ""}]',
    "table.csv": b"text\n" + PLAIN,
}


@pytest.fixture(scope="module")
def tokenizer():
    return support.trained("bbpe", vocab_size=300)


@pytest.fixture(autouse=True)
def small_parts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(packing, "SMALLEST_PART", 1)
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    for name, data in FILES.items():
        Path(name).write_bytes(data)


def outcome(call):
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            return call(), [str(warning.message) for warning in caught]
        except tokkit.InputError as error:
            return str(error)


def content(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def stop_at_shard(monkeypatch, stop, call):
    def admit(folder, staged, shard, number, real=pack_folder.admit):
        if number == stop:
            raise KeyboardInterrupt
        return real(folder, staged, shard, number)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(pack_folder, "admit", admit)
        call()


@pytest.mark.parametrize("name", FILES)
def test_texts_warnings_and_errors_are_those_of_one_reader(name, tokenizer, monkeypatch):
    Path("a.txt").write_text("small")
    files = ["a.txt", "a.txt", name, name, "a.txt"]
    found = outcome(lambda: [i.tolist() for i in pack(tokenizer, files, "out", shard_size=100)])
    monkeypatch.setattr(batches, "json_texts", lambda lines, field: None)
    assert found == outcome(lambda: tokenizer.encode_batch(list(tokkit.read_texts(files))))


@pytest.mark.filterwarnings("ignore::tokkit.corpus.InputWarning")
def test_the_files_do_not_depend_on_who_reads(tokenizer, monkeypatch):
    files = ["odd.jsonl", "table.csv", "marks.txt"]
    pack(tokenizer, files, "one", shard_size=100, threads=1)
    pack(tokenizer, files, "three", shard_size=100, threads=3)
    monkeypatch.setattr(parts.Part, "is_visible", lambda part: False)
    pack(tokenizer, files, "here", shard_size=100)
    assert content("one") == content("three") == content("here")
    assert len(json.loads(content("one")["manifest.json"])["parts"]) == 5 + 1 + 4


@pytest.mark.parametrize("stop", [0, 1, 4, 9])
def test_a_resumed_run_has_the_same_files_and_warnings(tokenizer, monkeypatch, stop):
    def packed(folder):
        return len(pack(tokenizer, ["odd.jsonl", "marks.txt"], folder, shard_size=100))

    stop_at_shard(monkeypatch, stop, lambda: packed("out"))
    assert outcome(lambda: packed("out")) == outcome(lambda: packed("whole"))
    assert content("out") == content("whole")


def write_parquet(texts):
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    table = pyarrow.table({"id": range(len(texts)), "text": pyarrow.array(texts).view("string")})
    parquet.write_table(table, "a.parquet", row_group_size=7, compression="none")


@pytest.mark.parametrize("odd", [b"plain", None, b"\xff"])
def test_parquet_is_cut_at_row_groups(tokenizer, odd):
    write_parquet([*PLAIN.splitlines(), odd, b"last"])
    files = ["a.parquet", "odd.jsonl", "a.parquet"]
    corpus = Corpus("a.parquet")
    cut = [part.spans[0] for part in parts.divide(corpus, parts.spans_of(corpus), 1)]
    assert [span.row_groups for span in cut] == [range(n, n + 1) for n in range(6)]
    stored = [b"".join(span.stored(within=span.within)) for span in cut]
    assert b"".join(stored) == Path("a.parquet").read_bytes()
    assert all(b"line %d of" % (7 * n + 3) in data for n, data in enumerate(stored))
    found = outcome(lambda: [i.tolist() for i in pack(tokenizer, files, "out", shard_size=100)])
    assert found == outcome(lambda: tokenizer.encode_batch(list(tokkit.read_texts(files))))


def test_a_nested_column_is_cut_beside_an_encrypted_one(tokenizer):
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    encryption = pytest.importorskip("pyarrow.parquet.encryption")

    class Keys(encryption.KmsClient):
        def wrap_key(self, key, name):
            return base64.b64encode(key)

    settings = encryption.EncryptionConfiguration(
        footer_key="f", column_keys={"k": ["secret"]}, plaintext_footer=True
    )
    keys = encryption.CryptoFactory(lambda connection: Keys())
    locked = keys.file_encryption_properties(encryption.KmsConnectionConfig(), settings)
    table = pyarrow.table({"secret": ["x", "y"], "Chat": [[{"says": "a"}], [{"says": "b"}]]})
    parquet.write_table(table, "a.parquet", row_group_size=1, encryption_properties=locked)
    packed = pack(tokenizer, "a.parquet", "out", shard_size=1, field="chat.says")
    assert [ids.tolist() for ids in packed] == tokenizer.encode_batch(["a", "b"])
    assert len(json.loads(content("out")["manifest.json"])["parts"]) == 2
    with pytest.raises(tokkit.InputError, match="decrypt"):
        pack(tokenizer, "a.parquet", "other", shard_size=1, field="secret")


def test_parquet_resumes_unless_it_changed(tokenizer, monkeypatch):
    def packed(folder, threads=2):
        pack(tokenizer, "a.parquet", folder, shard_size=200, threads=threads)
        return content(folder)

    write_parquet(PLAIN.splitlines())
    stop_at_shard(monkeypatch, 2, lambda: packed("out"))
    write_parquet(PLAIN.replace(b"line 3 ", b"LINE 3 ").splitlines())
    with pytest.raises(tokkit.ConfigError, match=r"a\.parquet has changed"):
        packed("out")
    write_parquet(PLAIN.splitlines())
    assert packed("out") == packed("whole", threads=1)


def test_a_change_in_a_later_range_is_refused(tokenizer):
    pack(tokenizer, "crlf.txt", "out", shard_size=50)
    Path("crlf.txt").write_bytes(FILES["crlf.txt"].replace(b"last", b"LAST"))
    with pytest.raises(tokkit.ConfigError, match=r"crlf\.txt has changed"):
        pack(tokenizer, "crlf.txt", "out", shard_size=50)


def test_small_files_are_not_checked_again_for_each_shard(tokenizer, monkeypatch):
    Path("a.txt").write_text("a line of text")
    monkeypatch.setattr(packing, "SMALLEST_PART", 1 << 20)
    checks, stamp = [], parts._stamp
    monkeypatch.setattr(parts, "_stamp", lambda path: checks.append(path) or stamp(path))
    pack(tokenizer, ["a.txt"] * 30, "out", shard_size=1)
    assert len(checks) <= 4 * 30


def test_an_unfinished_folder_of_version_1_resumes():
    shutil.copytree(support.FIXTURES / "formats/packed-1", "old")
    tokenizer = tokkit.load(support.FIXTURES / "formats/tokkit-1.tokkit")
    shards, manifest = content("old"), json.loads(Path("old/manifest.json").read_text())
    lines = [manifest | {"texts": 0, "tokens": 0, "shards": []}, manifest["shards"][0]]
    Path("old/unfinished.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    for name in ("manifest.json", "00001.ids.npy"):
        Path("old", name).unlink()
    source = Path(manifest["inputs"][0]["name"])
    source.write_text("the cat\n\na hat\n")
    pack(tokenizer, source, "old", shard_size=manifest["shard_size"])
    assert content("old") | {"manifest.json": b""} == shards | {"manifest.json": b""}


def test_version_2_opens():
    tokenizer = tokkit.load(support.FIXTURES / "formats/tokkit-1.tokkit")
    packed = open_packed(support.FIXTURES / "formats/packed-2", verify=True)
    assert [ids.tolist() for ids in packed] == tokenizer.encode_batch(["the cat", "", "a hat"])


def test_the_command_exports_beside_its_folder(tokenizer, capsys):
    tokenizer.save("t.tokkit")
    line = ["pack", "t.tokkit", "table.csv", "-o", "v1.2/", "--export"]
    assert run([*line, "megatorn"]) == 2 and not Path("v1.2").exists()
    assert run([*line, "megatron"]) == 0
    expected = [path.read_bytes() for path in open_packed("v1.2").export("other")]
    assert [Path(name).read_bytes() for name in ("v1.2.bin", "v1.2.idx")] == expected


@pytest.mark.parametrize("name", ["out.bin", "out.idx"])
def test_the_command_replaces_no_file_but_its_own_export(tokenizer, capsys, name):
    tokenizer.save("t.tokkit")
    line = ["pack", "t.tokkit", "table.csv", "-o", "out"]
    Path(name).write_text("mine")
    assert run([*line, "--export", "megatron"]) == 2 and not Path("out").exists()
    assert run(line) == 0
    assert run([*line, "--export", "megatron"]) == 2
    assert f"{name}, which is no export of out" in capsys.readouterr().err
    assert Path(name).read_text() == "mine"


@pytest.mark.filterwarnings("ignore::tokkit.corpus.InputWarning")
def test_an_export_inside_the_corpus_is_no_part_of_it(tokenizer):
    tokenizer.save("t.tokkit")
    Path("data").mkdir()
    Path("data/own.bin").write_text("a text")
    line = ["pack", "t.tokkit", "data", "-o", "data/out", "--export", "megatron"]
    assert run(line) == run(line) == 0
    assert list(tokkit.read_texts("data")) == ["a text"]


def test_a_sweep_says_that_it_needs_texts(capsys):
    assert run(["count", "bpe", "table.csv", "-o", "a.counts"]) == 0
    assert run(["train", "bpe", "a.counts", "--sweep", "40,50"]) == 2
    assert "not in a sweep" in capsys.readouterr().err
