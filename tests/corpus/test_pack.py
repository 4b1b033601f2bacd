import hashlib
import json
import pickle
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import support
import tokkit
from tokkit.cli.app import run
from tokkit.corpus import open_packed
from tokkit.corpus.packs import folder as pack_folder
from tokkit.corpus.readers import sources
from tokkit.plugin import AddedToken

END = "<|end|>"
TEXTS = [*support.corpus()[:60], "", f"typed {END}"]


@pytest.fixture(scope="module")
def tokenizer():
    return support.trained("bbpe", vocab_size=400, special_tokens=(END,))


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch, tokenizer):
    monkeypatch.chdir(tmp_path)
    tokenizer.save("t.tokkit")
    (tmp_path / "a.txt").write_text("\n".join(TEXTS), encoding="utf-8")


def command(folder, *more, files=("a.txt",), source="t.tokkit"):
    return ["pack", source, *files, "-o", folder, "--shard-size", "600", *more]


def content(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def rows(folder):
    return [ids.tolist() for ids in open_packed(folder, verify=True)]


def test_each_text_comes_back_with_its_end_token(tokenizer, tmp_path):
    assert run(command("out", "--end-token", END)) == 0
    end = tokenizer.special_tokens[END]
    expected = [[*ids, end] for ids in tokenizer.encode_batch(TEXTS)]
    assert rows("out") == expected
    packed = pickle.loads(pickle.dumps(open_packed("out")))
    assert (len(packed), packed.tokens) == (len(TEXTS), sum(map(len, expected)))
    assert packed.fingerprint == tokenizer.fingerprint
    assert packed[-1].tolist().count(end) == 1
    assert packed[np.int64(3)].dtype == np.uint16
    assert [ids.tolist() for ids in packed[5:40:7]] == expected[5:40:7]
    with pytest.raises(IndexError):
        packed[len(TEXTS)]
    shards = json.loads((tmp_path / "out/manifest.json").read_text())["shards"]
    assert len(shards) > 3
    paths = [tmp_path / "out" / shard["ids"]["name"] for shard in shards]
    assert np.concatenate(list(map(np.load, paths))).tolist() == [i for r in expected for i in r]
    assert shards[0]["ids"]["sha256"] == hashlib.sha256(paths[0].read_bytes()).hexdigest()


@pytest.mark.parametrize(("highest", "dtype"), [(65535, np.uint16), (65536, np.uint32)])
def test_ids_are_as_wide_as_they_need(tokenizer, highest, dtype):
    wide = replace(tokenizer.spec, added_tokens=(AddedToken(id=highest, content="<far>"),))
    tokkit.Tokenizer(wide).save("wide.tokkit")
    assert run(command("out", "--end-token", "<far>", source="wide.tokkit")) == 0
    ids = open_packed("out")[0]
    assert (ids.dtype, ids[-1]) == (dtype, highest)


def test_rows_of_json_keep_their_line_breaks(tokenizer, tmp_path):
    texts = ["a\nb", "", END]
    (tmp_path / "b.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in texts))
    assert run(command("out", "--allowed-special", "all", files=["b.jsonl", "a.txt"])) == 0
    assert rows("out") == tokenizer.encode_batch(texts + TEXTS, allowed_special="all")


def test_files_depend_on_neither_threads_nor_blocks(tmp_path, monkeypatch):
    assert run(command("one", "--threads", "1")) == 0
    monkeypatch.setattr(sources, "BLOCK_BYTES", 333)
    assert run(command("many", "--threads", "3")) == 0
    assert content(tmp_path / "one") == content(tmp_path / "many")


# Dies with no clean-up just before the nth call that changes the folder.
KILL = """
import os, sys
from tokkit.cli.app import run
steps = int(sys.argv[1])
def hook(event, arguments):
    global steps
    if event in ("open", "os.rename", "os.remove") and "out" in str(arguments[0]).split("/"):
        steps -= 1
        if steps == 0:
            os._exit(9)
import tokkit.corpus.packs.packing
tokkit.load("t.tokkit")
while True:
    sys.stdin.readline() or sys.exit()
    if os.fork() == 0:
        sys.addaudithook(hook)
        os._exit(run(sys.argv[2:]))
    print("status", os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
    steps += 1
"""


def test_killed_at_any_step_a_rerun_gives_identical_files(tmp_path):
    (tmp_path / "a.txt").write_text("\n".join(TEXTS[:16]), encoding="utf-8")
    assert run(command("whole")) == 0
    whole, kills = content(tmp_path / "whole"), 0
    line = [sys.executable, "-c", KILL, "1", *command("out")]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as killer:
        while print(file=killer.stdin, flush=True) or killer.stdout.readline() == "status 9\n":
            kills += 1
            if (tmp_path / "out/manifest.json").exists():
                assert rows("out") == rows("whole")
            else:
                with pytest.raises(tokkit.FormatError):
                    open_packed("out")
            assert run(command("out")) == 0
            assert content(tmp_path / "out") == whole
            shutil.rmtree("out")
        killer.communicate()
    assert kills > 15


def stop_after_two_shards(monkeypatch):
    record = pack_folder.record

    def full_disk(folder, shard):
        if "00002.ids" in repr(shard):
            with (folder / "unfinished.jsonl").open("a") as journal:
                journal.write('{"texts": 1')
            raise OSError(28, "No space left on device")
        record(folder, shard)

    with monkeypatch.context() as patch:
        patch.setattr(pack_folder, "record", full_disk)
        assert run(command("out")) == 2


def test_after_a_full_disk_the_finished_shards_are_kept(tmp_path, monkeypatch, capsys):
    stop_after_two_shards(monkeypatch)
    assert "No space left on device" in capsys.readouterr().err
    with pytest.raises(tokkit.FormatError, match="unfinished"):
        open_packed("out")
    kept = (tmp_path / "out/00001.ids.npy").stat()
    assert run(command("out")) == run(command("whole")) == 0
    assert content(tmp_path / "out") == content(tmp_path / "whole")
    assert (tmp_path / "out/00001.ids.npy").stat().st_mtime_ns == kept.st_mtime_ns


def test_a_write_that_the_system_refuses_leaves_no_partial_shard(tmp_path):
    limit = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (1000, 1000)); import tokkit.cli"
    line = [sys.executable, "-B", "-c", f"{limit}; tokkit.cli.main()", *command("out")]
    result = subprocess.run(line, capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert list(content(tmp_path / "out")) == ["unfinished.jsonl"]
    assert run(command("out")) == run(command("whole")) == 0
    assert content(tmp_path / "out") == content(tmp_path / "whole")


@pytest.mark.parametrize("finished", [False, True])
def test_another_plan_is_refused(tmp_path, monkeypatch, capsys, finished):
    stop_after_two_shards(monkeypatch)
    assert not finished or run(command("out")) == 0
    before = content(tmp_path / "out")
    support.trained("char").save("other.tokkit")

    def refused(line, cause):
        assert run(line) == 2
        assert cause in capsys.readouterr().err
        assert content(tmp_path / "out") == before

    refused(command("out", source="other.tokkit"), "another tokenizer")
    refused(command("out", "--end-token", END), "end_id=None")
    refused(command("out", files=["a.txt", "a.txt"]), "other input")
    (tmp_path / "a.txt").write_text("\n".join(TEXTS).replace("typed", "TYPED"), encoding="utf-8")
    refused(command("out"), "a.txt has changed")


def test_damage_is_found_and_mended(tmp_path):
    assert run(command("out")) == 0
    whole, shard = content(tmp_path / "out"), tmp_path / "out/00001.ids.npy"
    for damaged, verify in (
        (shard.read_bytes()[:-2], False),
        (shard.read_bytes()[:-1] + b"!", True),
    ):
        shard.write_bytes(damaged)
        with pytest.raises(tokkit.FormatError, match=r"00001\.ids\.npy"):
            open_packed("out", verify=verify)
        assert run(command("out")) == 0
        assert content(tmp_path / "out") == whole


def test_mistakes_leave_nothing_behind(tmp_path, capsys):
    (tmp_path / "empty.txt").touch()
    (tmp_path / "bad.txt").write_bytes(b"a\n\xff\n")
    before = content(tmp_path)
    for line, cause in [
        (command("out", files=["empty.txt"]), "corpus is empty"),
        (command("out", files=["bad.txt"]), "bad.txt, line 2"),
        (command("out", "--end-token", "<end>"), f"Did you mean '{END}'"),
        (command("out", "--ray-address", "auto"), "needs --engine ray"),
        (command("a.txt"), "is a file"),
        (command(".", files=[str(support.FIXTURES / "corpus.txt")]), "holds other files"),
    ]:
        assert run(line) == 2
        assert cause in capsys.readouterr().err
        assert content(tmp_path) == before


def test_two_packs_do_not_share_a_folder(tmp_path, capsys):
    (tmp_path / "out").mkdir()
    with pack_folder.locked(tmp_path / "out"):
        assert run(command("out")) == 2
    assert "Another `tokkit pack`" in capsys.readouterr().err


def test_the_output_may_lie_inside_the_input_folder(tmp_path):
    (tmp_path / "data").mkdir()
    shutil.move("a.txt", "data")
    line = command("data/out", files=["data"])
    assert run(line) == run(line) == 0
    assert len(open_packed("data/out")) == len(TEXTS)


def test_version_1_opens_and_a_newer_one_is_refused(tmp_path):
    shutil.copytree(support.FIXTURES / "formats/packed-1", "old")
    tokenizer = tokkit.load(support.FIXTURES / "formats/tokkit-1.tokkit")
    assert rows("old") == tokenizer.encode_batch(["the cat", "", "a hat"])
    assert open_packed("old").fingerprint == tokenizer.fingerprint
    manifest = tmp_path / "old/manifest.json"
    text = manifest.read_text()
    for changed, cause in [
        (text.replace('"tokkit_packed": 1', '"tokkit_packed": 3'), "newer tokkit"),
        (text.replace("00000.ids", "../00000.ids"), "damaged"),
        (text[:-20], "cut short"),
    ]:
        manifest.write_text(changed)
        with pytest.raises(tokkit.FormatError, match=cause):
            open_packed("old")


def test_new_input_inside_the_packed_folder_is_not_passed_over(tmp_path, capsys):
    tok, text, folder = (str(tmp_path / name) for name in ("t.tokkit", "a.txt", "packed"))
    support.trained("bbpe").save(tok)
    (tmp_path / "a.txt").write_text("one")
    assert run(["pack", tok, text, "-o", folder]) == 0
    (tmp_path / "packed" / "b.txt").write_text("two")
    assert run(["pack", tok, text, f"{folder}/b.txt", "-o", folder]) == 2
    assert "other input" in capsys.readouterr().err
