import random
from types import SimpleNamespace
from urllib.parse import unquote

import numpy as np
import pytest
from gensim.models import KeyedVectors

import tokkit
from support import corpus, trained
from tokkit.cli.app import run
from tokkit.stats import context_windows, train_vectors

ANIMALS, TOOLS = ["cat", "dog", "fox", "owl"], ["saw", "axe", "$awl^{", "nail"]


def topics():
    draw = random.Random(0)
    return [" ".join(draw.choices(draw.choice([ANIMALS, TOOLS]), k=8)) for _ in range(1500)]


def test_worked_windows():
    windows = context_windows(["The", "cat", "sits", "on", "the", "mat"], window=2)
    assert windows[2] == (["The", "cat", "on", "the"], "sits")
    assert windows[3] == (["cat", "sits", "the", "mat"], "on")
    assert windows[0] == (["cat", "sits"], "The")


@pytest.mark.parametrize("method", ["skipgram", "cbow", "fasttext", "lsa"])
def test_words_of_one_topic_are_nearest_and_a_seed_repeats(method):
    tok, settings = tokkit.train("word", topics()), {"method": method, "epochs": 10}
    vectors = train_vectors(tok, iter(topics()), dimensions=4, **settings)
    assert {piece for piece, _ in vectors.nearest("cat", n=3)} == set(ANIMALS[1:])
    again = train_vectors(tok, topics(), dimensions=4, **settings)
    assert np.array_equal(vectors.matrix, again.matrix)


def test_only_fasttext_places_an_unseen_word_by_its_spelling():
    tok, settings = tokkit.train("word", topics()), {"dimensions": 8, "epochs": 10}
    vectors = train_vectors(tok, topics(), method="fasttext", **settings)
    assert {piece for piece, _ in vectors.nearest("nails", n=4)} == set(TOOLS)
    assert {piece for piece, _ in vectors.nearest("foxes", n=4)} == set(ANIMALS)
    with pytest.raises(tokkit.InputError, match="no vector"):
        train_vectors(tok, topics(), **settings).vector("nails")


def test_an_empty_corpus_is_called_so():
    with pytest.raises(tokkit.InputError, match="corpus is empty"):
        train_vectors(trained("char"), ["", ""])


def test_gensim_reads_the_file_though_pieces_hold_spaces(tmp_path):
    vectors = train_vectors(trained("char"), corpus(), dimensions=8, epochs=1)
    vectors.save(tmp_path / "vectors.txt")
    loaded = KeyedVectors.load_word2vec_format(tmp_path / "vectors.txt")
    assert " " in vectors.pieces
    assert tuple(map(unquote, loaded.index_to_key)) == vectors.pieces
    assert np.array_equal(loaded.vectors, vectors.matrix)


def test_the_command_keeps_its_work_when_one_word_is_unknown(tmp_path, capsys):
    (tmp_path / "text.txt").write_text("\n".join(topics()))
    tokkit.train("word", topics()).save(tmp_path / "t.tokkit")
    tok, text, output, plot = (str(tmp_path / n) for n in ("t.tokkit", "text.txt", "v", "p.png"))
    asks = ["--near", "saw", "--near", "cats", "-n", "3", "-o", output, "--plot", plot]
    assert run(["vectors", tok, text, "--method", "lsa", "--dimensions", "2", *asks]) == 2
    out, err = capsys.readouterr()
    assert "nail" in out and "cat" not in out and "Nearest spellings: 'cat'" in err
    assert (tmp_path / "v").read_text().startswith("8 2\n")
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


def test_a_python_that_gensim_lacks_is_named(monkeypatch):
    def no_gensim(*arguments):
        raise ModuleNotFoundError(name="gensim")

    monkeypatch.setattr("tokkit.stats.vectors._gensim", no_gensim)
    monkeypatch.setattr("tokkit.stats.vectors.sys", SimpleNamespace(version_info=(3, 14)))
    with pytest.raises(tokkit.UnsupportedError, match=r"needs gensim.*3\.14.*'lsa'"):
        train_vectors(trained("char"), corpus())
