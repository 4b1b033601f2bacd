"""What the first release pickled still loads, and gives the results that it stored beside each."""

import pickle

import pytest

from support import FIXTURES

STORED = pickle.loads((FIXTURES / "formats" / "pickles-1.pickle").read_bytes())
TEXT = STORED["text"]


@pytest.mark.parametrize("name", STORED["tokenizers"])
def test_a_tokenizer(name):
    data, fingerprint, ids = STORED["tokenizers"][name]
    tok = pickle.loads(data)
    assert (tok.fingerprint, tok.encode(TEXT)) == (fingerprint, ids)


@pytest.mark.filterwarnings("ignore:This tokenizer was made with")
def test_a_tokenizer_with_a_plugins_stage():
    data, fingerprint, _ = STORED["morpheme"]
    assert pickle.loads(data).fingerprint == fingerprint


@pytest.mark.parametrize("name", ["TfIdf", "BagOfWords"])
def test_a_fitted_vectorizer(name):
    pytest.importorskip("sklearn")
    (row,) = pickle.loads(STORED["stats"][name]).transform([TEXT]).toarray().tolist()
    assert row == pytest.approx(STORED[name][0])


@pytest.mark.parametrize("name", ["TfIdf", "BagOfWords"])
def test_a_vectorizer_gets_the_defaults_of_newer_settings(name):
    base = pytest.importorskip("sklearn.base")
    old = pickle.loads(STORED["stats"][name])
    assert {"min_df": 1, "max_df": 1.0, "stop_words": None}.items() <= old.get_params().items()
    assert repr(base.clone(old)) == repr(old) and "min_df" not in repr(old)
    assert base.clone(old).fit_transform([TEXT]).nnz


def test_a_language_model():
    model = pickle.loads(STORED["stats"]["NgramModel"])
    assert model.evaluate([TEXT]).perplexity == pytest.approx(STORED["NgramModel"])


def test_an_index_and_vectors():
    pytest.importorskip("sklearn")
    index, vectors = (pickle.loads(STORED["stats"][name]) for name in ("DocumentIndex", "Vectors"))
    assert index.search(TEXT)[0][0] == 0  # the text starts with the first document
    assert len(vectors.nearest("the", n=2)) == 2
