import io
import json
import re
import shlex
import shutil
import sys
from importlib.metadata import EntryPoint

import pytest

import support
import tokkit
from tokkit.cli.app import COMMANDS, run
from tokkit.cli.options import Stored
from tokkit.contracts.registry import Registry
from tokkit.corpus import WordCounts
from tokkit.support.terminal import printable


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TOKKIT_DEBUG", raising=False)
    shutil.copy(support.FIXTURES / "corpus.txt", "corpus.txt")


@pytest.fixture
def tokenizer():
    tokenizer = support.trained("bbpe", vocab_size=400, special_tokens=("<|end|>",))
    tokenizer.save("t.tokkit")
    return tokenizer


@pytest.fixture
def cli(capsys, monkeypatch):
    def cli(line, stdin="", status=0):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        found = run(line.split())
        out, err = capsys.readouterr()
        assert found == status, err
        return err if status else out

    return cli


def test_help_covers_every_command(cli):
    overview = cli("--help")
    for name in COMMANDS:
        assert f"\n  {name} " in overview
    assert "Did you mean 'train'?" in cli("trian", status=2)
    assert "--nope" in cli("train --nope", status=2)


def test_list(cli):
    found = json.loads(cli("list --json"))
    assert [item["name"] for item in found["algorithms"]] == tokkit.algorithms()
    assert found["kernel"] == tokkit.has_kernel()
    assert "bpe" in next(b for b in found["backends"] if b["name"] == "native")["trains"]
    assert "*.tokkit" in cli("list")


def test_list_shows_a_broken_plugin(cli, monkeypatch):
    point = EntryPoint("bad", "bad.module", "tokkit")
    monkeypatch.setattr("tokkit.cli.commands.list.registry", Registry([point]))
    assert "The plugin bad (bad.module) is broken" in cli("list")


