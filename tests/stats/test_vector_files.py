import gzip

import numpy as np
import pytest

import tokkit
from support import trained
from tokkit.stats import Vectors, load_vectors

ROWS = "1990 0.5 -1\nthé 2 0.25\n"


@pytest.fixture
def load(tmp_path):
    def load(content):
        (tmp_path / "v").write_bytes(content.encode() if isinstance(content, str) else content)
        vectors = load_vectors(tmp_path / "v", trained("char"))
        return dict(zip(vectors.pieces, vectors.matrix.tolist(), strict=True))

    return load


def test_saved_vectors_load_exactly_however_an_editor_saves_them(tmp_path, resave):
    pieces = (" ", "a b", "\n", "\r", "\xa0", "\u2028", "%20", "100%", "\ufeff", "7", "\0", "nan")
    scales = 10.0 ** np.arange(-30, 30, 5)[:, None]
    saved = Vectors(trained("char"), pieces, np.random.default_rng(0).normal(size=(12, 3)) * scales)
    saved.save(tmp_path / "v")
    resave(tmp_path / "v")
    loaded = load_vectors(tmp_path / "v", trained("char"))
    assert loaded.pieces == pieces and np.array_equal(loaded.matrix, saved.matrix)


@pytest.mark.parametrize("sizes", ["", "2 2\n"], ids=["glove", "word2vec"])
@pytest.mark.parametrize(("old", "new"), [("", ""), (" ", "\t"), (" ", "  "), ("\n", " \n\n")])
def test_other_programs_files(load, sizes, old, new):
    assert load((sizes + ROWS).replace(old, new)) == {"1990": [0.5, -1], "thé": [2, 0.25]}


def test_other_programs_words_stay_whole(load):
    words = [". . .", "a\xa0b", "\x85", "caf%E9", "%41"]
    assert list(load("".join(f"{word} 1 2\n" for word in words))) == words


def test_a_repeated_word_keeps_its_first_vector(load):
    with pytest.warns(tokkit.InputWarning, match="'a'"):
        assert load("3 1\na 1\na 2\nb 3\n") == {"a": [1], "b": [3]}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("\n", "is empty"),
        ("3 2\n" + ROWS, "has 2 vectors, but its first line says 3"),
        ("1 2\n" + ROWS, "has 2 vectors, but its first line says 1"),
        ("0 2\n", "line 1: expected a word"),
        ("2 99999\n", "line 1: expected a word and 1 to 10,000"),
        ("2 1\n" + ROWS, "line 2: .* '1990' has 2"),
        (ROWS + "a 1", "line 3: .* 'a' has 1"),
        (ROWS + "a 1 2 3", "line 3: .* 'a' has 3"),
        (ROWS + "a 1 2 b 3 4", "line 3: .* 'a' has 5"),
        ("a 1 oops 3\nb 1 2 3", "line 1: .* 'a' has 3"),
        (ROWS + "a 1 nan", "line 3: .*NaN"),
        (ROWS + "a 1 1e99", "line 3: .*infinite"),
        (ROWS.replace(".", ","), "line 1: .*'0,5'"),
        (ROWS.replace(" ", ","), "with spaces between them"),
        ("Once upon a time\n", "not 'Once upon a time'"),
        pytest.param("a" * 2_000_000, "too long", id="one long line"),
        (ROWS.encode("utf-16"), "UTF-16"),
        (ROWS.encode("cp1252"), "another encoding"),
        (gzip.compress(ROWS.encode(), mtime=0), "unpack it"),
        (b"1 2\na " + np.float32([2, 8]).tobytes(), "binary format"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(load, content, cause):
    with pytest.raises(tokkit.FormatError, match=cause):
        load(content)
