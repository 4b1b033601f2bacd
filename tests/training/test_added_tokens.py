"""`whole_tokens`, `allowed_special` and `split_digits`, on each algorithm and form of input."""

import pickle
import subprocess
import sys
from dataclasses import replace

import pytest

import support
import tokkit
import tokkit.corpus
from support.peer_normalizers import IS_1
from tokkit import ConfigError, UnsupportedError
from tokkit.plugin import Algorithm, Lookup, Options, TrainRequest, WordCounts, each_text
from tokkit.training.added_tokens import with_whole_tokens

END, TAB = "<|end|>", "<tab>"
SIZES = {
    **dict.fromkeys(["bpe", "bbpe", "superbpe", "unigram", "wordpiece"], 900),
    **dict.fromkeys(["word", "char"], 100),
}
PLAIN = support.corpus()[::2]
MARKED = [f"{a}{TAB}{b}{END}" for a, b in zip(PLAIN[::2], PLAIN[1::2], strict=False)]
BOTH = {"whole_tokens": [TAB], "special_tokens": [END], "allowed_special": "all"}


@pytest.mark.parametrize("algorithm", SIZES)
def test_nothing_is_learned_from_the_tokens(algorithm):
    events, size = [], SIZES[algorithm]
    tok = tokkit.train(algorithm, MARKED, vocab_size=size, progress=events.append, **BOTH)
    parts = PLAIN[: 2 * len(MARKED)]
    without = tokkit.train(algorithm, parts, vocab_size=size - 1, special_tokens=[END])
    assert tok.spec.pieces == (*without.spec.pieces, TAB)
    assert tok.encode(f"a{TAB}b").count(size - 1) == 1
    assert tok.special_tokens[END] not in tok.encode(END)
    if algorithm in ("bbpe", "superbpe", "word"):
        tokens = sum(map(len, tok.encode_batch(MARKED, allowed_special="all")))
        assert events[-1].summary.tokens == tokens


@pytest.mark.parametrize("lowercase", [False, True])
@pytest.mark.parametrize("algorithm", ["bpe", "bbpe", "superbpe", "unigram"])
def test_text_comes_back_and_tokenizers_agrees(algorithm, lowercase):
    whole = [TAB, "ing", "\t", "    ", "7"]
    tok = tokkit.train(algorithm, MARKED, vocab_size=900, whole_tokens=whole, lowercase=lowercase)
    texts = [f"a{TAB}b {TAB} c", "singing\t\t 77", "     x", TAB]
    ids = tok.encode_batch(texts)
    assert tok.vocab_size == 900
    assert [tok.decode(row) for row in ids] == texts
    assert [len(tok.encode(token)) for token in whole] == [1] * len(whole)
    if not IS_1:
        assert tokkit.Tokenizer(tok.spec, backend="huggingface").encode_batch(texts) == ids


@pytest.mark.parametrize("backend", ["native", "reference"])
def test_a_whole_token_is_found_after_normalizing(backend):
    tok = tokkit.train(
        "word", ["Cat CAT dog"], whole_tokens=["cat"], lowercase=True, backend=backend
    )
    assert tok.spec.pieces == ("<unk>", "dog", "cat")
    assert tok.encode("CAT") == [2]


@pytest.mark.parametrize("algorithm", ["bpe", "unigram", "word", "char"])
def test_all_includes_the_algorithms_own_tokens(algorithm):
    def pieces(texts):
        size = SIZES[algorithm]
        return tokkit.train(algorithm, texts, vocab_size=size, allowed_special="all").spec.pieces

    assert pieces([f"{text}<unk>" for text in PLAIN]) == pieces(PLAIN)


@pytest.mark.parametrize(
    ("algorithm", "options"),
    [
        ("bbpe", {"split": "gpt2"}),
        ("bbpe", {"split_digits": True}),
        ("bbpe", {"split": "gpt2", "split_digits": True, "whole_tokens": [TAB]}),
        ("bpe", {"whole_tokens": [TAB], "allowed_special": {END}, "lowercase": True}),
        ("wordpiece", {"allowed_special": [END, "[SEP]"]}),
    ],
)
def test_counts_train_with_no_option_given(algorithm, options, tmp_path):
    def run(texts, **options):
        events, common = [], {"vocab_size": 900, "special_tokens": [END]}
        tok = tokkit.train(algorithm, texts, progress=events.append, **common, **options)
        return tok.fingerprint, events[-1].summary

    parts = [WordCounts.from_texts(algorithm, part, **options) for part in (MARKED[:9], MARKED[9:])]
    pickle.loads(pickle.dumps(sum(parts))).save(tmp_path / "a.counts")
    assert run(WordCounts.load(tmp_path / "a.counts")) == run(MARKED, **options)


def test_counts_take_all_for_the_tokens_that_they_cut():
    counts = WordCounts.from_texts("bbpe", MARKED, whole_tokens=[TAB], allowed_special=[END])
    made, expected = (tokkit.train("bbpe", x, vocab_size=400, **BOTH) for x in (counts, MARKED))
    assert made.spec == expected.spec


def test_the_groups_of_a_mix_count_a_separator_as_one_token():
    events, mix = [], tokkit.corpus.Mix({"all": MARKED})
    tok = tokkit.train("bbpe", mix, vocab_size=400, progress=events.append, **BOTH)
    tokens = sum(map(len, tok.encode_batch(MARKED, allowed_special="all")))
    group = events[-1].summary.groups["all"]
    assert group.bytes_per_token == group.bytes / tokens


