import json
import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import tokkit
from support import corpus, hard_texts, trained
from tokkit.cli.app import run
from tokkit.stats import BagOfWords, DocumentIndex, TfIdf, one_hot

DOCUMENTS = ["AI learns language", "AI processes language", "Language models learn"]


def words(texts):
    return tokkit.train("word", texts, lowercase=True)


def dense(vectorizer, texts, **settings):
    return vectorizer(words(texts), **settings).fit_transform(texts).toarray().tolist()


@pytest.mark.parametrize("vectorizer", [BagOfWords, TfIdf])
@pytest.mark.parametrize("output", ["pandas", "polars"])
def test_the_matrix_stays_sparse_under_transform_output(vectorizer, output):
    expected = dense(vectorizer, DOCUMENTS)
    with config_context(transform_output=output):
        fitted = vectorizer(words(DOCUMENTS)).set_output(transform="default").fit(DOCUMENTS)
        assert fitted.transform(DOCUMENTS).toarray().tolist() == expected
        assert dense(vectorizer, DOCUMENTS) == expected
    with pytest.raises(tokkit.ConfigError, match="sparse"):
        fitted.set_output(transform=output)


def test_worked_counts():
    bag = BagOfWords(words(DOCUMENTS)).fit(DOCUMENTS)
    assert " ".join(bag.get_feature_names_out()) == "ai language learn learns models processes"
    assert dense(BagOfWords, DOCUMENTS) == [
        [1, 1, 0, 1, 0, 0],
        [1, 1, 0, 0, 0, 1],
        [0, 1, 1, 0, 1, 0],
    ]
    review = ["좋아요 좋아요 좋아요 최고예요"]
    assert (dense(BagOfWords, review), dense(BagOfWords, review, binary=True)) == (
        [[3, 1]],
        [[1, 1]],
    )
    assert dense(BagOfWords, ["Dog bites man", "Man bites dog"]) == [[1, 1, 1]] * 2


def test_worked_tf_and_idf():
    texts = ["AI learns AI language", "AI learns language models AI process text information"]
    assert [row[0] for row in dense(TfIdf, texts, idf=None)] == [2, 2]
    assert [row[0] for row in dense(TfIdf, texts, idf=None, tf="normalized")] == [0.5, 0.25]
    textbook = TfIdf(words(DOCUMENTS), idf="textbook").fit(DOCUMENTS)
    assert textbook.idf_.round(3).tolist() == [0.405, 0, 1.099, 1.099, 1.099, 1.099]
    assert textbook.transform(["ai ai"])[0, 0] == pytest.approx(2 * np.log(3 / 2))


def test_normalized_tf_divides_by_the_whole_length_of_a_new_text():
    texts = ["AI learns language models AI process text information", "", "AI"]
    for ngram_range, lengths in ((1, 1), 8), ((1, 2), 8 + 7):
        tf = TfIdf(words(DOCUMENTS), tf="normalized", idf=None, ngram_range=ngram_range)
        assert tf.fit(DOCUMENTS).transform(texts).toarray()[:, 0].tolist() == [2 / lengths, 0, 1]


def test_one_hot_vectors_are_sparse_and_equally_far_apart():
    text = "the cat sits on mat"
    vectors = one_hot(words([text]), text)
    assert sparse.issparse(vectors) and vectors.shape == (5, 6)
    assert (vectors @ vectors.T).toarray().tolist() == np.eye(5).tolist()


@pytest.mark.parametrize(
    ("ours", "peer"), [(BagOfWords, CountVectorizer), (TfIdf, TfidfVectorizer)]
)
@pytest.mark.parametrize("algorithm", ["bbpe", "wordpiece"])
@pytest.mark.parametrize(
    "settings", [{}, {"binary": True}, {"ngram_range": (1, 3)}, {"ngram_range": (2, 2)}]
)
def test_equal_to_scikit_learn(ours, peer, algorithm, settings):
    tok, texts = trained(algorithm), ["", *corpus()[::2], "a", ""]
    theirs = peer(
        tokenizer=lambda text: [token.piece for token in tok.segment(text)],
        lowercase=False,
        token_pattern=None,
        **settings,
    )
    mine = ours(tok, **settings)
    assert abs(mine.fit_transform(iter(texts)) - theirs.fit_transform(texts)).max() < 1e-9
    assert mine.vocabulary_ == theirs.vocabulary_
    unseen = corpus()[1::2] + hard_texts()
    assert abs(mine.transform(unseen) - theirs.transform(unseen)).max() < 1e-9


