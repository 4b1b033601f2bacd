import json
import random
from types import SimpleNamespace
from urllib.parse import unquote

import numpy as np
import pytest
from gensim.models import KeyedVectors

import tokkit
from support import corpus, trained
from tokkit.cli.app import run
from tokkit.stats import Vectors, context_windows, train_vectors

ANIMALS, TOOLS = ["cat", "dog", "fox", "owl"], ["saw", "axe", "$awl^{", "nail"]


def topics():
    draw = random.Random(0)
    return [" ".join(draw.choices(draw.choice([ANIMALS, TOOLS]), k=8)) for _ in range(1500)]


def test_worked_windows():
    windows = context_windows(["The", "cat", "sits", "on", "the", "mat"], window=2)
    assert windows[2] == (["The", "cat", "on", "the"], "sits")
    assert windows[3] == (["cat", "sits", "the", "mat"], "on")
    assert windows[0] == (["cat", "sits"], "The")


@pytest.mark.parametrize("method", ["skipgram", "cbow", "fasttext", "glove", "lsa"])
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

    monkeypatch.setattr("tokkit.stats.vector_training._gensim", no_gensim)
    monkeypatch.setattr("tokkit.stats.vector_training.sys", SimpleNamespace(version_info=(3, 14)))
    with pytest.raises(tokkit.UnsupportedError, match=r"needs gensim.*3\.14.*'lsa'"):
        train_vectors(trained("char"), corpus())


def test_lsa_ignores_no_setting(monkeypatch):
    from sklearn.decomposition import TruncatedSVD
    from threadpoolctl import threadpool_info

    seen, fit = [], TruncatedSVD.fit

    def watched(svd, counts):
        seen.append((svd.n_iter, {pool["num_threads"] for pool in threadpool_info()}))
        return fit(svd, counts)

    monkeypatch.setattr(TruncatedSVD, "fit", watched)
    train_vectors(trained("char"), corpus(), method="lsa", dimensions=2, epochs=3, threads=1)
    assert seen == [(3, {1})]
    with pytest.raises(tokkit.ConfigError, match="window is not for LSA"):
        train_vectors(trained("char"), corpus(), method="lsa", window=3)


def test_similarity_and_analogy_are_gensims():
    draw, words = np.random.default_rng(0), [f"w{number}" for number in range(50)]
    matrix = (draw.normal(size=(50, 12)) * draw.uniform(0.1, 9, (50, 1))).astype(np.float32)
    ours, peer = Vectors(tokkit.train("word", words), words, matrix), KeyedVectors(12)
    peer.add_vectors(words, matrix)
    for a, b, c in [*draw.choice(words, (30, 3)).tolist(), ["w1", "w1", "w2"], ["w1", "w2", "w2"]]:
        assert ours.similarity(a, b) == pytest.approx(peer.similarity(a, b), abs=1e-6)
        found, expected = ours.analogy(a, b, c), peer.most_similar([b, c], [a])
        assert list(dict(found)) == list(dict(expected))
        assert dict(found) == pytest.approx(dict(expected), abs=1e-6)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs `tokkit vectors` on a word tokenizer, beside the file `royal.txt`."""
    monkeypatch.chdir(tmp_path)
    tokkit.train("word", ["man woman king queen void"]).save("t.tokkit")
    (tmp_path / "royal.txt").write_text("man 1 0\nwoman 0 1\nking 4 -3\nqueen -1 2\nvoid 0 0\n")
    return lambda line: (run(["vectors", "t.tokkit", *line.split()]), *capsys.readouterr())


def test_the_command_answers_from_saved_vectors(command):
    line = "--load royal.txt --similarity man king --analogy man woman king -n 1"
    # (0, 1) - (1, 0) + (0.8, -0.6) = (-0.2, 0.4), which points at the queen.
    status, out, _ = command(line)
    assert status == 0 and "man  king  0.8000" in out and "king  queen 1.00" in out
    assert json.loads(command(f"{line} --json")[1]) == {
        "pieces": 5,
        "nearest": {},
        "similarity": pytest.approx(0.8),
        "analogy": [["queen", pytest.approx(1)]],
    }
    status, out, err = command("--load royal.txt --similarity man void --analogy man woman kin")
    assert status == 2 and "void  0.0000" in out and "'kin' has no vector" in err


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "either FILE"),
        ("royal.txt --load royal.txt", "either FILE"),
        ("--load royal.txt --seed 0", "--seed is for training"),
        ("--load royal.txt --min-count 5", "--min-count is for training"),
        ("--load royal.txt --encoding cp1252", "--encoding is for training"),
        ("--load royal.txt --whole-file", "--whole-file is for training"),
        ("royal.txt --method glove --epochs 0", "--epochs must be"),
    ],
)
def test_the_command_ignores_no_flag(command, line, cause):
    status, _, err = command(f"{line} --near man")
    assert status == 2 and cause in err


def test_tables_and_plots_show_byte_level_pieces_as_text(command, tmp_path):
    import matplotlib

    tok = tokkit.train("bbpe", [" été a b c"] * 9, merges=7)
    tok.save("t.tokkit")
    pieces = [token.piece for token in tok.segment(" a b c été")] + ["Ã"]  # the byte C3, alone
    Vectors(tok, pieces, np.eye(5) + 1).save("v.txt")
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        near = command("--load v.txt --near a --plot near.svg")[1]
        analogy = command("--load v.txt --analogy a b c --plot all.svg")[1]
    plots = [(tmp_path / name).read_text() for name in ("near.svg", "all.svg")]
    for shown in near, analogy, *plots:
        assert "▁été" in shown and r"\xc3" in shown and "Ã" not in shown


def test_a_typed_letter_is_not_the_byte_that_it_stands_for():
    tok = tokkit.train("bbpe", ["a b"], vocab_size=256)
    pieces = ["é", "Ġ", "Ã", "©"]  # the byte 0xE9, then the three bytes of " é"
    vectors = tokkit.stats.Vectors(tok, pieces, [[9.0], [1.0], [2.0], [3.0]])
    assert vectors.vector("é").tolist() == [2]


@pytest.mark.parametrize("algorithm", ["bbpe", "bpe"])
def test_a_space_around_a_word_is_not_averaged_in(algorithm):
    tok = tokkit.train(algorithm, ["a cat cat"] * 9, merges=3)
    vectors = Vectors(tok, tok.spec.pieces, np.arange(tok.vocab_size).reshape(-1, 1))
    cat = tok.segment("a cat")[-1]
    assert vectors.readable(cat.piece) == "▁cat"
    for typed in "cat", " cat", "cat ", "▁cat":
        assert vectors.vector(typed).tolist() == [cat.id]
    with pytest.raises(tokkit.InputError, match="no vector"):
        vectors.vector("")
