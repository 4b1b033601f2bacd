"""`bpe` and `unigram` learn runs of spaces, and give the same ids in every library."""

import argparse
import inspect
import io
import random
import textwrap

import pytest
import sentencepiece
import tokenizers

import support
import tokkit
import tokkit.vocab
from support.peer_normalizers import IS_1
from tokkit.cli.app import run
from tokkit.plugin import WordCounts

SEEN = inspect.getsource(argparse)[:30_000].split("\n\n")
UNSEEN = inspect.getsource(textwrap).split("\n\n")
_RNG = random.Random(0)
_PARTS = [" ", " ", "    ", " " * 17, "\n", "\t", "self", "return", "▁", "(", "한"]
SPACED = [" " * n for n in range(40)]
SPACED += ["".join(_RNG.choices(_PARTS, k=_RNG.randrange(12))) for _ in range(200)]
TEXTS = [*UNSEEN, *SPACED]


@pytest.fixture(scope="module", params=["bpe", "unigram"])
def algorithm(request):
    return request.param


@pytest.fixture(scope="module")
def tok(algorithm):
    return tokkit.train(algorithm, SEEN, vocab_size=800)


def runs(tok):
    return [piece for piece in tok.vocab if "▁▁" in piece]


def count(rows):
    return sum(map(len, rows))


def peer(algorithm, **settings):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(SEEN),
        model_writer=model,
        model_type=algorithm,
        vocab_size=800,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        byte_fallback=True,
        max_sentence_length=1 << 20,
        bos_id=-1,
        eos_id=-1,
        minloglevel=2,
        **settings,
    )
    return sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())


def test_code_takes_no_more_tokens_than_in_sentencepiece(tok, algorithm):
    theirs = peer(algorithm, allow_whitespace_only_pieces=True)
    assert count(tok.encode_batch(UNSEEN)) <= count(theirs.encode(UNSEEN))


def test_the_option_gives_the_default_merges_of_sentencepiece():
    options = {"sentencepiece_rules": True, "tie_break": "sentencepiece"}
    ours, theirs = tokkit.train("bpe", SEEN, vocab_size=800, **options), peer("bpe")
    pieces = [theirs.id_to_piece(id) for id in range(800)]
    assert [p for p in ours.spec.pieces if len(p) > 1] == [p for p in pieces if len(p) > 1]


def test_the_reference_learns_the_same(algorithm):
    train = lambda backend: tokkit.train(algorithm, SEEN[20:32], vocab_size=380, backend=backend)  # noqa: E731
    native = train("native")
    assert runs(native)
    assert native.spec == train("reference").spec


def test_the_kernel_cuts_as_the_reference(tok):
    reference = tok.with_backend("reference")
    assert list(map(tok.segment, SPACED)) == list(map(reference.segment, SPACED))
    assert WordCounts.from_texts("bpe", ["a   b c  "]) == {"▁a": 1, "▁▁▁b": 1, "▁c": 1, "▁▁": 1}


def test_the_libraries_give_the_same_ids_and_text(tok, tmp_path):
    for name in "tokenizer.json", "t.model":
        tok.save(tmp_path / name)
    fast = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    processor = sentencepiece.SentencePieceProcessor(str(tmp_path / "t.model"))
    for text, ids in zip(TEXTS, tok.encode_batch(TEXTS), strict=True):
        assert fast.encode(text).ids == processor.encode(text) == ids
        assert fast.decode(ids) == processor.decode(ids) == tok.decode(ids) == text


def test_a_tokenizer_json_converts_to_a_model(tok, tmp_path):
    tok.save(tmp_path / "tokenizer.json")
    tokkit.load(tmp_path / "tokenizer.json").save(tmp_path / "t.model")
    assert tokkit.load(tmp_path / "t.model").encode_batch(TEXTS) == tok.encode_batch(TEXTS)


