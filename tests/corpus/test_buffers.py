"""The kernel's reading of whole blocks, held to Python's own UTF-8 and JSON decoders."""

import itertools
import json
import random

import pytest

import tokkit
from support.json_lines import kernel_takes, random_line
from tokkit.corpus import WordCounts
from tokkit.corpus.readers.batches import Joined, joined_column
from tokkit.engine.native.buffers import count_lines, json_texts
from tokkit.support.kernel import kernel

EDGES = b"\n\x7f\x80\x8f\x90\x9f\xa0\xbf\xc1\xc2\xdf\xe0\xed\xef\xf0\xf4\xf5"
PIECES = [*'"\\{}[],: \t\r0-.eE+u/nx\0é', "\\u", "d83d", "\\ude00", "null", "NaN", '"text":']


@pytest.fixture(params=[True, False], ids=["vectors", "portable"], autouse=True)
def vectors(request):
    kernel.allow_vectors(request.param)
    yield
    kernel.allow_vectors(True)


def test_utf8_is_judged_as_python_does():
    rng = random.Random(0)
    for sequence in itertools.product(EDGES, EDGES, b"a\x80\xbf\xc2", b"a\x80\xe0"):
        for size in range(1, 5):
            data = b"a" * rng.randrange(59, 66) + bytes(sequence[:size]) + rng.choice([b"", b"\n"])
            is_valid = data.decode(errors="ignore").encode() == data
            assert count_lines(data) == (data.count(b"\n") if is_valid else None), data
    assert count_lines(b"") == 0


def test_a_block_of_json_is_read_as_python_does_or_not_at_all():
    rng, taken = random.Random(0), 0
    for _ in range(6000):
        lines = [random_line(rng) for _ in range(2)]
        is_spoiled = rng.random() < 0.9
        if is_spoiled:
            which = rng.randrange(2)
            at = rng.randrange(len(line := lines[which]) + 1)
            lines[which] = line[:at] + rng.choice([*PIECES, ""]) + line[at + rng.randrange(3) :]
        is_taken = kernel_takes(lines)
        assert is_taken or is_spoiled, lines
        taken += is_taken and is_spoiled
    assert 1000 < taken < 5000


@pytest.mark.parametrize(
    "line",
    [
        "",
        '{"Text": "a"}',
        '{"text": null}',
        '{"text": "a", "text": "b"}',
        r'{"text": "a", "t\u0065xt": "b"}',
        r'{"text": "\ud83d"}',
        r'{"text": "\ude00\ud83d"}',
        '{"text": "a\n"}',
        '{"text": "a"} {"text": "b"}',
        '{"text": "a", "n": 01}',
        '{"text": "a", "n": %s}' % ("1" * 5000),
        '{"text": "a", "n": %s}' % ("[" * 5000 + "]" * 5000),
    ],
    ids=lambda line: line[:40],
)
def test_an_unusual_line_is_left_to_python(line):
    assert json_texts(f"{line}\n".encode(), "text") is None


def test_only_a_column_of_valid_strings_stays_a_buffer():
    pyarrow = pytest.importorskip("pyarrow")

    def joined(column):
        return joined_column(pyarrow.record_batch({"text": column}).slice(1), "text")

    for kind in pyarrow.string(), pyarrow.large_string():
        column = pyarrow.array(["left out", "a\nb", "", "é"], kind)
        assert joined(column) == Joined(3, b"a\nb\xff\xff\xc3\xa9\xff")
    halves = pyarrow.array([b"", b"\xc3", b"\xa9"]).view(pyarrow.string())
    assert joined(halves) is joined(["a", "b", None]) is joined([1, 2]) is None


@pytest.mark.parametrize("skipped", [0, 1])
@pytest.mark.parametrize("threads", [1, 3])
def test_files_are_counted_from_buffers_as_their_texts_are(tmp_path, threads, skipped):
    texts = ["b a", "", "새 단어 🙂", "two\nlines", "a  b "] * 3
    (tmp_path / "a.txt").write_text("\n".join(texts), "utf-8")
    (tmp_path / "b.jsonl").write_text("".join(json.dumps({"text": t}) + "\n" for t in texts))
    (tmp_path / "c.csv").write_text("text\n" + "".join(f'"{t}"\n' for t in texts), "utf-8")
    stream = tokkit.read_texts(tmp_path)
    for _ in range(skipped):
        next(stream)
    assert stream.is_unread is (not skipped)
    found = WordCounts.from_texts("bbpe", stream, threads=threads)
    expected = WordCounts.from_texts("bbpe", [*"\n".join(texts).split("\n"), *texts * 2][skipped:])
    assert list(found.items()) == list(expected.items())
    assert (found.texts, found.bytes) == (expected.texts, expected.bytes)
    assert next(stream, None) is None
