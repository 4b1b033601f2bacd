"""Which files are read: never one that only stands beside the corpus, and never the output."""

import subprocess
import sys
from pathlib import Path

import pytest

import support
import tokkit
from tokkit import InputError, read_texts
from tokkit.cli.app import run
from tokkit.corpus import InputWarning, WordCounts

ROW = '{"text": "a"}\n'


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()


def write(name, content="other\n"):
    Path("data", name).parent.mkdir(parents=True, exist_ok=True)
    Path("data", name).write_text(content)


@pytest.mark.parametrize(
    "name",
    [
        "README.md",
        "sub/readme.txt",
        "LICENSE",
        "LICENSE-DATA.txt",
        "load.py",
        "dataset_info.json",
        "state.json",
        "_temporary/0/part-0.jsonl",
        "_common_metadata",
    ],
)
@pytest.mark.parametrize("paths", ["data", "data/**", "data/*"])
def test_what_describes_the_data_is_left_out_and_listed(name, paths):
    write("part-0.jsonl", ROW)
    write(name, ROW)
    with pytest.warns(InputWarning, match=f"Left out of .*{name}"):
        assert list(read_texts(paths)) == ["a"]
    assert len(list(read_texts(["data/part-0.jsonl", f"data/{name}"], field="text"))) == 2


@pytest.mark.filterwarnings("error")
def test_data_with_such_a_name_is_read():
    write("README.md", "r\n")
    write("__init__.py", "i\n")
    assert list(read_texts("data")) == ["r", "i"]
    write("license.jsonl", ROW)
    write("_id=1/b.txt", "b\n")
    assert len(list(read_texts("data", whole_file=True))) == 4
    assert list(read_texts(["data/*.md", "data/_id=1", "data/*.jsonl"])) == ["r", "b", "a"]
    write("_temporary/c.txt", "c\n")
    assert list(read_texts("data/_temporary")) == ["c"]


@pytest.mark.parametrize(
    "line",
    [
        "train bpe data -o data/t1.tokkit",
        "train bpe data -o data/t1 --format tokkit",
        "train bpe data -o data/t1.json",
        "train bpe data -o data/t1.model",
        "train bbpe data -o data/t1.tiktoken",
        "train wordpiece data -o data/bert/ --format bert --vocab-size 22",
        "train bbpe data -o data/hf/ --format huggingface",
        "count bpe data -o data/all.counts",
        "count bpe data -o data/words",
        "pack t.tokkit data -o data/packed",
        "lm t.tokkit data -o data/ngrams.txt",
        "compare t.tokkit --text data --html data/report.html",
        "prune t.tokkit data --vocab-size 300 -o data/p.tokkit --id-map data/map.json",
    ],
)
def test_what_tokkit_wrote_into_a_folder_is_not_read_back(line):
    write("a.txt", "the cat sat\non the mat\n")
    support.trained("bbpe", vocab_size=400).save("t.tokkit")
    if "bpe data" in line and line.startswith("train"):
        line += " --set merges=3"
    assert run(line.split()) == run(line.split()) == 0
    with pytest.warns(InputWarning, match="Left out of data"):
        assert list(read_texts("data")) == ["the cat sat", "on the mat"]


def test_counts_are_added_only_when_named(capsys):
    write("a.txt", "one\ntwo\n")
    for _ in range(2):
        assert run(["count", "bpe", "data", "-o", "data/all.counts"]) == 0
    assert WordCounts.load("data/all.counts").texts == 2
    assert run(["count", "bpe", "data/*.counts", "data/all.counts", "-o", "b.counts"]) == 0
    assert WordCounts.load("b.counts").texts == 4
    Path("data/a.txt").unlink()
    assert run(["count", "bpe", "data", "-o", "b.counts"]) == 2
    assert "To read all.counts, name each" in capsys.readouterr().err


def test_a_text_in_the_folder_is_not_written_over(capsys):
    write("a.txt")
    assert run(["count", "bpe", "data", "-o", "data/a.txt"]) == 2
    assert "part of the input" in capsys.readouterr().err


def command(line, **streams):
    support.trained("bbpe", vocab_size=400).save("t.tokkit")
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
    arguments = [sys.executable, "-m", "tokkit", *line.split()]
    return subprocess.run(arguments, text=True, timeout=60, **streams)


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_an_output_in_the_folder_is_left_out(stream):
    write("a.txt", "one\n")
    with open("data/ids.txt", "w") as output:
        result = command("encode t.tokkit data", **{stream: output})
    written = Path("data/ids.txt").read_text()
    ids, message = (written, result.stderr) if stream == "stdout" else (result.stdout, written)
    assert ids == " ".join(map(str, tokkit.load("t.tokkit").encode("one"))) + "\n"
    assert "Left out of data" in message and "ids.txt" in message


@pytest.mark.parametrize(
    "line", ["encode t.tokkit link", "decode t.tokkit data/f", "encode t.tokkit"]
)
def test_an_input_that_is_appended_to_is_refused(line):
    write("f", "1 2\n")
    Path("link").symlink_to("data/f")
    with open("data/f") as same, open("data/f", "a") as output:
        result = command(line, stdin=same, stdout=output)
    assert result.returncode == 2 and "where the output goes" in result.stderr
    assert Path("data/f").read_text() == "1 2\n"


def test_a_folder_with_only_the_output_has_no_texts(monkeypatch):
    with open("data/ids.txt", "w") as output, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", output)
        with pytest.raises(InputError, match="holds no file of texts"):
            read_texts("data")


def test_a_file_of_ids_as_people_save_it(capsys):
    tokenizer = support.trained("bbpe", vocab_size=400)
    tokenizer.save("t.tokkit")
    Path("joined").write_bytes("\ufeff70 71\r\r\n".encode() * 2)
    assert run(["decode", "t.tokkit", "joined"]) == 0
    assert capsys.readouterr().out == f"{tokenizer.decode([70, 71])}\n" * 2
    Path("mac").write_bytes(b"70\r71\r")
    assert run(["decode", "t.tokkit", "mac"]) == 2
    assert "carriage return" in capsys.readouterr().err
