import json
import math
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk import everygrams, lm

import tokkit
from support import FIXTURES, corpus, hard_texts, trained
from tokkit.cli.app import run
from tokkit.stats import Evaluation, NgramModel, ngrams
from tokkit.stats.ngram_settings import SMOOTHINGS
from tokkit.vocab import compare

SCHOOL = ["나는 학교에 간다", "나는 집에 간다", "나는 학교에 간다"]
BACKING_OFF = ("katz", "interpolated", "kneser_ney", "modified_kneser_ney")


def school(smoothing):
    tok = tokkit.train("word", [*SCHOOL, "도서관에"])
    return NgramModel(tok, order=2, smoothing=smoothing).fit(SCHOOL)


def test_worked_ngram_counts():
    words = ["I", "love", "natural", "language", "processing"]
    assert [len(ngrams(words, n)) for n in (1, 2, 3)] == [5, 4, 3]


def test_worked_mle():
    model = school("mle")
    pairs = ["<s> 나는", "나는 학교에", "나는 집에", "학교에 간다", "간다 </s>", "나는 도서관에"]
    found = [model.probability(pair.split()[1], pair.split()[:1]) for pair in pairs]
    assert found == pytest.approx([1, 2 / 3, 1 / 3, 1, 1, 0])
    assert model.sentence_probability(SCHOOL[0]) == pytest.approx(2 / 3)
    assert model.sentence_probability("나는 도서관에 간다") == 0
    with pytest.warns(UserWarning, match="'나는 도서관에' has probability zero"):
        assert model.perplexity([*SCHOOL, "나는 도서관에 간다"]) == math.inf


def test_worked_add_one():
    found = school("add_one").next_tokens("나는", among=["도서관에", "집에", "학교에"])
    assert [(w, round(p, 3)) for w, p in found] == [
        ("학교에", 0.5),
        ("집에", 0.333),
        ("도서관에", 0.167),
    ]


def test_worked_perplexity():
    texts = ["a b", *["a b c"] * 3, *["a d"] * 4]  # a: 1, then b: 1/2, then the end: 1/4
    model = NgramModel(tokkit.train("word", texts), order=2, smoothing="mle").fit(texts)
    assert model.sentence_probability("a b") == pytest.approx(0.125)
    assert model.evaluate(["a b"]) == Evaluation(
        texts=1, tokens=3, bytes=3, log_probability=pytest.approx(math.log(0.125)), zero_ngram=None
    )
    assert (model.perplexity(["a b"]), model.bits_per_byte(["a b"])) == pytest.approx((2, 1))


@pytest.mark.parametrize("order", [2, 3])
@pytest.mark.parametrize(
    ("options", "peer"),
    [
        ({"smoothing": "mle"}, lm.MLE),
        ({"smoothing": "add_one"}, lm.Laplace),
        ({"smoothing": "add_k", "k": 0.3}, lambda order: lm.Lidstone(0.3, order)),
    ],
)
def test_equal_to_nltk(order, options, peer):
    texts = corpus()[::2]
    model = NgramModel(tokkit.train("word", texts), order=order, **options).fit(texts)
    theirs = peer(order)
    theirs.fit(*lm.preprocessing.padded_everygram_pipeline(order, [t.split() for t in texts]))
    for text in corpus()[:24]:
        padded = ["<s>"] * (order - 1) + text.split() + ["</s>"]
        chances = [theirs.score(gram[-1], gram[:-1]) for gram in ngrams(padded, order)]
        ours = ["<s>", *text.split(), "</s>"]
        assert [model.probability(ours[i], ours[:i]) for i in range(1, len(ours))] == (
            pytest.approx(chances, rel=1e-12)
        )
        assert model.sentence_probability(text) == pytest.approx(math.prod(chances), 1e-9, 0)


def test_kneser_ney_and_interpolation_follow_their_formulas():
    texts = corpus()[:30]
    tok = tokkit.train("word", texts)
    rows = [["<s>", *text.split(), "</s>"] for text in texts]
    counts = Counter(gram for row in rows for gram in everygrams(row, max_len=2))
    bigrams = [gram for gram in counts if len(gram) == 2]
    tokens, outcomes = sum(len(row) - 1 for row in rows), tok.vocab_size + 1
    kneser_ney = NgramModel(tok, order=2, smoothing="kneser_ney", discount=0.75).fit(texts)
    linear = NgramModel(tok, order=2, smoothing="interpolated", weights=[0.3, 0.7]).fit(texts)
    for before, word in [("the", "same"), ("the", "the"), ("and", "the")]:
        lefts = sum(gram[1] == word for gram in bigrams)
        lower = (lefts - 0.75 + 0.75 * (outcomes - 1) / outcomes) / len(bigrams)
        rights = sum(gram[0] == before for gram in bigrams)
        expected = (max(counts[before, word] - 0.75, 0) + 0.75 * rights * lower) / counts[before,]
        assert kneser_ney.probability(word, [before]) == pytest.approx(expected)
        expected = 0.3 * counts[word,] / tokens + 0.7 * counts[before, word] / counts[before,]
        assert linear.probability(word, [before]) == pytest.approx(expected)