def test_in_a_grid_search_then_cloned_and_pickled():
    texts = corpus()[:20] + corpus()[-30:-10]
    labels = [0] * 20 + [1] * 20
    pipeline = make_pipeline(TfIdf(trained("bpe")), LogisticRegression())
    grid = {"tfidf__tok": [trained("bpe"), trained("bbpe")], "tfidf__ngram_range": [(1, 1), (1, 2)]}
    best = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(texts, labels)
    assert pickle.loads(pickle.dumps(best)).predict(texts).tolist() == labels
    assert not hasattr(clone(best.best_estimator_)[0], "idf_")


@pytest.mark.parametrize(
    ("settings", "texts", "error"),
    [
        ({}, "one string", tokkit.InputError),
        ({}, ["", ""], tokkit.InputError),
        ({}, ["a", float("nan")], tokkit.InputError),
        ({"ngram_range": (2, 1)}, ["a"], tokkit.ConfigError),
        ({"ngram_range": (1, "2")}, ["a"], tokkit.ConfigError),
        ({"ngram_range": (1, 10**9)}, ["a"], tokkit.ConfigError),
        ({}, {"a": 3}, tokkit.InputError),
        ({"idf": "text"}, ["a"], tokkit.ConfigError),
    ],
)
def test_mistakes(settings, texts, error):
    with pytest.raises(error):
        TfIdf(trained("bbpe"), **settings).fit(texts)


def test_the_nearest_documents_are_those_of_the_full_cosine_matrix():
    tok = trained("unigram")
    cosines = cosine_similarity(TfIdf(tok).fit_transform(corpus()))[7]
    expected = np.argsort(-cosines)[1:6]
    found = DocumentIndex(tok, corpus()).like(7, n=5)
    assert [at for at, _ in found] == expected.tolist()
    assert [cosine for _, cosine in found] == pytest.approx(cosines[expected])


def test_the_recommender(tmp_path, capsys):
    films = [
        ("Orbit", "a pilot flies a ship to a distant star"),
        ("Bakery", "two sisters bake bread"),
        ("Blank", ""),
        ("Far Star", "the pilot of the ship finds the star"),
        ("Bakery", "bread for the pilot"),
    ]
    path = tmp_path / "films.jsonl"
    path.write_text("".join(json.dumps({"title": t, "plot": p}) + "\n" for t, p in films))
    words([plot for _, plot in films]).save(tmp_path / "t.tokkit")

    def ask(*arguments):
        common = [str(tmp_path / "t.tokkit"), str(path), "--field", "plot", "--label", "title"]
        status = run(["similar", *common, "--json", *arguments])
        out, err = capsys.readouterr()
        return status, [row["number"] for row in json.loads(out or "[]")], err

    assert ask("--to", "Orbit") == (0, [4, 5], "")
    assert ask("--query", "Sisters, two zebras", "-n", "1") == (0, [2], "")
    status, numbers, err = ask("--to", "Bakery")
    assert (status, numbers) == (0, [5]) and "numbers 2, 5" in err
    assert ask("--to", "Orbit", "--max-df", "2")[1] == [4]
    assert ask("--to", "Orbit", "--stop-words", "pilot,ship")[1] == [4]
    assert ask("--query", "the", "--stop-words", "english")[1] == []
    assert ask("--query", "the ship", "--stop-words", "ship")[1] != []
    assert ask("--query", "the ship", "--stop-words", "english")[1] != []
    assert ask("--query", "the ship", "--stop-words", "english,ship")[1] == []
    assert ask("--query", "sisters", "--min-df", "0.3")[1] == []
    assert ask("--query", "a", "--min-df", "many")[0] == 2
    assert ask("--to", "Blank")[:2] == ask("--query", "zebras")[:2] == (0, [])
    status, _, err = ask("--to", "orbitt")
    assert status == 2 and "Nearest: 'Orbit'" in err