def test_train_equals_the_library(cli):
    out = cli(
        "train bpe corpus.txt --vocab-size 800 -o new/a.tokkit --special-token <x> --trace "
        "--set lowercase=True --set character-coverage=1 --set normalize=nfc --set threads=1"
    )
    options = {"lowercase": True, "character_coverage": 1.0, "normalize": "nfc"}
    expected = support.trained("bpe", vocab_size=800, special_tokens=("<x>",), **options)
    assert tokkit.load("new/a.tokkit").fingerprint == expected.fingerprint
    *steps, summary, last = out.splitlines()
    assert len(steps) == len(expected.spec.model.merges)
    assert summary.startswith(f"Texts read: {len(support.corpus())} ")
    assert last == "Wrote new/a.tokkit: bpe, 800 ids."
    assert json.loads(cli("train char corpus.txt -o c.tokkit --json --trace"))["texts"] > 100


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train bpe empty.txt -o old.tokkit", "corpus is empty"),
        ("train bpe gone.txt -o old.tokkit", "gone.txt does not exist"),
        ("train bpe latin.txt -o old.tokkit", "latin.txt, line 2: not UTF-8"),
        ("train bbpe corpus.txt --vocab-size 10 -o old.tokkit", "256"),
        ("train bpe corpus.txt --vocab-size 900000 -o old.tokkit", "fill --vocab-size 900000"),
        ("train bep corpus.txt -o old.tokkit", "Did you mean 'bpe'?"),
        ("train bpe corpus.txt -o old.tokkit --set lowercas=true", "Did you mean 'lowercase'?"),
        ("train bpe corpus.txt -o old.tokkit --set lowercase", "OPTION=VALUE"),
        ("train bpe corpus.txt -o old.tokkit --set lowercase=maybe", "true or false"),
        ("train bpe corpus.txt -o old.tokkit --set vocab_size=9", "Use --vocab-size"),
        # The text is bad too, so these show that the output is checked before it is read.
        ("train bpe latin.txt -o old.xyz", "does not tell its format"),
        ("train bpe latin.txt -o corpus.txt/a.tokkit", "is not a folder"),
        ("train bpe latin.txt -o latin.txt --format tokkit", "part of the input"),
        ("train wordpiece latin.txt -o a.model", "sentencepiece cannot hold"),
        ("train wordpiece latin.txt -o a.model --sweep 900,1000", "sentencepiece cannot hold"),
        ("train char latin.txt -o a.tiktoken", "tiktoken cannot hold"),
        ("train bbpe latin.txt -o new --format gpt2", "o200k"),
        ("train bpe latin.txt -o a.json --set merges=9000 --set end_of_word=</w>", "'</w>'"),
        ("count bpe corpus.txt -o corpus.txt", "part of the input"),
        ("count bpe empty.txt -o old.tokkit", "corpus is empty"),
        ("count bpe corpus.txt -o a.counts --engine rey", "Did you mean 'ray'?"),
        ("encode cut.tokkit corpus.txt", "cut short"),
        ("encode newer.tokkit corpus.txt", "newer"),
        ("encode old.tokkit --allowed-special <nope>", "Unknown special token"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_no_file(cli, tmp_path, line, cause):
    saved = (support.FIXTURES / "formats/tokkit-1.tokkit").read_bytes()
    first_key = next(iter(json.loads(saved)))
    files = {
        "empty.txt": b"",
        "latin.txt": b"fine\ncaf\xe9\n",
        "old.tokkit": saved,
        "cut.tokkit": saved[:-40],
        "newer.tokkit": json.dumps(json.loads(saved) | {first_key: 99}).encode(),
        "corpus.txt": (tmp_path / "corpus.txt").read_bytes(),
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    message = cli(line, status=2)
    assert cause in message
    assert message.startswith("error: ") and message.count("\n") == 1
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == files


def test_whole_files_teach_blank_lines_and_no_windows_marks(cli, tmp_path):
    (tmp_path / "win.txt").write_bytes(b"\xef\xbb\xbf" + b"a\r\n\r\n" * 9)
    cli("train bbpe win.txt --whole-file --set merges=1 -o a.tokkit")
    assert tokkit.load("a.tokkit").spec.model.merges == (("Ċ", "Ċ"),)


def test_a_companion_file_does_not_replace_the_input(cli):
    shutil.copy("corpus.txt", "ko.vocab")
    assert "ko.vocab: it is part of the input" in cli("train bpe ko.vocab -o ko.model", status=2)


def test_a_result_that_its_format_refuses_is_kept(cli, tmp_path, monkeypatch):
    bert = tokkit.contracts.registry.registry.get("format", "bert")
    write = bert.write

    def only_ascii(request):
        if not "".join(request.spec.pieces).isascii():
            raise tokkit.UnsupportedError("Only ASCII fits.")
        return write(request)

    monkeypatch.setattr(bert, "write", only_ascii)
    (tmp_path / "vocab.tokkit").write_text("mine")
    message = cli("train wordpiece corpus.txt --vocab-size 1500 -o vocab.txt", status=2)
    assert message == "error: Only ASCII fits. The trained tokenizer is kept in vocab-2.tokkit.\n"
    assert tokkit.load("vocab-2.tokkit").spec == support.trained("wordpiece").spec
    assert (tmp_path / "vocab.tokkit").read_text() == "mine"


def test_train_prints_the_settings_that_its_files_lack(cli, tokenizer):
    out = cli("train bbpe corpus.txt --vocab-size 400 --special-token <|end|> -o a.tiktoken")
    flags = shlex.split(out.partition("Load them with")[2])
    again = Stored(load_set=flags[1::2]).open("a.tiktoken")
    assert again.special_tokens == tokenizer.special_tokens
    assert again.encode_batch(support.corpus()) == tokenizer.encode_batch(support.corpus())


def test_a_trace_with_no_steps_says_so(capsys):
    assert run(["train", "char", "corpus.txt", "-o", "c.tokkit", "--trace"]) == 0
    assert "--trace has nothing to show" in capsys.readouterr().err


def test_encode_gives_a_line_for_each_line_and_decode_undoes_it(cli, tokenizer):
    texts = ["한글 text", "", " ", "a\u2028b\x0c\x1b[2J", "<|end|>", ""]
    typed = "".join(f"{text}\n" for text in texts)
    ids = cli("encode t.tokkit", typed)
    rows = [list(map(int, line.split())) for line in ids.split("\n")[:-1]]
    assert rows == tokenizer.encode_batch(texts)
    assert cli("decode t.tokkit", ids) == typed
    as_json = cli("encode t.tokkit --json", typed)
    assert list(map(json.loads, as_json.splitlines())) == rows
    assert list(map(json.loads, cli("decode t.tokkit --json", as_json).splitlines())) == texts


def test_special_tokens_are_opt_in(cli, tokenizer):
    end = f"{tokenizer.special_tokens['<|end|>']}\n"
    assert cli("encode t.tokkit --allowed-special <|end|>", "<|end|>") == end
    assert cli("decode t.tokkit --skip-special-tokens", end) == "\n"
    support.trained("wordpiece").save("w.tokkit")
    assert cli("encode w.tokkit --pieces --add-special-tokens", "the") == "[CLS] the [SEP]\n"


def test_pieces_stay_one_word_each(cli, tmp_path):
    text = "a\n\x1b\xa0b"
    tokkit.train("char", [text]).save("c.tokkit")
    pieces = [token.piece for token in tokkit.load("c.tokkit").segment(text)]
    (tmp_path / "a.jsonl").write_text(json.dumps({"text": text}))
    shown = cli("encode c.tokkit a.jsonl --pieces")
    assert shown.removesuffix("\n").isprintable() and len(shown.split()) == len(pieces)
    assert json.loads(cli("encode c.tokkit a.jsonl --pieces --json")) == pieces


@pytest.mark.parametrize("line", ["1 x", "1.5", "-1", "1_0", "１", "1,,2", "[1", "400", "9" * 5000])
def test_decode_names_the_line_of_a_bad_id(cli, tokenizer, line):
    assert "Standard input, line 2: " in cli("decode t.tokkit", f"1 2\n{line}\n", status=2)


def test_a_warning_is_one_plain_line(capsys, tokenizer, tmp_path):
    (tmp_path / "a.csv").write_text("id,text\n\n1,a\n")
    assert run(["encode", "t.tokkit", "a.csv"]) == 0
    assert capsys.readouterr().err == "warning: Blank rows skipped: 1 (first at a.csv, line 2).\n"


def test_counts_add_up_and_train_as_the_text_does(cli, tmp_path):
    lines = support.corpus()
    for name, part in (("a.txt", lines[:50]), ("b.txt", lines[50:])):
        (tmp_path / name).write_text("\n".join(part), encoding="utf-8")
    cli("count bpe corpus.txt -o all.counts")
    assert WordCounts.load("all.counts") == WordCounts.from_texts("bpe", lines)
    cli("count bpe a.txt -o first.data")
    cli("count bpe first.data b.txt -o sum.counts")
    assert (tmp_path / "sum.counts").read_bytes() == (tmp_path / "all.counts").read_bytes()
    train = "train bpe {} --vocab-size 800 --set tie_break=first_seen -o {}.tokkit"
    cli(train.format("corpus.txt", "text"))
    cli(train.format("first.data b.txt", "counts"))
    assert (tmp_path / "text.tokkit").read_bytes() == (tmp_path / "counts.tokkit").read_bytes()
    refusal = cli(train.format("all.counts --set lowercase=true", "x"), status=2)
    assert "all.counts: These words were counted with another pipeline" in refusal
    assert "holds word counts" in cli("encode text.tokkit all.counts", status=2)


def test_printable_escapes_only_what_can_steer_a_terminal():
    assert printable("a\x1b[2J\r\n\u202e\x9b") == r"a\x1b[2J\r\n\u202e\x9b"
    assert printable("한 👩‍💻\t\n", keep="\t\n") == "한 👩‍💻\t\n"


@pytest.mark.parametrize(("algorithm", "lost"), [("bpe", "split_digits"), ("bbpe", None)])
def test_count_names_the_options_that_counts_lose(tmp_path, capsys, algorithm, lost):
    (tmp_path / "a.txt").write_text("In 1999")
    flags = ["--set=split_digits=true", "--set=lowercase=true", "--set=min_frequency=1"]
    assert (
        run(["count", algorithm, str(tmp_path / "a.txt"), *flags, f"-o{tmp_path / 'a.counts'}"])
        == 0
    )
    assert re.findall(r"do not record (.*?)\.", capsys.readouterr().err) == ([lost] if lost else [])