@pytest.mark.parametrize("backend", ["native", "sentencepiece", *([] if IS_1 else ["huggingface"])])
def test_every_trainer_honours_the_default_and_the_option(tok, algorithm, backend):
    default = tokkit.train(algorithm, SEEN, vocab_size=600, backend=backend)
    assert runs(default)
    assert default.spec.splitters == tok.spec.splitters
    assert default.encode_batch(TEXTS) == default.with_backend("native").encode_batch(TEXTS)
    options = {"vocab_size": 600, "backend": backend, "sentencepiece_rules": True}
    assert not runs(tokkit.train(algorithm, SEEN, **options))


def test_what_cannot_be_honoured_is_refused():
    with pytest.raises(tokkit.UnsupportedError, match="sentencepiece_rules=False"):
        tokkit.train("bpe", SEEN, backend="sentencepiece", sentencepiece_rules=False)
    with pytest.raises(tokkit.ConfigError, match="sentencepiece_rules"):
        tokkit.train("bpe", SEEN, end_of_word="</w>", sentencepiece_rules=True)


def test_counts_without_runs_train_as_they_were_counted(algorithm):
    words = WordCounts.from_texts(algorithm, SEEN, sentencepiece_rules=True)
    expected = tokkit.train(algorithm, SEEN, vocab_size=600, sentencepiece_rules=True)
    assert tokkit.train(algorithm, words, vocab_size=600).spec == expected.spec
    with pytest.raises(tokkit.ConfigError, match="sentencepiece_rules"):
        words + WordCounts.from_texts(algorithm, SEEN)


@pytest.mark.parametrize("name", ["t.tokkit", "t.model"])
def test_extending_learns_longer_runs(algorithm, name, tmp_path):
    prose = [" ".join(line.split()) for line in support.corpus()]
    tokkit.train(algorithm, [*prose, *["a   b"] * 50], vocab_size=1200).save(tmp_path / name)
    old = tokkit.load(tmp_path / name)
    new = tokkit.vocab.extend(old, SEEN, add=100).tokenizer
    assert max(piece.count("▁") for piece in runs(new)) >= 8
    assert not [piece for piece in new.vocab if "▁" in piece.lstrip("▁")]


@pytest.mark.parametrize("word", ["Hawaiʻi", "мʼята", "ʻōlelo", "كتـاب"])
def test_a_modifier_letter_cuts_no_word(algorithm, word):
    texts = [*support.corpus(), *[word] * 200]
    assert tokkit.train(algorithm, texts, vocab_size=1200).count(word) == 1
    cutting = tokkit.train(algorithm, texts, vocab_size=1200, sentencepiece_rules=True)
    assert cutting.count(word) > 1


def test_a_modifier_letter_joins_no_two_scripts(algorithm):
    tok = tokkit.train(algorithm, [*support.corpus(), *["abʼяд"] * 200], vocab_size=1200)
    assert tok.count("abʼяд") == 2


@pytest.mark.parametrize(
    ("source", "is_told"),
    [
        ("a.py", True),
        ("a.py --whole-file", False),
        ("a.txt", False),
        ("--mix lines.toml", True),
        ("--mix whole.toml", False),
    ],
)
def test_the_summary_tells_of_source_files_read_by_line(
    source, is_told, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    group = '[groups.code]\npaths = "a.py"\n'
    files = {"lines.toml": group, "whole.toml": f"{group}whole_file = true"}
    for name, text in (files | dict.fromkeys(["a.py", "a.txt"], "\n".join(SEEN))).items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    assert run(f"train bpe {source} --vocab-size 500 -o t.tokkit".split()) == 0
    assert ("Source files read by line: 1." in capsys.readouterr().out) == is_told


@pytest.mark.parametrize(
    ("algorithm", "backend"), [("bpe", "native"), ("unigram", "native"), ("bpe", "sentencepiece")]
)
def test_a_very_long_run(algorithm, backend):
    text = "a" + " " * 100_000 + "b"
    tok = tokkit.train(algorithm, [*SEEN, text], vocab_size=600, backend=backend)
    assert tok.decode(tok.encode(text)) == text
    assert tok.count(text) < len(text) / 8