def test_the_stored_sample_of_counts():
    counts = WordCounts.load(support.FIXTURES / "formats" / "words-2.counts")
    assert (dict(counts), counts.added_tokens) == ({"a": 2, "b": 1}, 2)
    assert tokkit.train("word", counts, special_tokens=[END]).spec.pieces[1:] == (
        END,
        "a",
        "b",
        TAB,
    )
    with pytest.raises(ConfigError, match="Add it to special_tokens"):
        tokkit.train("word", counts)
    with pytest.raises(ConfigError, match="leave allowed_special out"):
        tokkit.train("word", counts, special_tokens=[END], allowed_special="all")


@pytest.mark.parametrize("option", [{"whole_tokens": [TAB]}, {"allowed_special": "all"}])
def test_what_cannot_honour_them_refuses(option):
    settings = {"vocab_size": 900, "special_tokens": [END], **option}
    with pytest.raises(ConfigError, match=next(iter(option))):
        tokkit.train("bpe", WordCounts.from_texts("bpe", MARKED), **settings)
    for backend in ["sentencepiece"] if IS_1 else ["sentencepiece", "huggingface"]:
        with pytest.raises(UnsupportedError, match=next(iter(option))):
            tokkit.train("bpe", MARKED, backend=backend, **settings)


@pytest.mark.parametrize(
    ("algorithm", "options", "message"),
    [
        ("bbpe", {"whole_tokens": TAB}, "must be a list"),
        ("bbpe", {"whole_tokens": [""]}, "not empty"),
        ("bbpe", {"whole_tokens": [TAB, TAB]}, "twice"),
        ("bbpe", {"whole_tokens": ["é"]}, "spells other bytes"),
        ("bbpe", {"whole_tokens": [END], "special_tokens": [END]}, "cannot be a whole token"),
        ("bpe", {"whole_tokens": ["▁"]}, "cannot be a whole token"),
        ("bbpe", {"whole_tokens": [TAB], "vocab_size": 256}, "whole tokens: 1.*vocab_size=257"),
        ("bbpe", {"allowed_special": "all"}, "no special token"),
        ("bbpe", {"allowed_special": END, "special_tokens": [END]}, "allowed_special must be"),
        ("bbpe", {"allowed_special": [END]}, "Add it to special_tokens"),
    ],
)
def test_bad_options_are_refused_before_reading(algorithm, options, message):
    with pytest.raises(ConfigError, match=message):
        tokkit.train(algorithm, map(pytest.fail, ["It was read."]), **options)


def test_an_algorithm_that_reads_whole_texts():
    class Lines(Algorithm):
        name = "lines"

        def train(self, request):
            return tokkit.Spec(Lookup(("?", *filter(None, each_text(request))), unknown="?"))

    request = TrainRequest(
        algorithm=Lines(), texts=[f"a{TAB}b"], options=Options(whole_tokens=[TAB])
    )
    spec = Lines().train(request)
    assert with_whole_tokens(spec, request).pieces == ("?", "a", "b", TAB)
    with pytest.raises(UnsupportedError, match="leaves no ids"):
        with_whole_tokens(spec, replace(request, vocab_size=3))


@pytest.mark.parametrize("backend", ["native"] if IS_1 else ["native", "huggingface"])
def test_split_digits(backend):
    texts = ["in 1984 or ２０"] * 3
    tok = tokkit.train("bbpe", texts, merges=6, split_digits=True, backend=backend)
    assert [tok.decode([token]) for token in tok.encode(texts[0])] == [
        *("in", " ", "1", "9", "8", "4", " or", " ", "２", "０")
    ]


def test_a_mix_by_parity():
    def run(texts, **options):
        events, mix = [], tokkit.corpus.Mix({"a": texts[:20], "b": texts[20:]})
        options |= {"merges": 200, "ratios": {"a": 1, "b": 1}, "progress": events.append}
        tok = tokkit.train("parity_bpe", mix, **options)
        return tok.spec.pieces, events[-1].summary.tokens

    pieces, tokens = run(PLAIN, special_tokens=[END])
    marked = [f"{TAB}{text}{END}" for text in PLAIN]
    assert run(marked, **BOTH) == ((*pieces, TAB), tokens + 2 * len(PLAIN))


def test_the_flags(tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "tokkit", *arguments]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)

    (tmp_path / "a.txt").write_text("\n".join(MARKED), encoding="utf-8")
    common = "--vocab-size", "900", "--special-token", END
    run("count", "bbpe", "a.txt", "--whole-token", TAB, "--allowed-special", END, "-o", "a.counts")
    both = "--whole-token", TAB, "--allowed-special", "all"
    run("train", "bbpe", "a.txt", "a.counts", *common, *both, "-o", "a.tokkit")
    expected = tokkit.train("bbpe", MARKED, vocab_size=900, **BOTH)
    assert tokkit.load(tmp_path / "a.tokkit").fingerprint == expected.fingerprint


@pytest.mark.filterwarnings("ignore::tokkit.DifferenceWarning")
@pytest.mark.parametrize(
    ("algorithm", "expected"), [("word", "foo a ▁ the x▁y a"), ("char", "fooa▁thex▁ya")]
)
def test_sentencepiece_decodes_a_token_as_the_text_that_it_matches(algorithm, expected):
    tok = tokkit.train(algorithm, ["a the ▁"], lowercase=True, whole_tokens=["Foo", "X▁Y"])
    tok = tok.with_tokens(["The"])  # which `word` has as a piece too, in lower case
    ids = [tok.vocab[piece] for piece in ("Foo", "a", "▁", "The", "X▁Y", "a")]
    assert tok.with_backend("sentencepiece").decode(ids) == tok.decode(ids) == expected
