"""The textbook examples, through the public interface, on both of tokkit's own backends."""

from functools import partial

import pytest

import tokkit
from tokkit.plugin import Whitespace, WordPiece

COUNTS = {"low": 5, "lower": 2, "newest": 6, "widest": 3}
BERT_SPECIALS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]


@pytest.fixture(params=["native", "reference"])
def backend(request):
    return request.param


@pytest.fixture
def train(backend):
    return partial(tokkit.train, backend=backend)


def pieces(tok, text):
    return [token.piece for token in tok.segment(text)]


def steps(events):
    return [event.step.partition(": ")[2] for event in events if event.step]


def test_words(train):
    tok = train("word", ["I love AI"])
    assert pieces(tok, "I love AI") == ["I", "love", "AI"]
    assert pieces(tok, "I love tea") == ["I", "love", "<unk>"]
    assert tok.decode(tok.encode("AI  love\nI")) == "AI love I"


def test_characters(train):
    tok = train("char", ["I love AI"])
    assert pieces(tok, "Alo ve") == list("Alo ve")
    assert tok.decode(tok.encode("Alo ve")) == "Alo ve"
    assert pieces(tok, "AI?") == ["A", "I", "<unk>"]


def test_classic_bpe(train):
    events = []
    options = {"end_of_word": "</w>", "tie_break": "first_seen", "progress": events.append}
    tok = train("bpe", COUNTS, merges=10, **options)
    expected = [
        *[("e s", 9), ("es t", 9), ("est </w>", 9), ("l o", 7), ("lo w", 7)],
        *[("n e", 6), ("ne w", 6), ("new est</w>", 6), ("low </w>", 5), ("w i", 3)],
    ]
    assert steps(events) == [f"{pair}  count {count}" for pair, count in expected]
    assert [" ".join(pair) for pair in tok.spec.model.merges] == [pair for pair, _ in expected]
    ends = ["low</w>", "low e r </w>", "newest</w>", "wi d est</w>"]
    assert [" ".join(pieces(tok, word)) for word in COUNTS] == ends
    assert " ".join(pieces(tok, "latest news")) == "l <unk> t est</w> new s </w>"
    assert tok.decode(tok.encode("lower  widest")) == "lower widest"


def test_a_size_stops_where_as_many_merges_do(train):
    by_merges = train("bpe", COUNTS, merges=10, end_of_word="</w>")
    by_size = train("bpe", COUNTS, vocab_size=1 + 11 + 10, end_of_word="</w>")
    assert by_size.fingerprint == by_merges.fingerprint


def test_the_first_of_five_tied_pairs(train):
    events = []
    train("bbpe", list(COUNTS), merges=1, tie_break="first_seen", progress=events.append)
    assert steps(events) == ["l o  count 2"]


@pytest.mark.parametrize(
    ("tie_break", "merges"),
    [
        ("lowest_id", "e s, l o, es t"),
        ("first_seen", "l o, lo w, e s"),
        ("sentencepiece", "e s, l o, es t"),
        ("subword_nmt", "w e, s t, l o"),
    ],
)
def test_each_tie_break(train, tie_break, merges):
    tok = train("bbpe", list(COUNTS), merges=3, tie_break=tie_break)
    assert ", ".join(map(" ".join, tok.spec.model.merges)) == merges


def test_byte_level_starts_from_every_byte(train):
    tok = train("bbpe", ["a"], vocab_size=256)
    text = "안녕 \U0001f600\0\r\n"
    assert len(tok.encode(text)) == len(text.encode())
    assert tok.decode(tok.encode(text)) == text


def test_wordpiece_scores_of_four_tied_pairs(train):
    events = []
    tok = train(
        "wordpiece",
        ["hug hugs bug bugs"],
        vocab_size=11,
        score="likelihood",
        progress=events.append,
    )
    start = [*BERT_SPECIALS, "b", "h", "##g", "##s", "##u"]
    assert list(tok.spec.pieces) == [*start, "bu"]
    assert steps(events) == ["b ##u  count 2  score 0.25"]


def test_wordpiece_likelihood_prefers_rare_parts(train):
    events = []
    tok = train(
        "wordpiece", list(COUNTS), vocab_size=20, score="likelihood", progress=events.append
    )
    assert sum(len(piece.removeprefix("##")) == 1 for piece in tok.vocab) == 11
    assert steps(events) == [
        "w ##i  count 1  score 1",
        "wi ##d  count 1  score 1",
        "l ##o  count 2  score 0.5",
        "##s ##t  count 2  score 0.5",
    ]


def test_wordpiece_takes_the_longest_match(backend):
    model = WordPiece(("play", "##er", "##ers", "##s", "##ing", "[UNK]"))
    tok = tokkit.Tokenizer(tokkit.Spec(model, splitters=(Whitespace(),)), backend=backend)
    assert pieces(tok, "players played") == ["play", "##ers", "[UNK]"]