def test_katz_and_modified_kneser_ney_discount_by_the_counts_of_counts():
    n = {1: 120, 2: 40, 3: 20, 4: 12, 5: 8, 6: 5}
    text = " ".join(f"w{r}.{i}" for r in n for i in range(n[r]) for _ in range(r))
    tok, total = tokkit.train("word", [text]), len(text.split()) + 1
    n[1] += 1  # the end
    katz = NgramModel(tok, order=1, smoothing="katz").fit([text])
    common = 6 * n[6] / n[1]
    share = (3 * n[3] / (2 * n[2]) - common) / (1 - common)
    assert katz.probability("w2.0") == pytest.approx(2 * share / total)
    assert katz.probability("<unk>") == pytest.approx(n[1] / total)
    modified = NgramModel(tok, order=1).fit([text])
    discount = 2 - 3 * n[1] / (n[1] + 2 * n[2]) * n[3] / n[2]
    gain = modified.probability("w2.0") - modified.probability("<unk>")
    assert gain == pytest.approx((2 - discount) / total)


@settings(max_examples=200)
@given(
    st.lists(st.text("abcd", min_size=1, max_size=12), min_size=1, max_size=25),
    st.text("abcd", max_size=5),
    st.integers(1, 5),
    st.sampled_from(SMOOTHINGS[1:]),
)
def test_every_smoothed_distribution_sums_to_one(texts, text, order, smoothing):
    tok = tokkit.train("char", ["abc"])
    model = NgramModel(tok, order=order, smoothing=smoothing).fit(texts)
    words, steps = [*model.words(text), "</s>"], []
    for end, word in enumerate(words):
        chances = dict(model.next_tokens(text[:end], n=10))
        assert sum(chances.values()) == pytest.approx(1, abs=1e-12)
        assert chances.keys() >= {"a", "b", "c", "<unk>", "</s>"}
        steps.append(chances[word])
    assert model.log_probability(text) == pytest.approx(sum(map(math.log, steps)))


@pytest.mark.parametrize("smoothing", BACKING_OFF)
@pytest.mark.parametrize("algorithm", ["char", "bbpe", "word"])
def test_kenlm_reads_the_arpa_file(smoothing, algorithm, tmp_path):
    kenlm = pytest.importorskip("kenlm")
    texts = [*corpus()[::2], "<s> 100% %20 \\data\\ a\tb </s>"]
    tok = trained("bbpe") if algorithm == "bbpe" else tokkit.train(algorithm, texts)
    model = NgramModel(tok, order=4, smoothing=smoothing).fit(texts)
    model.save_arpa(tmp_path / "model.arpa")
    peer = kenlm.Model(str(tmp_path / "model.arpa"))
    for text in [*corpus(), *hard_texts(), texts[-1]]:
        # Its own sum is in float32, which is too coarse for a long sentence.
        score = sum(step[0] for step in peer.full_scores(" ".join(model.words(text))))
        assert model.log_probability(text) / math.log(10) == pytest.approx(score, abs=1e-4)


def test_a_word_is_taken_for_the_unknown_token_only_if_the_tokenizer_does_not_know_it():
    assert school("add_one").probability("바다에", ["나는"]) == pytest.approx(1 / (3 + 8))
    model = NgramModel(trained("bpe")).fit(corpus())
    with pytest.raises(tokkit.InputError, match=r"'ferry' is not a piece.*\['▁f"):
        model.probability("ferry", ["▁the"])
    with pytest.raises(tokkit.InputError, match="not one string"):
        model.next_tokens("the", among="ab")


def test_generation_is_seeded_and_follows_the_model():
    model = school("mle")
    drawn = [model.generate(seed=seed) for seed in range(300)]
    assert drawn == [model.generate(seed=seed) for seed in range(300)]
    assert set(drawn) == set(SCHOOL) and 175 < drawn.count(SCHOOL[0]) < 225
    assert model.generate(prompt="나는 집에") == SCHOOL[1]


def test_the_command(tmp_path, capsys):
    trained("bbpe").save(tmp_path / "t.tokkit")
    text, arpa = str(FIXTURES / "corpus.txt"), tmp_path / "model.arpa"
    arguments = ["lm", str(tmp_path / "t.tokkit"), text]
    asks = ["--test", text, "--next", "The", "--generate", "2", "-o", str(arpa), "--json"]
    assert run([*arguments, *asks]) == 0
    result, model = json.loads(capsys.readouterr().out), NgramModel(trained("bbpe")).fit(corpus())
    assert result["test"]["perplexity"] == pytest.approx(model.perplexity(corpus()))
    assert result["generated"] == [model.generate(seed=0), model.generate(seed=1)]
    assert run([*arguments, "--smoothing", "mle", "--score", "The The"]) == 0
    assert "infinite perplexity, since '<s> The ▁" in capsys.readouterr().out
    assert run([*arguments, "--next", "학교", "-n", "1"]) == 0
    assert capsys.readouterr().out.endswith(" 에\n")
    assert run([*arguments, "--prompt", "The"]) == 2
    before = arpa.read_bytes()
    assert run([*arguments, "--smoothing", "add-one", "-o", str(arpa)]) == 2
    assert "ARPA cannot hold" in capsys.readouterr().err and arpa.read_bytes() == before


def test_compare_gives_held_out_bits_per_byte_and_says_when_they_are_unfair():
    lossy = {"lower": trained("bbpe", lowercase=True), "few": trained("word", vocab_size=50)}
    comparison = compare({"bytes": trained("bbpe"), **lossy}, {"text": iter(corpus())}, lm=True)
    rest = [text for number, text in enumerate(corpus(), 1) if number % 10]
    model = NgramModel(trained("bbpe"), order=comparison.rows[0].lm_order)
    expected = model.fit(rest).bits_per_byte(corpus()[9::10])
    assert comparison.rows[0].bits_per_byte == expected
    first, second = comparison.notes
    assert "lower" in first and "normalizing" in first
    assert "few" in second and "unknown tokens" in second
