"""With the matching tie-break, BPE learns the very merges of each library."""

import io
import json
import random

import pytest

import support
import tokkit
from tokkit.conformance.checks import trainers


def language(is_korean):
    """Lines of the bundled text's words, shuffled and repeated so that counts vary."""
    words = [w for line in support.corpus() for w in line.split() if ("가" <= w < "힤") == is_korean]
    rng = random.Random(0)
    return [" ".join(rng.choices(words, k=12)) for _ in range(400)]


@pytest.fixture(params=["english", "korean"], scope="module")
def lines(request):
    return language(request.param == "korean")


@pytest.fixture
def tokenizers():
    library = pytest.importorskip("tokenizers")
    if not library.__version__.startswith("0."):
        pytest.skip("tokenizers 1.0 has no trainers")
    return library


def assert_same_model(ours, theirs):
    model = json.loads(theirs.to_str())["model"]
    assert [list(pair) for pair in ours.spec.model.merges] == model["merges"]
    assert dict(ours.vocab) == model["vocab"]


def test_tokenizers_byte_level(lines, tokenizers):
    theirs = tokenizers.Tokenizer(tokenizers.models.BPE())
    theirs.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    settings = {"vocab_size": 1000, "special_tokens": ["<|end|>"]}
    alphabet = theirs.pre_tokenizer.alphabet()
    trainer = tokenizers.trainers.BpeTrainer(initial_alphabet=alphabet, **settings)
    theirs.train_from_iterator(lines, trainer)
    assert_same_model(tokkit.train("bbpe", lines, split="gpt2", **settings), theirs)


def test_tokenizers_characters(lines, tokenizers):
    theirs = tokenizers.Tokenizer(tokenizers.models.BPE())
    theirs.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    trainer = tokenizers.trainers.BpeTrainer(vocab_size=800, special_tokens=["<unk>"])
    theirs.train_from_iterator(lines, trainer)
    options = {"split": "whitespace", "byte_fallback": False, "character_coverage": 1.0}
    assert_same_model(tokkit.train("bpe", lines, vocab_size=800, **options), theirs)


@pytest.mark.parametrize(
    "options", [{}, {"split_digits": True, "character_coverage": 0.99}, {"split": "whitespace"}]
)
def test_sentencepiece(lines, options):
    import sentencepiece

    lines = [*lines, *["x\u0301б カーな漢 1２3 a1"] * 9]
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=model,
        model_type="bpe",
        vocab_size=1000,
        byte_fallback=True,
        normalization_rule_name="identity",
        split_by_unicode_script="split" not in options,
        bos_id=-1,
        eos_id=-1,
        minloglevel=2,
        **{name: value for name, value in options.items() if name != "split"},
    )
    theirs = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    pieces = theirs.id_to_piece(list(range(1000)))
    ours = tokkit.train(
        "bpe", lines, vocab_size=1000, tie_break="sentencepiece", max_piece_length=16, **options
    )
    merged = list(map("".join, ours.spec.model.merges))
    assert merged == pieces[257 : 257 + len(merged)]
    assert set(ours.vocab) == set(pieces)


def test_subword_nmt(lines):
    learn_bpe = pytest.importorskip("subword_nmt.learn_bpe").learn_bpe
    codes = io.StringIO()
    learn_bpe(io.StringIO("\n".join(lines)), codes, 500)
    options = {"end_of_word": "</w>", "fuse_end_of_word": True, "tie_break": "subword_nmt"}
    ours = tokkit.train("bpe", lines, merges=500, **options)
    assert list(map(" ".join, ours.spec.model.merges)) == codes.getvalue().splitlines()[1:]


@pytest.mark.parametrize(("algorithm", "peer"), trainers.SETTINGS)
def test_the_comparison_that_conformance_offers(algorithm, peer):
    try:
        result = trainers.compare_with_peer(algorithm, peer, support.corpus(), vocab_size=1200)
    except tokkit.UnsupportedError as error:
        pytest.skip(str(error))
    assert result.difference is None
    if algorithm in ("bpe", "bbpe"):
        assert result.merges > 200
    else:
        assert 0.5 < result.overlap < 1
        assert min(result.bytes_per_token) > 1.5


def test_the_comparison_notices_another_tie_break(monkeypatch):
    pytest.importorskip("subword_nmt")
    monkeypatch.setitem(trainers.SETTINGS["bpe", "subword-nmt"], "tie_break", "lowest_id")
    result = trainers.compare_with_peer("bpe", "subword-nmt", support.corpus(), vocab_size=1200)
    assert result.difference.startswith("Merge ")
    assert result.overlap < 1
