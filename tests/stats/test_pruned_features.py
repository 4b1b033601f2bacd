"""`min_df`, `max_df` and `stop_words`."""

import pickle

import pytest
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

import tokkit
from support import corpus, trained
from tokkit.stats import BagOfWords, DocumentIndex, TfIdf

PAIRS = [(BagOfWords, CountVectorizer), (TfIdf, TfidfVectorizer)]


def words(texts, **options):
    return tokkit.train("word", texts, split="punctuation", **options)


def peer_of(peer, tok, **settings):
    def pieces(text):
        return [token.piece for token in tok.segment(text)]

    return peer(tokenizer=pieces, lowercase=False, token_pattern=None, **settings)


@pytest.mark.parametrize(("ours", "peer"), PAIRS)
@pytest.mark.parametrize(
    "settings",
    [
        {"min_df": 2},
        {"max_df": 1},
        {"min_df": 0.0, "max_df": 0.05},
        {"min_df": 0.02, "max_df": 9, "ngram_range": (1, 3)},
        {"min_df": 6, "ngram_range": (1, 5), "binary": True},
        {"stop_words": "english"},
        {"stop_words": []},
        {"stop_words": ["the", ",", "zzz"], "ngram_range": (2, 3)},
        {"stop_words": "english", "min_df": 2, "max_df": 0.2, "ngram_range": (1, 2)},
    ],
)
@pytest.mark.filterwarnings("ignore:Your stop_words may be inconsistent")
def test_equal_to_scikit_learn(ours, peer, settings):
    tok, texts = words(corpus(), lowercase=True), ["", *corpus()[::2], "the", ""]
    mine, theirs = ours(tok, **settings), peer_of(peer, tok, **settings)
    assert abs(mine.fit_transform(iter(texts)) - theirs.fit_transform(texts)).max() < 1e-9
    assert mine.vocabulary_ == theirs.vocabulary_
    stored = pickle.loads(pickle.dumps(mine))
    assert abs(stored.transform(corpus()) - theirs.transform(corpus())).max() < 1e-9
    assert clone(mine).fit(texts).vocabulary_ == theirs.vocabulary_


@pytest.mark.parametrize(
    "settings",
    [
        *({name: bad} for name in ("min_df", "max_df") for bad in (0, -1, 1.5, -0.1, "2", None)),
        {"min_df": float("nan")},
        {"min_df": 2, "max_df": 1},
        {"min_df": 4},
        {"min_df": 1.0},
        {"max_df": 0.2},
        {"stop_words": "french"},
        {"stop_words": 3},
        {"stop_words": ["a", "b", "c"]},
    ],
)
def test_what_scikit_learn_refuses_is_refused(settings):
    texts = ["a b", "b c", "c a"]
    with pytest.raises(ValueError):
        peer_of(CountVectorizer, words(texts), **settings).fit(texts)
    with pytest.raises(ValueError, match=r"min_df|max_df|stop.words") as refusal:
        BagOfWords(words(texts), **settings).fit(texts)
    assert isinstance(refusal.value, tokkit.TokkitError)


@pytest.mark.parametrize("algorithm", ["bbpe", "bpe", "unigram", "wordpiece", "char"])
def test_under_subwords_only_whole_words_go_however_many_pieces_they_have(algorithm):
    tok = trained(algorithm)
    texts = ["see the theory, whereupon a cat's other hat don't the", "कि की"]
    expected = ["see theory, cat's other hat", "कि"]
    stop_words = ["the", "whereupon", "a", "s", "don't", "क", "की"]
    mine = BagOfWords(tok, stop_words=stop_words, ngram_range=(1, 2)).fit(texts)
    plain = BagOfWords(tok, ngram_range=(1, 2)).fit(expected)
    assert mine.vocabulary_ == plain.vocabulary_
    assert (mine.transform(texts) != plain.transform(expected)).nnz == 0


@pytest.mark.parametrize("algorithm", ["bbpe", "bpe"])
def test_the_word_after_a_first_stop_word_keeps_its_tokens(algorithm):
    tok = trained(algorithm)
    bag = BagOfWords(tok, stop_words=["the"]).fit(["the cat"])
    assert set(bag.features_.ravel()) == set(tok.encode("the cat")[len(tok.encode("the")) :])


@pytest.mark.parametrize("algorithm", ["word", "bpe"])
def test_case_counts_unless_the_tokenizer_lowercases(algorithm):
    text = corpus()[0]
    lowered = BagOfWords(trained(algorithm, lowercase=True), stop_words=["The"])
    assert lowered.fit([text]).transform(["THE the"]).nnz == 0
    with pytest.warns(tokkit.InputWarning, match="removed nothing"):
        BagOfWords(trained(algorithm), stop_words=["the"]).fit(["The cat"])


def test_an_unknown_stop_word_takes_no_other_unknown_word_with_it():
    bag = BagOfWords(words(["a b"]), stop_words=["a", "zebra"])
    assert list(bag.fit(["a b yak"]).get_feature_names_out()) == ["<unk>", "b"]


def test_stop_words_that_can_never_match_are_named():
    for tok in words(["the end"]), trained("bbpe"):
        with pytest.warns(tokkit.InputWarning, match=r"'e\.g\.', 'new york'"):
            BagOfWords(tok, stop_words=["the", "new york", "e.g."]).fit(["the end"])


def test_an_index_finds_a_word_before_a_full_stop():
    plots = ["The town fights the aliens.", "The cooks open a shop.", "The spy retires."]
    index = DocumentIndex(words(plots, lowercase=True), plots, stop_words="english", max_df=0.5)
    assert [at for at, _ in index.search("the aliens.")] == [0]


@pytest.mark.filterwarnings("error")
def test_an_empty_corpus_is_not_blamed_on_stop_words():
    with pytest.raises(tokkit.InputError, match="has no texts"):
        BagOfWords(tokkit.train("word", ["a b"]), stop_words="english").fit([])
